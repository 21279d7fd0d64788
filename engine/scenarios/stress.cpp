#include "engine/scenarios/stress.hpp"

#include <algorithm>
#include <map>

namespace ulam {

ScenarioSet StressPlan::scenarios() const {
    using Kind = Factor::Kind;
    ScenarioSet set = {{{Kind::spot}, {Kind::vol}}, {}, {}, sticky};
    std::map<std::pair<Kind, std::string_view>, std::size_t> columns = {{{Kind::spot, ""}, 0},
                                                                        {{Kind::vol, ""}, 1}};
    for (const NamedScenario& scenario : named) {
        for (const auto& [factor, shock] : scenario.shocks) {
            if (columns.try_emplace({factor.kind, factor.name}, columns.size()).second)
                set.factors.push_back(factor);
        }
    }
    const auto add_row = [&](double days_passing) {
        set.days.push_back(days_passing);
        set.shocks.resize(set.shocks.size() + columns.size());
        return std::span(set.shocks).last(columns.size());
    };
    for (std::size_t i = 0; i < rungs(); ++i) {
        const std::span<double> row = add_row(rung(i).days);
        row[0] = rung(i).spot;
        row[1] = rung(i).vol;
    }
    for (const NamedScenario& scenario : named) {
        const std::span<double> row = add_row(scenario.days);
        std::map<Kind, double> for_all;
        for (const auto& [factor, shock] : scenario.shocks) {
            if (factor.name.empty()) for_all[factor.kind] = shock;
        }
        // Factors add up, so one that has a name first undoes the other.
        for (const auto& [factor, shock] : scenario.shocks) {
            const double other = factor.name.empty() ? 0 : for_all[factor.kind];
            const bool is_relative = factor.kind == Kind::spot || factor.kind == Kind::relative_vol;
            row[columns.at({factor.kind, factor.name})] =
                is_relative && other != 0 ? (1 + shock) / (1 + other) - 1 : shock - other;
        }
    }
    return set;
}

StressTest stress(std::span<const Trade> trades, const Market& market, const StressPlan& plan,
                  const Settings& settings, const Workshop& workshop) {
    StressTest result;
    result.trades.resize(trades.size());
    result.book = revalue(trades, market, plan.scenarios(), settings, workshop,
                          [&](std::size_t trade, std::span<const double> pnl) {
                              result.trades[trade].assign(pnl.begin(), pnl.end());
                          });
    return result;
}

}  // namespace ulam
