#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ulam {

/// ": did you mean 'a'?" if `word` is a slip for one of `names`, and otherwise nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> names);

}  // namespace ulam
