#pragma once

#include "models/products.hpp"

namespace ulam::test {

inline constexpr auto call = OptionType::call;
inline constexpr auto put = OptionType::put;

}  // namespace ulam::test
