#include "engine/calibration/implied_vol.hpp"

#include <boost/math/tools/toms748_solve.hpp>

#include "engine/exact/black.hpp"

namespace ulam::calibration {

double time_value(double k, double deviation) {
    const double sign = k < 0 ? -1 : 1;
    const double strike = std::exp(k);
    const exact::InTheMoney pays = exact::black(sign, 1, strike, deviation * deviation);
    return std::max(sign * (pays.asset - strike * pays.cash), 0.0);
}

std::optional<double> implied_deviation(double k, double value) {
    constexpr double least = 1e-9;
    constexpr double most = 12;
    if (!(value > 1e-280 && value > time_value(k, least) && value < time_value(k, most)))
        return std::nullopt;
    // In logarithms, far strikes are as easy as near ones.
    const auto excess = [&](double deviation) {
        return std::log((time_value(k, deviation) + 1e-300) / value);
    };
    std::uintmax_t rounds = 200;
    const auto [low, high] = boost::math::tools::toms748_solve(
        excess, least, most, boost::math::tools::eps_tolerance<double>(), rounds);
    return (low + high) / 2;
}

}  // namespace ulam::calibration
