#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "cpu_ref/closed_forms.hpp"
#include "cpu_ref/exercise.hpp"
#include "cpu_ref/paths.hpp"
#include "cpu_ref/products/products.hpp"

namespace ulam::cpu_ref {
namespace {

/// The second and third highest spots, or lowest; 0 where there are none.
template <bool Best>
std::array<double, 2> runners_up(Spots spots) {
    std::array<double, 3> ranked = {};
    std::partial_sort_copy(spots.begin(), spots.end(), ranked.begin(), ranked.end(),
                           [](double a, double b) { return Best ? a > b : a < b; });
    return {ranked[1], ranked[2]};
}

/// The two assets that put most risk into a basket.
std::array<std::size_t, 2> riskiest(const std::vector<double>& weights, double expiry,
                                    const QuantLibMarket& market) {
    std::vector<std::size_t> order(market.assets());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t asset) {
        return std::pow(weights[asset] * market.spot(asset), 2) * market.risk(expiry, asset);
    });
    return {order[0], order[order.size() > 1 ? 1 : 0]};
}

template <bool Best>
Reference on_extreme(const Rainbow<Best>& terms, const QuantLibMarket& market,
                     const Effort& effort) {
    const double expiry = market.years(terms.expiry);
    const double discount = market.discount(expiry);
    const auto extreme = [](Spots spots) {
        return Best ? std::ranges::max(spots) : std::ranges::min(spots);
    };
    const std::vector<double> today = market.spots();
    if (terms.exercises) {
        return exercise_on_dates({.times = exercise_times(*terms.exercises, expiry, market),
                                  .option = terms.option,
                                  .strike = terms.strike,
                                  .level = extreme,
                                  .runners_up = runners_up<Best>,
                                  .size = extreme(today),
                                  .bounded = terms.option == OptionType::put},
                                 market, effort);
    }

    std::vector<Method> methods;
    if (market.assets() == 2 && market.is_lognormal(expiry)) {
        methods.emplace_back(
            [&] { return stulz(terms.option, Best, terms.strike, expiry, market); });
    }
    methods.emplace_back([&] {
        const auto value = [&](Spots spots) {
            return discount * intrinsic(terms.option, extreme(spots), terms.strike);
        };
        return simulate({.times = {expiry},
                         .value = value,
                         .size = extreme(today),
                         .bounded = terms.option == OptionType::put},
                        market, effort);
    });
    return best_reference(methods, extreme(today), effort);
}

}  // namespace

Reference reference_for(const Basket& terms, const QuantLibMarket& market, const Effort& effort) {
    const double expiry = market.years(terms.expiry);
    const double discount = market.discount(expiry);
    const std::vector<double>& weights = terms.weights;
    double size = 0;
    double forward = 0;
    bool bounded = true;
    for (std::size_t asset = 0; asset < market.assets(); ++asset) {
        size += std::abs(weights.at(asset)) * market.spot(asset);
        forward += weights[asset] * market.forward(expiry, asset);
        bounded = bounded && sign(terms.option) * weights[asset] <= 0;
    }
    const auto level = [&](Spots spots) {
        return std::inner_product(spots.begin(), spots.end(), weights.begin(), 0.0);
    };
    if (terms.exercises) {
        const auto legs = [assets = riskiest(weights, expiry, market)](Spots spots) {
            return std::array{spots[assets[0]], spots[assets[1]]};
        };
        return exercise_on_dates({.times = exercise_times(*terms.exercises, expiry, market),
                                  .option = terms.option,
                                  .strike = terms.strike,
                                  .level = level,
                                  .runners_up = legs,
                                  .size = size,
                                  .bounded = bounded},
                                 market, effort);
    }

    std::vector<Method> methods;
    if (market.assets() == 2 && market.is_lognormal(expiry)) {
        methods.emplace_back([&] {
            return two_asset_sum(terms.option, {weights[0], weights[1]}, terms.strike, expiry,
                                 market);
        });
    }
    methods.emplace_back([&] {
        const auto value = [&](Spots spots) {
            return discount * intrinsic(terms.option, level(spots), terms.strike);
        };
        PathPayoff payoff{.times = {expiry}, .value = value, .size = size, .bounded = bounded};
        // It would bring a heavy tail into a payoff that has none.
        if (!bounded && market.has_known_forward(expiry)) {
            payoff.control = {.value = level, .mean = forward, .bias = 1e-12 * size};
        }
        return simulate(payoff, market, effort);
    });
    return best_reference(methods, size, effort);
}

Reference reference_for(const Spread& terms, const QuantLibMarket& market, const Effort& effort) {
    return reference_for(
        Basket{terms.underlyings, terms.option, terms.strike, terms.expiry, {1, -1}}, market,
        effort);
}

Reference reference_for(const BestOf& terms, const QuantLibMarket& market, const Effort& effort) {
    return on_extreme(terms, market, effort);
}

Reference reference_for(const WorstOf& terms, const QuantLibMarket& market, const Effort& effort) {
    return on_extreme(terms, market, effort);
}

}  // namespace ulam::cpu_ref
