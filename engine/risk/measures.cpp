#include "engine/risk/measures.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ulam::risk {
namespace {

double snapped(double count) {
    const double whole = std::round(count);
    return whole >= 1 && std::abs(count - whole) < 1e-9 * whole ? whole : count;
}

double mean_loss(std::span<const double> pnl, const Weights& weights) {
    double loss = 0;
    for (const auto& [scenario, weight] : weights) loss -= weight * pnl[scenario];
    return loss;
}

/// The deviation of the `rank`-th worst in a resample, whose place has a beta distribution.
double resampled_deviation(std::span<const double> pnl, std::span<const std::size_t> worst,
                           double rank, double var) {
    const auto n = static_cast<double>(pnl.size());
    const auto log_density = [&](double u) {
        return (rank - 1) * std::log(u) + (n - rank) * std::log1p(-u);
    };
    const double peak = log_density((rank - 0.5) / n);
    double mass = 0;
    double mean = 0;
    double square = 0;
    for (std::size_t i = 0; i < worst.size(); ++i) {
        // Two-point Gauss, over this loss's share of the unit interval.
        double weight = 0;
        for (const double point : {0.21132486540518713, 0.7886751345948129})
            weight += std::exp(log_density((static_cast<double>(i) + point) / n) - peak);
        const double gap = -pnl[worst[i]] - var;
        mass += weight;
        mean += weight * gap;
        square += weight * gap * gap;
    }
    return std::sqrt(std::max(square / mass - std::pow(mean / mass, 2), 0.0));
}

/// By how much its correlations up to `lags` widen the error of a series' mean.
double widening(std::vector<double> series, std::size_t lags) {
    const double mean = std::reduce(series.begin(), series.end()) / std::ssize(series);
    for (double& value : series) value -= mean;
    const auto covariance = [&](std::size_t lag) {
        return std::inner_product(series.begin() + lag, series.end(), series.begin(), 0.0);
    };
    const double alone = covariance(0);
    double together = alone;
    for (std::size_t lag = 1; lag <= lags && lag < series.size(); ++lag)
        together += 2 * covariance(lag);
    return together > alone ? std::sqrt(together / alone) : 1;
}

void widen_for_overlap(std::span<const double> pnl, std::size_t overlap, Tail& tail) {
    std::vector<double> beyond;
    std::vector<double> excess;
    for (const double profit : pnl) {
        beyond.push_back(-profit >= tail.var ? 1 : 0);
        excess.push_back(std::max(-profit - tail.var, 0.0));
    }
    tail.var_error *= widening(beyond, overlap);
    tail.es_error *= widening(excess, overlap);
}

}  // namespace

double tail_size(std::size_t scenarios, double confidence) {
    return snapped(static_cast<double>(scenarios) * (1 - confidence));
}

double var_rank(std::size_t scenarios, double confidence, Quantile rule) {
    const double k = tail_size(scenarios, confidence);
    switch (rule) {
        case Quantile::ceiling: return std::ceil(k);
        case Quantile::floor: return std::max(std::floor(k), 1.0);
        case Quantile::interpolated: return std::max(k, 1.0);
        case Quantile::numpy: break;
    }
    return 1 + tail_size(scenarios - 1, confidence);
}

std::vector<std::size_t> worst_of(std::span<const double> pnl, std::size_t count) {
    std::vector<std::size_t> worst(std::min(count, pnl.size()));
    if (worst.empty()) return worst;
    std::vector<std::pair<double, std::size_t>> ranked;
    double bar = HUGE_VAL;
    for (std::size_t i = 0; i < pnl.size(); ++i) {
        if (pnl[i] > bar) continue;
        ranked.emplace_back(pnl[i], i);
        if (ranked.size() < 2 * worst.size()) continue;
        std::nth_element(ranked.begin(), ranked.begin() + std::ssize(worst) - 1, ranked.end());
        ranked.resize(worst.size());
        bar = ranked.back().first;
    }
    std::sort(ranked.begin(), ranked.end());
    for (std::size_t i = 0; i < worst.size(); ++i) worst[i] = ranked[i].second;
    return worst;
}

Tail measure_tail(std::span<const double> pnl, double confidence, Quantile rule,
                  std::size_t overlap) {
    const auto n = static_cast<double>(pnl.size());
    const double k = tail_size(pnl.size(), confidence);
    const double rank = var_rank(pnl.size(), confidence, rule);
    const std::vector<std::size_t> worst =
        worst_of(pnl, static_cast<std::size_t>(1.25 * rank + 8 * std::sqrt(rank) + 12));

    Tail tail;
    const double reach = std::max(k / 4, 1.0);
    double near_mass = 0;
    for (std::size_t i = 0; i < worst.size(); ++i) {
        const auto place = static_cast<double>(i + 1);
        const double distance = std::abs(place - rank);
        if (distance < 1) tail.var_weights.emplace_back(worst[i], 1 - distance);
        if (place - 1 < k) tail.es_weights.emplace_back(worst[i], std::min(k - place + 1, 1.0) / k);
        if (distance > reach) continue;
        tail.near_var.emplace_back(worst[i], 1);
        ++near_mass;
    }
    for (auto& entry : tail.near_var) entry.second /= near_mass;
    for (Weights* weights : {&tail.var_weights, &tail.es_weights, &tail.near_var})
        std::sort(weights->begin(), weights->end());
    tail.var = mean_loss(pnl, tail.var_weights);
    tail.es = mean_loss(pnl, tail.es_weights);

    tail.var_error = resampled_deviation(pnl, worst, rank, tail.var);
    double sum = 0;
    double squares = 0;
    for (const std::size_t scenario : worst) {
        const double excess = std::max(-pnl[scenario] - tail.var, 0.0);
        sum += excess;
        squares += excess * excess;
    }
    // With hardly any loss beyond the VaR, the two are as uncertain as each other.
    tail.es_error = std::max(std::sqrt(std::max(squares - sum * sum / n, 0.0)) / std::max(k, 1.0),
                             k <= 3 ? tail.var_error : 0);
    if (overlap > 0) widen_for_overlap(pnl, overlap, tail);
    return tail;
}

}  // namespace ulam::risk
