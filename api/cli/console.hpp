#pragma once

#include <string>
#include <string_view>

#include "engine/device/device.hpp"

namespace ulam::cli {

/// A line on standard error, such as "ulam: warning: …".
void say(std::string_view level, std::string_view message);

/// Inside a `catch`: says what was thrown, after `prefix`, and returns the exit status for it.
int say_failure(const std::string& prefix = {});

/// Drawn on standard error if that is a terminal, and erased when the function is gone.
OnProgress progress_bar(const std::string& label);

}  // namespace ulam::cli
