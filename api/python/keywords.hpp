#pragma once

#include <algorithm>
#include <string>

namespace ulam::python {

/// An option's keyword. `from` is a word of Python's own, so it and `to` have others.
inline std::string keyword_of(std::string option) {
    std::ranges::replace(option, '-', '_');
    return option == "from" ? "start" : option == "to" ? "end" : option;
}

}  // namespace ulam::python
