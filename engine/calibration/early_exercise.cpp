#include "engine/calibration/early_exercise.hpp"

#include "engine/calibration/implied_vol.hpp"

namespace ulam::calibration {

EarlyExercise::EarlyExercise(const Chain& chain, const Slice& slice, const Timeline& timeline)
    : slice_(slice) {
    if (!chain.is_american) return;
    ForwardCurve forward({.name = {}, .spot = chain.spot.value(), .dividends = chain.dividends},
                         {.date = timeline.today(), .rate = 0.0, .dates = timeline.rules()});
    std::erase_if(forward.drops,
                  [&](const auto& drop) { return drop.time > slice.years + same_time; });
    const double rate = -std::log(slice.discount) / slice.years;
    const double yield = rate - std::log(slice.forward / forward.at(slice.years)) / slice.years;
    forward.rate.nodes = {{1, rate}};
    forward.yield.nodes = {{1, yield}};
    american_ = exact::Plain{.kind = exact::Plain::Kind::american,
                             .expiry = slice.years,
                             .paid = slice.years,
                             .discount = forward.rate,
                             .forward = forward};
}

double EarlyExercise::premium(const Quote& quote, double deviation) const {
    if (!american_) return 0;
    exact::Plain option = *american_;
    option.sign = sign_of(quote.option);
    option.strike = quote.strike;
    option.returns.variance.nodes = {{1, deviation / std::sqrt(slice_.years)}};
    const std::optional<ExactValue> early = exact::Valuer().value(option);
    option.kind = exact::Plain::Kind::european;
    const std::optional<ExactValue> late = exact::Valuer().value(option);
    return early && late ? std::max(early->value - late->value, 0.0) : NAN;
}

std::optional<double> EarlyExercise::deviation(const Quote& quote, double price,
                                               double premium) const {
    return implied_deviation(std::log(quote.strike / slice_.forward),
                             (price - premium) / slice_.discount / slice_.forward);
}

std::optional<double> EarlyExercise::deviation(const Quote& quote, double price) const {
    // Out of the money, the premium moves far less with the volatility than the price does.
    std::optional<double> result = deviation(quote, price, 0);
    for (int round = 0; american_ && result && round < 20; ++round) {
        const double before = *result;
        result = deviation(quote, price, premium(quote, before));
        if (result && std::abs(*result - before) < 1e-5 * before) break;
    }
    return result;
}

}  // namespace ulam::calibration
