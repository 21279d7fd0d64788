#pragma once

#include <string>
#include <string_view>

/// Users' text, made to stay text wherever it is written. It must be valid UTF-8.
namespace ulam::io {

std::string json_string(std::string_view text);

/// `printable`, and quoted where needed. What a spreadsheet would run as a formula gets a leading
/// apostrophe.
std::string csv_cell(std::string_view text);
/// The same for free text that is carried from a book, which keeps its tabs and lines.
std::string csv_note(std::string_view text);

/// With control characters spelt out, so that it cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace ulam::io
