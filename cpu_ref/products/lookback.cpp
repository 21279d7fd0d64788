#include <cmath>
#include <random>

#include "cpu_ref/closed_forms.hpp"
#include "cpu_ref/paths.hpp"
#include "cpu_ref/products/products.hpp"

namespace ulam::cpu_ref {
namespace {

/// A draw of the highest log spot, or for a `side` of −1 the lowest, that is at least `so_far`.
double furthest(std::span<const Bridge> bridges, double side, double so_far,
                std::mt19937_64& random) {
    double most = side * so_far;
    for (const Bridge& bridge : bridges) {
        const double from = side * bridge.from;
        const double to = side * bridge.to;
        most = std::max({most, from, to});
        if (bridge.variance == 0 || (most - from) * (most - to) > 15 * bridge.variance) continue;
        // It passes a level m with the chance exp(−2(m − from)(m − to) / variance).
        const double uniform = (static_cast<double>(random() >> 12) + 0.5) * 0x1p-52;
        const double root =
            std::sqrt((to - from) * (to - from) - 2 * bridge.variance * std::log(uniform));
        most = std::max(most, (from + to + root) / 2);
    }
    return side * most;
}

}  // namespace

Reference reference_for(const Lookback& terms, const QuantLibMarket& market, const Effort& effort) {
    const double expiry = market.years(terms.expiry);
    const bool highest =
        terms.strike ? terms.option == OptionType::call : terms.option == OptionType::put;
    const auto further = [&](double a, double b) {
        return highest ? std::max(a, b) : std::min(a, b);
    };
    const double so_far = terms.extreme.value_or(market.spot());

    const auto* schedule = std::get_if<Schedule>(&terms.monitoring);
    std::vector<Method> methods;
    // The formulas divide by the drift.
    if (!schedule && market.is_flat(expiry) && market.variance(expiry) > 0 &&
        std::abs(std::log(market.growth(expiry))) > 1e-7) {
        methods.emplace_back(
            [&] { return analytic_lookback(terms, further(so_far, market.spot()), market); });
    }

    // The extremes of bridges are pseudo-random, so steps leave them less of the variance.
    std::vector<double> times = market.years(schedule ? *schedule : EvenlySpaced{32}, expiry);
    if (!schedule) times.insert(times.begin(), 0);
    times.push_back(expiry);
    const double discount = market.discount(expiry);
    std::mt19937_64 random(~effort.seed);
    const auto value = [&](const Path& path) {
        double extreme = so_far;
        for (const double spot : path.spots.first(path.spots.size() - 1)) {
            extreme = further(extreme, spot);
        }
        if (!schedule) {
            extreme = std::exp(furthest(path.bridges, highest ? 1 : -1, std::log(extreme), random));
        }
        return discount * (terms.strike ? intrinsic(terms.option, extreme, *terms.strike)
                                        : intrinsic(terms.option, path.spots.back(), extreme));
    };
    methods.emplace_back([&] {
        return simulate({times, value, market.spot(), terms.strike && !highest, !schedule}, market,
                        effort);
    });
    return best_reference(methods, market.spot(), effort);
}

}  // namespace ulam::cpu_ref
