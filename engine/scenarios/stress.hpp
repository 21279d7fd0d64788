#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/scenarios/revalue.hpp"

namespace ulam {

struct NamedScenario {
    std::string name;
    /// The shocks, with each factor at most once. A factor that has a name takes the place of the
    /// one of its kind that has neither a name nor a tenor, which if it is relative must be above
    /// −100%.
    std::vector<std::pair<Factor, double>> shocks = {};
    double days = 0;
};

/// A ladder that moves every underlying alike, and named scenarios.
struct StressPlan {
    /// Relative moves of the spots.
    std::vector<double> spots = {-0.2, -0.1, -0.05, 0, 0.05, 0.1, 0.2};
    /// Absolute moves of the volatilities.
    std::vector<double> vols = {-0.05, 0, 0.05, 0.1};
    std::vector<double> days = {0, 7, 30};
    std::vector<NamedScenario> named = {};
    Sticky sticky = Sticky::strike;

    /// The number of the ladder's scenarios, which come first: by days, then volatility, then spot.
    [[nodiscard]] std::size_t rungs() const { return days.size() * vols.size() * spots.size(); }
    struct Rung {
        double spot;
        double vol;
        double days;
    };
    [[nodiscard]] Rung rung(std::size_t scenario) const {
        return {spots[scenario % spots.size()], vols[scenario / spots.size() % vols.size()],
                days[scenario / spots.size() / vols.size()]};
    }
    [[nodiscard]] ScenarioSet scenarios(const Market& market) const;
};

/// What the ladder lacks for a book with rate products: moves of the curves, and of the market's
/// normal volatilities.
std::vector<NamedScenario> usual_rate_scenarios(const Market& market);

struct StressTest {
    Revaluation book;
    /// For each trade, its gain in each scenario. That of a refused one is empty.
    std::vector<std::vector<double>> trades;
};

/// Values the book in the plan's scenarios, as `revalue` does.
StressTest stress(std::span<const Trade> trades, const Market& market, const StressPlan& plan,
                  const Settings& settings, const ExecutionContext& context);

}  // namespace ulam
