#include "models/script/observation.hpp"

#include <fmt/format.h>

#include "models/market/currencies.hpp"
#include "models/market/trade_rates.hpp"
#include "models/rates/layout.hpp"
#include "models/rates/rate_market.hpp"
#include "models/script/dating.hpp"

namespace ulam::script {
namespace {

using Reads = RateReading::Kind;
using rates::years_to;

double years_between(Date from, Date until) { return years_to(rates::Viewpoint(from).day(until)); }

RateQuote::Coupon coupon_of(const rates::Flow& flow, double scale = 1) {
    return {years_to(flow.pay), scale * (flow.sure + flow.units), scale * flow.units,
            years_to(flow.start), years_to(flow.end)};
}

}  // namespace

std::string series_name(const RateReading& swap_rate) {
    return swap_rate.index + "_" + to_string(swap_rate.tenor);
}

Observation::Observation(const RateReading& reading, const Source& source, const Market& market,
                         std::vector<double> times, double anchor)
    : reading_(&reading),
      source_(&source),
      market_(&market),
      times_(std::move(times)),
      anchor_(anchor) {
    const auto fail = [&](const std::string& cause) { source.fail(reading.place, cause); };
    if (reading.maturity != absent) {
        if (anchor < times_.back() - same_time)
            fail(fmt::format("this bond matures on {}, but is read on {}",
                             market.timeline().describe(anchor),
                             market.timeline().describe(times_.back())));
        return;
    }
    require(market.date.has_value(), "date",
            "is missing from the market, and a script that reads an index or a tenor needs it");
    if (reading.kind == Reads::discount) return;
    try {
        index_ = &market.rates->indices->index(reading.index, "script");
    } catch (const FieldError& error) {
        fail(error.cause());
    }
    if (!market.currency.empty() && unit_of(market.currency).major != index_->currency)
        fail(
            fmt::format("{} is an index of {}, but the trade pays in {}: a script reads only the "
                        "rates of its own currency",
                        reading.index, index_->currency, market.currency));
    if (is_compounded() && !index_->is_overnight())
        fail(fmt::format("{0} is not an overnight index: write rate({0})", reading.index));
}

bool Observation::operator==(const Observation& other) const {
    return reading_->kind == other.reading_->kind && index_ == other.index_ &&
           reading_->tenor == other.reading_->tenor && anchor_ == other.anchor_ &&
           times_ == other.times_;
}

double Observation::period_start(std::size_t place) const {
    return place == 0 ? std::min(anchor_, times_.front()) : times_[place - 1];
}

std::optional<std::size_t> Observation::projection() const {
    const auto& curves = market_->rates->projections;
    const auto found = std::ranges::find(curves, reading_->index, &TradeRates::Projection::name);
    return found == curves.end() ? std::nullopt
                                 : std::optional<std::size_t>(found - curves.begin());
}

Date Observation::date_at(double time) const { return market_->timeline().date_at(time).date; }

std::optional<double> Observation::published(const rates::RateIndex& series, Date date) const {
    if (date < market_->date) return series.fixing(date);
    return date == market_->date ? series.find_fixing(date) : std::nullopt;
}

/// On a day without a fixing, it is the last one.
RateQuote Observation::rate_on(Date date) const {
    const rates::RateIndex& index = *index_;
    const Date fixed_on = index.calendar.rolled(date, Roll::preceding);
    if (const std::optional<double> rate = published(index, fixed_on)) return {{{.sure = *rate}}};
    const Date start = index.is_overnight() ? fixed_on : index.spot(fixed_on);
    const Date end = index.is_overnight() ? index.calendar.advanced(start, 1)
                                          : rates::rolled_end(index.tenor, start, index.calendar);
    const Date from = std::min(date, start);
    return {{{.units = 1 / year_fraction(index.day_count, start, end),
              .start = years_between(from, start),
              .end = years_between(from, end)}}};
}

RateQuote Observation::compounded_until(std::size_t place) const {
    const Date start = date_at(period_start(place));
    const Date end = date_at(times_[place]);
    if (end <= start) return {{{}}};
    rates::Leg leg;
    add_floating_coupon({start, end, end, 1, 0}, *index_, {},
                        rates::Viewpoint(market_->date.value()), leg);
    return {{coupon_of(leg.flows.front(), 1 / year_fraction(index_->day_count, start, end))}};
}

RateQuote Observation::swap_on(Date date) const {
    if (reading_->kind == Reads::swap_rate && date <= market_->date) {
        rates::RateIndex series = *index_;
        series.name = series_name(*reading_);
        series.fixings.clear();
        if (const auto rate = published(series, index_->calendar.rolled(date, Roll::preceding)))
            return {{{.sure = *rate}}, {{0, 1}}};
    }
    const rates::QuotedSwap swap =
        rates::quoted_swap({QuoteType::swap, reading_->tenor}, *index_, date);
    RateQuote result;
    for (const rates::Flow& flow : swap.annuity.flows)
        result.payments.push_back({years_to(flow.pay), flow.sure});
    if (reading_->kind == Reads::annuity) return result;
    for (const rates::Flow& flow : swap.floating.flows) result.coupons.push_back(coupon_of(flow));
    return result;
}

RateQuote Observation::quote(std::size_t place) const {
    const double time = times_[place];
    if (reading_->maturity != absent) return {{}, {{std::max(anchor_ - time, 0.0), 1}}};
    const Date date = date_at(time);
    switch (reading_->kind) {
        case Reads::rate: return rate_on(date);
        case Reads::compounded: return compounded_until(place);
        case Reads::discount: return {{}, {{years_between(date, after(date, reading_->tenor)), 1}}};
        default: return swap_on(date);
    }
}

double Observation::fixed(double time) const {
    if (time < -same_time &&
        (reading_->kind == Reads::discount || reading_->kind == Reads::annuity)) {
        source_->fail(reading_->place,
                      fmt::format("this is needed on {}, but the curves of the past are not known",
                                  market_->timeline().describe(time)));
    }
    const RateQuote today = quote(find_time(times_, time).value());
    const ir::Curve own = rate_curve(market_->rate.value(), market_->timeline(), "rate");
    const std::optional<std::size_t> place = projection();
    const ir::Curve& curve = place ? market_->rates->projections[*place].zero_rates : own;
    double payments = 0;
    for (const auto& [pay, amount] : today.payments) payments += amount * std::exp(-own.at(pay));
    double coupons = 0;
    for (const auto& [pay, sure, units, start, end] : today.coupons) {
        const double amount = sure + units * std::expm1(curve.at(end) - curve.at(start));
        if (today.payments.empty()) return amount;
        coupons += amount * std::exp(-own.at(pay));
    }
    return today.coupons.empty() ? payments : coupons / payments;
}

std::vector<double> Observation::accruals() const {
    std::vector<double> fractions(times_.size());
    for (std::size_t i = 0; i < times_.size(); ++i)
        fractions[i] =
            year_fraction(index_->day_count, date_at(period_start(i)), date_at(times_[i]));
    return fractions;
}

double Observation::usual_size() const {
    constexpr double usual_rate = 0.03;
    if (reading_->kind == Reads::annuity)
        return years_between(Date(), after(Date(), reading_->tenor));
    return reading_->kind == Reads::discount ? 1 : usual_rate;
}

}  // namespace ulam::script
