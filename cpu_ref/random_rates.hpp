#pragma once

#include <string>

#include "cpu_ref/paths.hpp"

/// Lognormal assets under Hull–White rates. Their log spots and the bank account are jointly
/// normal, so they are drawn at once, from covariances that are integrals over time. No step is
/// taken.
namespace ulam::cpu_ref {

/// Why a trade with random rates has no reference. Empty if it may have one.
std::string obstacle_with_random_rates(const Terms& terms, const Market& market);

class NormalPaths {
public:
    /// Throws if the payoff has too many dates.
    NormalPaths(const PathPayoff& payoff, const QuantLibMarket& market);

    [[nodiscard]] std::size_t dimensions() const { return means_.size(); }
    /// The path of these independent normals, the first of which matter most, and its deflator at
    /// the expiry over today's discount factor.
    std::pair<Path, double> operator()(std::span<const double> normals);

private:
    std::size_t assets_;
    /// Where the payoff's times are among those that are drawn.
    std::vector<std::size_t> rows_;
    /// Of the log spots by time and asset, and then the log deflators.
    std::vector<double> means_;
    std::size_t first_deflator_ = 0;
    /// The root of their covariances, by rows.
    std::vector<double> root_;
    std::vector<double> drawn_;
    std::vector<double> spots_;
    std::vector<double> carries_;
    std::vector<Bridge> bridges_;
};

}  // namespace ulam::cpu_ref
