#pragma once

#include "api/engine.hpp"

namespace ulam::bench {

/// Medians of three whole calls, from trades to results, on a warm device. A shared path counts
/// once.
struct RevaluationTimes {
    double revaluation_seconds = 0;
    double revaluation_path_steps = 0;
    /// Of pricing the same book once, on as many paths as all the scenarios have together.
    double pricing_seconds = 0;
    double pricing_path_steps = 0;

    /// Revaluation's path-steps a second, over the pricer's.
    [[nodiscard]] double share_of_pricer() const {
        return revaluation_path_steps / revaluation_seconds /
               (pricing_path_steps / pricing_seconds);
    }
};

/// The book takes in turn a daily Asian, a daily Heston barrier, a note on the worst of five, a
/// weekly lookback, a monthly cliquet and a daily variance swap, each on its own underlyings. Every
/// scenario moves each spot and volatility, and the rate. `paths` are a trade's in one scenario.
RevaluationTimes time_revaluation(Engine& engine, Settings settings, std::size_t trades = 1000,
                                  std::size_t scenarios = 500, std::uint64_t paths = 16'384);

}  // namespace ulam::bench
