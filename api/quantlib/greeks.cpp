#include "api/quantlib/greeks.hpp"

#include <ql/option.hpp>

#include <algorithm>
#include <cmath>

namespace ulam::quantlib {
namespace {

std::optional<double> greek_named(const TradeGreeks& greeks, std::string_view name,
                                  double time = 0) {
    for (const Sensitivity& one : greeks.list) {
        if (one.key.name == name && std::abs(one.key.time - time) <= same_time) return one.value;
    }
    return std::nullopt;
}

/// The value's derivatives in a curve's integral, at each of its readings.
class Slopes {
public:
    Slopes(const TradeGreeks& greeks, const std::string& name, const ReadCurve& curve)
        : curve_(curve) {
        for (const Reading& reading : curve.readings) {
            const auto to_quote = curve.readings.size() == 1
                                      ? greek_named(greeks, name)
                                      : greek_named(greeks, name + "_by_pillar", reading.time);
            const double per_quote = curve.slope(reading.integral, reading.time);
            slopes_.push_back(per_quote > 0 ? to_quote.value_or(0) / per_quote : 0);
        }
    }

    /// To a shift of all the curve's rates or volatilities, as its own day count quotes them.
    [[nodiscard]] double to_shift() const {
        return along([&](const Reading& at) { return curve_.slope(at.integral, at.own_years); });
    }

    /// To the integral until `time` growing in proportion, while the rest keeps its increments.
    [[nodiscard]] double to_stretching_until(double time) const {
        const auto end = std::ranges::find(curve_.readings, time, &Reading::time);
        return along(
            [&](const Reading& at) { return at.time < time ? at.integral : end->integral; });
    }

private:
    template <class Move>
    [[nodiscard]] double along(const Move& move) const {
        double sum = 0;
        for (std::size_t i = 0; i < slopes_.size(); ++i)
            sum += slopes_[i] * move(curve_.readings[i]);
        return sum;
    }

    const ReadCurve& curve_;
    std::vector<double> slopes_;
};

}  // namespace

void convert_greeks(const TradeGreeks& greeks, const ReadCurves& curves, QuantLib::Greeks& results,
                    QuantLib::MoreGreeks& more) {
    const auto copy = [&](std::string_view name, double& result) {
        result = greek_named(greeks, name).value_or(result);
    };
    copy("delta", results.delta);
    copy("gamma", results.gamma);
    const Slopes rate(greeks, "rho", curves.rate);
    const Slopes yield(greeks, "dividend_yield", curves.yield);
    if (greek_named(greeks, "rho")) results.rho = rate.to_shift();
    if (greek_named(greeks, "dividend_yield")) results.dividendRho = yield.to_shift();

    if (!curves.variance) {
        // Heston's market is in the process's own years already.
        copy("vega", results.vega);
        copy("theta", results.theta);
    } else if (greek_named(greeks, "vega")) {
        const Slopes variance(greeks, "vega", *curves.variance);
        results.vega = variance.to_shift();
        // Time passing shortens the period to the trade's next date, at that period's mean rates.
        // For a European this is the theta of QuantLib's `BlackCalculator`.
        if (const std::optional<Reading>& next = curves.next_date) {
            results.theta =
                -(rate.to_stretching_until(next->time) + yield.to_stretching_until(next->time) +
                  variance.to_stretching_until(next->time)) /
                next->own_years;
        }
    }
    if (results.theta != QuantLib::Null<double>()) more.thetaPerDay = results.theta / 365;
}

}  // namespace ulam::quantlib
