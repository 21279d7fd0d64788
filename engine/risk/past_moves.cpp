#include "engine/risk/past_moves.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ulam::risk {

Dense filtered_moves(const Panel& panel, std::size_t first, std::size_t count, std::size_t days,
                     double decay) {
    // A rate that stands still for months has a σ near zero, by which its next step would explode.
    constexpr double least_share_of_mean = 0.25;
    const Dense daily = panel.moves(first, count);
    Dense result(daily.rows, count + 1 - days);
    std::vector<double> shocks(count);
    for (std::size_t i = 0; i < daily.rows; ++i) {
        double variance = 0;
        for (std::size_t t = 0; t < count; ++t)
            variance += daily(i, t) * daily(i, t) / static_cast<double>(count);
        if (variance == 0) continue;
        const double least = least_share_of_mean * std::sqrt(variance);
        for (std::size_t t = 0; t < count; ++t) {
            shocks[t] = daily(i, t) / std::max(std::sqrt(variance), least);
            variance = decay * variance + (1 - decay) * daily(i, t) * daily(i, t);
        }
        const double tomorrow = std::max(std::sqrt(variance), least);
        const bool compounds = is_relative(panel.factors[i].kind);
        for (std::size_t j = 0; j < result.columns; ++j) {
            double& move = result(i, j);
            for (std::size_t t = j; t < j + days; ++t)
                move += tomorrow * shocks[t] * (compounds ? std::max(1 + move, 0.0) : 1);
        }
    }
    return result;
}

MoveRange worst_twelve_months(std::span<const Date> dates, std::span<const double> pnl,
                              std::size_t days, double confidence, Quantile rule) {
    constexpr std::chrono::days year(365);
    MoveRange worst;
    std::pair<double, double> highest = {-HUGE_VAL, -HUGE_VAL};
    for (std::size_t first = 0; dates[first] + year <= dates.back(); ++first) {
        const std::size_t count =
            std::ranges::upper_bound(dates, dates[first] + year) - dates.begin() - 1 - first;
        if (count <= days) continue;
        const Tail tail = measure_tail(pnl.subspan(first, count + 1 - days), confidence, rule);
        if (std::pair(tail.var, tail.es) < highest) continue;
        highest = {tail.var, tail.es};
        worst = {first, count};
    }
    if (worst.count > 0) return worst;
    throw InputError(fmt::format(
        "a stressed VaR needs twelve months with more moves than its horizon, and the history runs "
        "from {} to {}",
        to_string(dates.front()), to_string(dates.back())));
}

}  // namespace ulam::risk
