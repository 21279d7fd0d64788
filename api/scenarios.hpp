#pragma once

#include "api/engine.hpp"
#include "engine/scenarios/attribution.hpp"
#include "engine/scenarios/stress.hpp"

/// These throw what `Engine::price` does.
namespace ulam {

struct StressedBook {
    StressTest test;
    RunInfo run;
};

StressedBook stress(Engine& engine, std::span<const Trade> trades, const Market& market,
                    const StressPlan& plan, const Settings& settings,
                    const OnProgress& on_progress = nullptr);

struct ExplainedBook {
    Attribution attribution;
    RunInfo run;
};

/// `days` is for markets without dates.
ExplainedBook attribute_pnl(Engine& engine, std::span<const Trade> trades, const Market& from,
                            const Market& to, std::optional<double> days, const Settings& settings,
                            const OnProgress& on_progress = nullptr);

}  // namespace ulam
