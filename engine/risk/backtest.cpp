#include "engine/risk/backtest.hpp"

#include <algorithm>
#include <cmath>

namespace ulam::risk {
namespace {

double log_likelihood(double misses, double hits, double chance) {
    return (misses > 0 ? misses * std::log1p(-chance) : 0) +
           (hits > 0 ? hits * std::log(chance) : 0);
}

double best_log_likelihood(double misses, double hits) {
    return log_likelihood(misses, hits, hits / std::max(misses + hits, 1.0));
}

RatioTest of_one_degree(double gain) {
    const double statistic = std::max(2 * gain, 0.0);
    return {statistic, std::erfc(std::sqrt(statistic / 2))};
}

Zone basel_zone(double days, std::size_t exceptions, double chance) {
    double at_most = 0;
    for (std::size_t i = 0; i <= exceptions; ++i) {
        const auto hits = static_cast<double>(i);
        at_most +=
            std::exp(std::lgamma(days + 1) - std::lgamma(hits + 1) - std::lgamma(days - hits + 1) +
                     log_likelihood(days - hits, hits, chance));
    }
    if (exceptions == 0 || at_most < 0.95) return Zone::green;
    return at_most < 0.9999 ? Zone::amber : Zone::red;
}

}  // namespace

Coverage test_coverage(const std::vector<bool>& exceeded, double confidence) {
    Coverage result;
    result.exceptions = std::count(exceeded.begin(), exceeded.end(), true);
    const auto days = static_cast<double>(exceeded.size());
    const auto hits = static_cast<double>(result.exceptions);
    result.expected = days * (1 - confidence);
    result.kupiec = of_one_degree(best_log_likelihood(days - hits, hits) -
                                  log_likelihood(days - hits, hits, 1 - confidence));

    // By yesterday's outcome, then today's.
    double pairs[2][2] = {};
    for (std::size_t i = 1; i < exceeded.size(); ++i)
        ++pairs[exceeded[i - 1] ? 1 : 0][exceeded[i] ? 1 : 0];
    result.independence =
        of_one_degree(best_log_likelihood(pairs[0][0], pairs[0][1]) +
                      best_log_likelihood(pairs[1][0], pairs[1][1]) -
                      best_log_likelihood(pairs[0][0] + pairs[1][0], pairs[0][1] + pairs[1][1]));
    const double both = result.kupiec.statistic + result.independence.statistic;
    result.conditional = {both, std::exp(-both / 2)};
    result.zone = basel_zone(days, result.exceptions, 1 - confidence);
    return result;
}

}  // namespace ulam::risk
