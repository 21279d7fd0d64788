#include "engine/risk/replay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/risk/scope.hpp"

namespace ulam::risk {

Replay replay(std::span<const Trade> trades, const Market& market, const Valuation& base,
              std::span<const FactorHistory> histories, Date from, Date to) {
    constexpr std::chrono::days week(7);
    NamedScenario scenario = {fmt::format("{} to {}", to_string(from), to_string(to))};
    const auto fault = [&](const std::string& cause) {
        return InputError(fmt::format("--replay: {}: {}", scenario.name, cause));
    };
    Assessment assessment;
    assessment.base = base;
    std::optional<Scope> scope;
    try {
        // The week before holds the first close, wherever holidays put it.
        scope.emplace(trades, market, histories,
                      Request{.from = from - week, .to = to, .gaps = Gaps::carry}, assessment);
    } catch (const InputError& error) {
        throw fault(error.what());
    }
    for (std::size_t i = 0; i < trades.size(); ++i) {
        const auto* error = std::get_if<FieldError>(&assessment.base.trades[i]);
        if (error && std::holds_alternative<Price>(base.trades[i]))
            throw fault(fmt::format("{}: {}", trades[i].id, error->what()));
    }

    const Panel& panel = scope->panel.value();
    const auto close_of = [&](Date date) -> std::size_t {
        const auto after = std::ranges::upper_bound(panel.dates, date);
        if (after == panel.dates.begin() || after[-1] <= date - week)
            throw fault("the history has no close of every factor in the week to " +
                        to_string(date));
        return after - 1 - panel.dates.begin();
    };
    const std::size_t first = close_of(from);
    const std::size_t last = close_of(to);
    if (first == last) throw fault("the history has no move between these dates");
    const Dense moves = panel.moves(first, 1, last - first);
    for (std::size_t i = 0; i < moves.rows; ++i)
        scenario.shocks.emplace_back(panel.factors[i], moves(i, 0));

    Replay result = {scenario, scope->unmoved};
    for (const std::string& note : assessment.notes)
        result.notes.push_back(fmt::format("{}: {}", scenario.name, note));
    for (const std::string& warning : assessment.warnings)
        result.warnings.push_back(fmt::format("{}: {}", scenario.name, warning));
    return result;
}

}  // namespace ulam::risk
