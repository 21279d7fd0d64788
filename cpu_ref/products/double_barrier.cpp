#include <cmath>
#include <numbers>

#include "cpu_ref/closed_forms.hpp"
#include "cpu_ref/paths.hpp"
#include "cpu_ref/products/products.hpp"

namespace ulam::cpu_ref {
namespace {

/// The chance that a Brownian bridge stays between 0 and `width`: the killed density, by its sine
/// series, over the free one. The series is short only if `variance` is not tiny beside width².
double stays_by_sines(double from, double to, double width, double variance) {
    constexpr double pi = std::numbers::pi;
    double killed = 0;
    for (int n = 1; n * n * variance < 8 * width * width || n == 1; ++n) {
        const double wave = n * pi / width;
        killed += 2 / width * std::sin(wave * from) * std::sin(wave * to) *
                  std::exp(-wave * wave * variance / 2);
    }
    return killed * std::sqrt(2 * pi * variance) *
           std::exp((to - from) * (to - from) / (2 * variance));
}

double stays_inside(double from, double to, double width, double variance) {
    if (std::min(from, to) <= 0 || std::max(from, to) >= width) return 0;
    if (variance > width * width / 40) return stays_by_sines(from, to, width, variance);
    // It will not hit both.
    return 1 - std::exp(-2 * from * to / variance) -
           std::exp(-2 * (width - from) * (width - to) / variance);
}

Reference on_paths(const DoubleBarrier& terms, const QuantLibMarket& market, const Effort& effort) {
    const double expiry = market.years(terms.expiry);
    const auto* schedule = std::get_if<Schedule>(&terms.monitoring);
    std::vector<double> times = schedule ? market.years(*schedule, expiry) : std::vector<double>();
    times.push_back(expiry);
    const double log_lower = std::log(terms.lower);
    const double width = std::log(terms.upper) - log_lower;
    const double discount = market.discount(expiry);
    const auto value = [&](const Path& path) {
        double alive = 1;
        for (const double spot : path.spots.first(path.spots.size() - 1)) {
            if (spot <= terms.lower || spot >= terms.upper) alive = 0;
        }
        for (const Bridge& bridge : path.bridges) {
            if (alive == 0) break;
            alive *= stays_inside(bridge.from - log_lower, bridge.to - log_lower, width,
                                  std::max(bridge.variance, 1e-300));
        }
        return (terms.knock == KnockType::in ? 1 - alive : alive) * discount *
               intrinsic(terms.option, path.spots.back(), terms.strike);
    };
    const bool bounded = terms.option == OptionType::put || terms.knock == KnockType::out;
    return simulate({times, value, market.spot(), bounded, !schedule}, market, effort);
}

}  // namespace

Reference reference_for(const DoubleBarrier& terms, const QuantLibMarket& market,
                        const Effort& effort) {
    const double expiry = market.years(terms.expiry);
    const bool continuous = std::holds_alternative<Continuous>(terms.monitoring);
    const auto is_inside = [&](double level) { return level > terms.lower && level < terms.upper; };
    if (terms.breached || (continuous && !is_inside(market.spot()))) {
        if (terms.knock == KnockType::out) return {.value = 0, .method = "knocked out"};
        return reference_for(European{terms.underlying, terms.option, terms.strike, terms.expiry},
                             market, effort);
    }
    std::vector<Method> methods;
    if (continuous && is_inside(terms.strike) && market.variance(expiry) > 0 &&
        market.is_flat(expiry)) {
        methods.emplace_back([&] { return analytic_double_barrier(terms, market); });
    }
    methods.emplace_back([&] { return on_paths(terms, market, effort); });
    return best_reference(methods, market.spot(), effort);
}

}  // namespace ulam::cpu_ref
