#pragma once

#include "api/engine.hpp"
#include "engine/risk/assessment.hpp"

namespace ulam {

struct AssessedBook {
    risk::Assessment assessment;
    /// Where trades were valued. Its time is that of the whole run.
    RunInfo run;
    /// Where the matrix work was done, if there was any. It has no time of its own.
    std::optional<RunInfo> matrices;
};

/// VaR and expected shortfall, as `risk::assess` describes. Under an automatic choice of device,
/// valuation and matrix work each go to the GPU only if they repay starting it.
/// Throws `InputError` and `MachineError`.
AssessedBook assess_risk(Engine& engine, std::span<const Trade> trades, const Market& market,
                         std::span<const risk::FactorHistory> histories,
                         const risk::Request& request, const OnProgress& on_progress = nullptr);

}  // namespace ulam
