#pragma once

#include <string>
#include <string_view>

#include "io/output/report.hpp"

/// What the ending of an output's name promises. Capitals count as small letters.
namespace ulam::cli {

/// The format of `-o` without `--format`. Throws `InputError` for an ending that names none.
io::Format format_by_ending(const std::string& path);

/// Throws `InputError` if `path` ends as a kind of file that `option` does not write. `written` is
/// the ending of the one kind that it does, or empty if `--format` chooses.
void require_true_ending(const std::string& path, std::string_view option,
                         std::string_view written);

}  // namespace ulam::cli
