#pragma once

#include <string>
#include <string_view>

#include "models/base/fields.hpp"

/// The formats of text, and what the ending of an output's name promises.
namespace ulam::io {

enum class Format : std::uint8_t { table, csv, json };

constexpr Words<Format, 3> words(Format /*tag*/) {
    return {{{"table", Format::table}, {"csv", Format::csv}, {"json", Format::json}}};
}

/// In small letters and without its dot. A date or a number after the last dot is no ending.
std::string ending_of(const std::string& path);

/// The format of `-o` without `--format`. Throws `InputError` for an ending that names none.
/// `choices` are the endings that the command writes.
Format format_by_ending(const std::string& path, std::string_view choices);

/// Throws `InputError` if `path` ends as a kind of file that `option` does not write. `written` is
/// the ending of the one kind that it does, or empty if `--format` chooses.
void require_true_ending(const std::string& path, std::string_view option,
                         std::string_view written);

}  // namespace ulam::io
