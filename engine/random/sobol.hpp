#pragma once

#include <cstdint>
#include <span>

namespace ulam {

/// The table of each dimension in turn, as `sobol_table_words` describes, from Joe and Kuo's
/// direction numbers.
std::span<const std::uint32_t> sobol_tables();

}  // namespace ulam
