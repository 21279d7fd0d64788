#include "models/script/rate_formulas.hpp"

#include <algorithm>

#include "models/joint/short_rates.hpp"

namespace ulam::script {
namespace {

using Coupon = RateQuote::Coupon;
using Payment = RateQuote::Payment;

/// exp(g) − 1. A night's growth is so small that float would keep three digits of the difference.
Value exp_less_one(const Value& g) {
    Value series = 1;
    for (int power = 7; power > 1; --power) series = g * (1.0 / power) * series + 1;
    return select(scheme_less(abs(g), 0.25), g * series, exp(g) - 1);
}

/// The quotes of an event's dates as one formula, whose numbers change by date.
class QuoteFormula {
public:
    QuoteFormula(const JointModel& model, std::optional<std::size_t> projection,
                 std::span<const RateQuote> quotes, std::span<const double> times,
                 const Payoff::ByDate& by_date)
        : model_(model),
          projection_(projection),
          quotes_(quotes),
          by_date_(by_date),
          now_(model.clock().trade_to_model(by_date(times))) {}

    /// As the curves stand on the date.
    [[nodiscard]] Value forward_looking() const {
        const std::size_t coupons = most(&RateQuote::coupons);
        const std::size_t payments = most(&RateQuote::payments);
        Value annuity = 0;
        for (std::size_t i = 0; i < payments; ++i)
            annuity = of(i, &Payment::amount) * bond(of(i, &Payment::pay)) + annuity;
        Value floating = 0;
        for (std::size_t i = 0; i < coupons; ++i) {
            const Value own = amount(i, log_bond(of(i, &Coupon::start), projection_) -
                                            log_bond(of(i, &Coupon::end), projection_));
            if (payments == 0) return own;
            floating = own * bond(of(i, &Coupon::pay)) + floating;
        }
        return coupons == 0 ? annuity : floating / annuity;
    }

    /// Over a period in which the bank account grew by `surprise` more than today's curve says.
    [[nodiscard]] Value backward_looking(const Value& surprise) const {
        const auto accrued = [&](const Value& time) {
            // The days that have passed earned the first day's rate.
            const Value left = model_.clock().trade_to_model(time);
            return model_.integrated_rate(left, projection_) +
                   (time - left) * 365 * model_.integrated_rate(1.0 / 365, projection_);
        };
        return amount(0,
                      surprise + (accrued(of(0, &Coupon::end)) - accrued(of(0, &Coupon::start))));
    }

private:
    template <class Part>
    [[nodiscard]] std::size_t most(std::vector<Part> RateQuote::*list) const {
        std::size_t count = 0;
        for (const RateQuote& quote : quotes_) count = std::max(count, (quote.*list).size());
        return count;
    }

    /// A number of the coupon or payment at this place, which is 0 on a date that has fewer.
    template <class Part>
    [[nodiscard]] Value of(std::size_t place, double Part::*number) const {
        std::vector<double> numbers;
        for (const RateQuote& quote : quotes_) {
            const auto& list =
                std::get<const std::vector<Part>&>(std::tie(quote.coupons, quote.payments));
            numbers.push_back(place < list.size() ? list[place].*number : 0);
        }
        return by_date_(numbers);
    }

    [[nodiscard]] Value amount(std::size_t coupon, const Value& log_growth) const {
        return of(coupon, &Coupon::units) * exp_less_one(log_growth) + of(coupon, &Coupon::sure);
    }

    /// All the curves of a currency move with its one short rate.
    [[nodiscard]] Value log_bond(const Value& span, std::optional<std::size_t> curve) const {
        const Value forward =
            model_.integrated_rate(now_, curve) - model_.integrated_rate(now_ + span, curve);
        const std::optional<std::size_t> rate = model_.own_rate();
        if (!rate) return forward;
        const ShortRates& rates = *model_.short_rates();
        return rates.log_bond(*rate, rates.loading(*rate, span)) + forward;
    }
    [[nodiscard]] Value bond(const Value& span) const { return exp(log_bond(span, {})); }

    const JointModel& model_;
    std::optional<std::size_t> projection_;
    std::span<const RateQuote> quotes_;
    const Payoff::ByDate& by_date_;
    Value now_;
};

/// What the short rate's integral gained over the latest of the periods between these times.
Value latest_gain(std::vector<double> times, Payoff& payoff) {
    const JointModel& model = payoff.model();
    const std::optional<std::size_t> rate = model.own_rate();
    if (!rate) return 0;
    State before = payoff.state(0);
    State gain = payoff.state(0);
    payoff.at(std::move(times), [&] {
        gain = model.short_rates()->integral(*rate) - before;
        before = model.short_rates()->integral(*rate);
    });
    return gain;
}

}  // namespace

Value record_observation(const Observation& observation, Payoff& payoff) {
    const std::vector<double>& all = observation.times();
    const std::size_t first = std::ranges::lower_bound(all, -same_time) - all.begin();
    if (first == all.size()) return 0;
    const std::span<const double> times = std::span(all).subspan(first);
    std::vector<RateQuote> quotes;
    for (std::size_t i = first; i < all.size(); ++i) quotes.push_back(observation.quote(i));
    std::optional<Value> gain;
    if (observation.is_compounded()) {
        std::vector<double> ends = {observation.period_start(first)};
        ends.insert(ends.end(), times.begin(), times.end());
        std::erase_if(ends, [](double time) { return time <= same_time; });
        ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
        gain = ends.empty() ? 0 : latest_gain(std::move(ends), payoff);
    }
    return payoff.on_dates(times, [&](const Payoff::ByDate& by_date) {
        const QuoteFormula formula(payoff.model(), observation.projection(), quotes, times,
                                   by_date);
        return gain ? formula.backward_looking(*gain) : formula.forward_looking();
    });
}

}  // namespace ulam::script
