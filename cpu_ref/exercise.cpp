#include "cpu_ref/exercise.hpp"

#include <algorithm>

#include "cpu_ref/methods.hpp"

namespace ulam::cpu_ref {

std::vector<double> exercise_times(const Schedule& exercises, double expiry,
                                   const QuantLibMarket& market) {
    std::vector<double> times = market.years(exercises, expiry);
    std::erase_if(times, [&](double time) { return time >= expiry - same_time; });
    times.push_back(expiry);
    return times;
}

Reference exercise_on_forwards(const Exercisable& terms, const QuantLibMarket& market) {
    double best = 0;
    std::vector<double> forwards(market.assets());
    for (const double time : terms.times) {
        for (std::size_t asset = 0; asset < forwards.size(); ++asset) {
            forwards[asset] = market.forward(time, asset);
        }
        best = std::max(best, market.discount(time) *
                                  intrinsic(terms.option, terms.level(forwards), terms.strike));
    }
    return {.value = best,
            .method = "the best exercise on QuantLib's forwards",
            .bias = 1e-12 * terms.size};
}

Reference exercise_on_dates(const Exercisable& terms, const QuantLibMarket& market,
                            const Effort& effort) {
    const double expiry = terms.times.back();
    if (market.is_certain(expiry)) return exercise_on_forwards(terms, market);
    std::vector<Method> methods;
    if (market.assets() == 2 && market.is_lognormal(expiry)) {
        methods.emplace_back([&] { return exercise_on_two_asset_grid(terms, market, effort); });
    }
    methods.emplace_back([&] { return exercise_by_regression(terms, market, effort); });
    return best_reference(methods, terms.size, effort);
}

}  // namespace ulam::cpu_ref
