#include "models/rates/quoted_swaps.hpp"

#include <fmt/format.h>

#include <numbers>

#include "models/base/limits.hpp"
#include "models/rates/exercise.hpp"
#include "models/rates/layout.hpp"

namespace ulam::rates {
namespace {

QuotedSwap swap_from(Date start, Tenor tenor, const RateIndex& index, Date today) {
    Swap terms;
    terms.notional = {1};
    terms.fixed = PayOrReceive::pay;
    terms.fixed_rate = -1;
    QuotedSwap swap = {tenor};
    const SwapDates dates = {start, after(start, tenor), start};
    // So a curve is the same whichever fixings a job was given.
    Viewpoint view(today);
    view.projects_today = true;
    add_fixed_leg(terms, dates, index, view, swap.annuity);
    add_floating_leg(terms, dates, index, view, swap.floating);
    swap.pillar = swap.annuity.flows.back().pay;
    return swap;
}

double present_value(const Leg& leg, const DiscountCurve& discount,
                     const DiscountCurve& projection) {
    double sum = 0;
    for (const Flow& flow : leg.flows)
        sum += project(flow, leg, projection).amount * discount(flow.pay);
    return sum;
}

/// The root of a function that is nearly linear, by secants from two points. Nothing if it has
/// none.
template <class Function>
std::optional<double> secant_root(const Function& miss_at, double before, double x,
                                  double tolerance) {
    constexpr int most_steps = 50;
    double miss_before = miss_at(before);
    for (int step = 0; step < most_steps; ++step) {
        const double miss = miss_at(x);
        if (std::abs(miss) <= tolerance) return x;
        const double next = x - miss * (x - before) / (miss - miss_before);
        if (!std::isfinite(next)) break;
        before = std::exchange(x, next);
        miss_before = miss;
    }
    return std::nullopt;
}

}  // namespace

QuotedSwap quoted_swap(const CurveQuote& quote, const RateIndex& index, Date today) {
    const Date start = index.spot(today);
    if (quote.type == QuoteType::swap) return swap_from(start, quote.tenor, index, today);
    const Date end = rolled_end(quote.tenor, start, index.calendar);
    const Viewpoint view(today);
    QuotedSwap deposit = {quote.tenor, view.day(end)};
    deposit.type = QuoteType::deposit;
    deposit.floating.flows = {{.pay = deposit.pillar,
                               .sure = -1,
                               .units = 1,
                               .start = view.day(start),
                               .end = deposit.pillar}};
    deposit.annuity.flows = {
        {.pay = deposit.pillar, .sure = year_fraction(index.day_count, start, end)}};
    return deposit;
}

QuotedSwaption quoted_swaption(const SwaptionQuote& quote, const RateIndex& index,
                               std::size_t curve, Date today) {
    const Date expiry = rolled_end(quote.expiry, today, index.calendar);
    return {quote.expiry, Viewpoint(today).day(expiry), curve,
            swap_from(index.spot(expiry), quote.tenor, index, today)};
}

void bootstrap(std::span<const QuotedSwap> instruments, std::span<const double> par_rates,
               const DiscountCurve& discount, DiscountCurve& curve) {
    std::vector<ir::Curve::Node>& nodes = curve.zero.nodes;
    nodes.clear();
    for (std::size_t i = 0; i < instruments.size(); ++i) {
        const QuotedSwap& swap = instruments[i];
        const double guess = nodes.empty() ? par_rates[i] : nodes.back().quote;
        nodes.push_back({years_to(swap.pillar), guess});
        const auto miss_at = [&](double zero_rate) {
            nodes.back().quote = zero_rate;
            return present_value(swap.floating, discount, curve) -
                   par_rates[i] * present_value(swap.annuity, discount, curve);
        };
        const double rounding = 1e-15 * static_cast<double>(1 + swap.floating.flows.size());
        const std::optional<double> root = secant_root(miss_at, guess + 1e-3, guess, rounding);
        if (!root || std::abs(*root) > limits::rate) {
            throw FieldError("quotes",
                             fmt::format("no discount factor gives the {} quote its rate of "
                                         "{}, after those before it",
                                         to_string(swap.tenor), par_rates[i]));
        }
    }
}

void fit_vols(std::span<const QuotedSwaption> swaptions, std::span<const double> normal_vols,
              const DiscountCurve& discount, const DiscountCurve& projection, bool must_fit,
              ShortRate& model) {
    model.vols.clear();
    for (std::size_t i = 0; i < swaptions.size(); ++i) {
        const QuotedSwap& swap = swaptions[i].swap;
        const double expiry = years_to(swaptions[i].expiry);
        const double annuity = present_value(swap.annuity, discount, projection);
        const double par_rate = present_value(swap.floating, discount, projection) / annuity;
        Right payer = {swap.floating, {{swaptions[i].expiry}}};
        for (Flow flow : swap.annuity.flows) {
            flow.sure *= -par_rate;
            payer.underlying.flows.push_back(flow);
        }
        const Deflated deflated(payer, discount, projection, model);
        const double price = annuity * normal_vols[i] * std::sqrt(expiry / (2 * std::numbers::pi));
        // The unknown is the deviation of the state, in which the price is nearly linear.
        const double to_state = std::exp(2 * model.mean_reversion * expiry);
        const auto miss_at = [&](double deviation) {
            return deflated.european(0, to_state * deviation * deviation) - price;
        };
        const double guess = normal_vols[i] * std::sqrt(expiry);
        const std::optional<double> deviation =
            secant_root(miss_at, 0.9 * guess, guess, 1e-14 * annuity);
        const double span = expiry - (i == 0 ? 0 : model.vols.back().time);
        model.vols.push_back({expiry, 0});
        const double missing = std::pow(deviation.value_or(0), 2) - model.variance(expiry);
        if (!deviation || (must_fit && missing < 0)) {
            throw FieldError(
                "swaptions",
                fmt::format("no volatility fits the one that expires in {}{}",
                            to_string(swaptions[i].label),
                            deviation
                                ? ": those before it give it more than its `normal_vol` already"
                                : ""));
        }
        model.vols.back().quote =
            std::sqrt(std::max(missing, 0.0) / ShortRate::decayed(2 * model.mean_reversion, span));
    }
}

}  // namespace ulam::rates
