#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "io/output/sink.hpp"

namespace ulam::io {

enum class Align : std::uint8_t { left, right };

struct Heading {
    std::string title;
    Align align = Align::right;
};

/// Aligned columns for a terminal. Each row is asked for twice, so that none is kept. An empty
/// row is a rule, and a short one ends in blanks.
void write_table(const std::vector<Heading>& headings, std::size_t rows,
                 const std::function<std::vector<std::string>(std::size_t)>& row, Sink& sink);

/// 1234567.8 with one decimal is "1,234,567.8".
std::string with_commas(double value, int decimals = 0);

}  // namespace ulam::io
