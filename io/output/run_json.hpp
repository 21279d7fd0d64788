#pragma once

#include "engine/results.hpp"
#include "io/output/json_object.hpp"

namespace ulam::io {

/// How the `run` of every result begins.
inline JsonObject start_run(const RunInfo& info) {
    JsonObject run;
    run.add("version", ULAM_VERSION).add("device", info.device).add("hardware", info.hardware);
    if (!info.reason.empty()) run.add("device_reason", info.reason);
    if (info.ranks) run.add("ranks", *info.ranks);
    return run;
}

}  // namespace ulam::io
