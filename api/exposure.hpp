#pragma once

#include "api/engine.hpp"
#include "engine/exposure/exposure.hpp"

namespace ulam {

struct MeasuredExposure {
    exposure::Exposure exposure;
    RunInfo run;
};

/// The exposure, CVA and DVA of each netting set: see docs/exposure.md. A bad trade is refused and
/// the rest go on. Throws `InputError` for a bad request or settings, and `MachineError`.
MeasuredExposure measure_exposure(std::span<const Trade> trades, const Market& market,
                                  const exposure::Request& request, const Settings& settings,
                                  Engine& engine, const OnProgress& on_progress = nullptr);

}  // namespace ulam
