#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/market.hpp"
#include "models/trade/trade.hpp"

/// QuantLib's opinion of a trade. QuantLib has one global evaluation date, so calls take turns.
/// Every `terms` and `market` here is a trade's own, from `MarketIndex::resolve`.
namespace ulam::cpu_ref {

/// Empty in a build without QuantLib.
std::string quantlib_version();
/// Why this build has no QuantLib, and what to do about it. Empty if it has.
std::string quantlib_absence();

struct Reference {
    /// For one unit. Absent where QuantLib cannot value the trade; `method` then says why.
    std::optional<double> value;
    std::string method;
    /// Of a Monte Carlo reference.
    double std_error = 0;
    /// A bound on the rest of its error: grids, quadrature, time steps, exercise rules.
    double bias = 0;
    /// The values on a family of grids, from the coarsest, if it was extrapolated from those.
    std::vector<double> by_grid = {};
};

struct Effort {
    /// A numerical reference is refined until its error is this small, or its budget is spent.
    double target_error = 0;
    /// Multiplies the budget of work, which is a few seconds a trade.
    double budget = 1;
    std::uint64_t seed = 1;
};

/// By the best engine there is: closed form, then finite differences, then Monte Carlo.
Reference reference(const Terms& terms, const Market& market, const Effort& effort);

struct MonteCarloRun {
    double value = 0;
    double std_error = 0;
    /// Of the simulation alone, on one core.
    double seconds = 0;
    std::string engine;
};

/// QuantLib's own Monte Carlo engine on pseudo-random paths, with no variance reduction, for
/// timing. Absent where it has no such engine.
std::optional<MonteCarloRun> run_monte_carlo(const Terms& terms, const Market& market,
                                             std::uint64_t paths, std::size_t steps);

/// The seconds that one core takes to fit the leverage of the market's first underlying until
/// `years`, by QuantLib's `HestonSLVMCModel` with 64 bins. Absent unless that underlying follows
/// stochastic local volatility with a random variance.
std::optional<double> time_particle_fit(const Market& market, std::size_t particles,
                                        std::size_t steps_per_year, double years);

}  // namespace ulam::cpu_ref
