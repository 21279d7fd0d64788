#pragma once

#include <functional>
#include <string>

namespace ulam::live {

/// Sends one line of JSON to the page.
using Reply = std::function<void(const std::string&)>;

/// The work of one request. Each call does one round of it, and returns whether more remain. A
/// round that throws `Cancelled` may be called again, so it moves on only once it has replied.
using Job = std::function<bool(const Reply&)>;

}  // namespace ulam::live
