#pragma once

#include <cstdlib>
#include <iostream>
#include <string_view>

namespace ulam::test {

/// Ends the executable with the status that CTest shows as skipped.
[[noreturn]] inline void skip(std::string_view reason) {
    std::cout << "Skipped: " << reason << std::endl;
    std::_Exit(77);
}

}  // namespace ulam::test
