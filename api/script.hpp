#pragma once

#include <map>

#include "models/products/script.hpp"

namespace ulam {

/// The terms of a trade that pays what `text` says: see docs/scripts.md. Copies share the parsed
/// text. Throws `FieldError` for a fault in it, or an argument that it does not declare.
Script scripted(std::string text, std::vector<std::string> underlyings, Time expiry,
                const std::map<std::string, Script::Argument>& arguments = {});

}  // namespace ulam
