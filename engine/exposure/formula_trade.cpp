#include "engine/exposure/formula_trade.hpp"

#include <algorithm>

#include "models/base/black.hpp"

namespace ulam::exposure {

FormulaTrade::FormulaTrade(const Position& position)
    : forward_(forward_of(position.market.underlyings.front(), position.market)),
      rate_(rate_curve(position.market.rate.value(), position.market.timeline(), "rate")) {}

std::optional<FormulaTrade> FormulaTrade::of(const Position& position) {
    if (std::holds_alternative<Stock>(position.terms)) return FormulaTrade(position);
    if (position.market.underlyings.empty() || has_random_rates(position.market))
        return std::nullopt;
    const Underlying& underlying = position.market.underlyings.front();
    const auto* forward = std::get_if<Forward>(&position.terms);
    const auto* option = std::get_if<European>(&position.terms);
    const auto* model = std::get_if<BlackScholes>(&underlying.model);
    if (underlying.quanto || !(forward || (option && model))) return std::nullopt;

    const Timeline timeline = position.market.timeline();
    FormulaTrade trade(position);
    trade.expiry = timeline.years(option ? option->expiry : forward->expiry, "expiry");
    trade.paid = timeline.paid(trade.expiry);
    trade.strike_ = option ? option->strike : forward->strike;
    if (option) {
        trade.sign_ = sign_of(option->option);
        trade.variance_ = variance_curve(model->vol, timeline, "vol");
    }
    const auto is_awkward = [&](const ForwardCurve::ExDividend& dividend) {
        return dividend.time <= trade.expiry + same_time &&
               (dividend.cash > 0 || dividend.kept < 1e-6);
    };
    if (trade.expiry <= same_time || std::ranges::any_of(trade.forward_.dividends, is_awkward))
        return std::nullopt;
    return trade;
}

double FormulaTrade::Formula::operator()(double log_return) const {
    const double forward = asset * std::exp(log_return);
    if (!variance) return weight * (forward - cash);
    const InTheMoney money = black(sign, forward, cash, *variance);
    return weight * sign * (money.asset - cash * money.cash);
}

FormulaTrade::Formula FormulaTrade::at(double time, double scale) const {
    if (std::isinf(expiry)) return {scale * std::exp(-rate_.at(time)), 1, forward_.spot, 0, {}};
    time = time < expiry - same_time ? time : expiry;
    Formula formula = {scale * std::exp(-rate_.at(paid)),
                       sign_,
                       forward_.spot * forward_.at(expiry) / forward_.at(time),
                       strike_,
                       {}};
    if (variance_) formula.variance = std::max(variance_->at(expiry) - variance_->at(time), 0.0);
    return formula;
}

bool FormulaTrade::needs_expiry(const Dates& dates) const {
    const auto next = std::ranges::lower_bound(dates.times, expiry - same_time);
    return (next != dates.times.end() && *next <= paid + same_time) ||
           std::ranges::any_of(dates.profile, [&](const Dates::Date& date) {
               return dates.times[date.call] <= paid + same_time && paid < dates.times[date.now];
           });
}

}  // namespace ulam::exposure
