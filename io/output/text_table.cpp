#include "io/output/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/output/escape.hpp"

namespace ulam::io {
namespace {

std::size_t letters_in(const std::string& text) {
    return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void write_table(const std::vector<Heading>& headings, std::size_t rows,
                 const std::function<std::vector<std::string>(std::size_t)>& row, Sink& sink) {
    // One very long cell should not pad every other row.
    constexpr std::size_t widest = 60;
    std::vector<std::size_t> widths(headings.size());
    const auto measure = [&](const std::vector<std::string>& cells) {
        for (std::size_t i = 0; i < cells.size(); ++i) {
            widths[i] = std::clamp(letters_in(printable(cells[i])), widths[i], widest);
        }
    };
    const auto print = [&](const std::vector<std::string>& cells) {
        std::string line;
        for (std::size_t i = 0; i < headings.size(); ++i) {
            std::string text = i < cells.size() ? printable(cells[i]) : "";
            if (cells.empty()) text.assign(widths[i], '-');
            const std::string padding(widths[i] - std::min(widths[i], letters_in(text)), ' ');
            line += headings[i].align == Align::left ? text + padding : padding + text;
            line += "  ";
        }
        line.erase(line.find_last_not_of(' ') + 1);
        sink.write(line + '\n');
    };

    std::vector<std::string> titles;
    titles.reserve(headings.size());
    for (const Heading& heading : headings) titles.push_back(heading.title);
    measure(titles);
    for (std::size_t i = 0; i < rows; ++i) measure(row(i));
    print(titles);
    print({});
    for (std::size_t i = 0; i < rows; ++i) print(row(i));
}

std::string with_commas(double value, int decimals) {
    std::string text = fmt::format("{:.{}f}", value + 0.0, decimals);
    const std::size_t first_digit = text.front() == '-' ? 1 : 0;
    for (std::size_t at = std::min(text.find('.'), text.size()); at > first_digit + 3;) {
        text.insert(at -= 3, ",");
    }
    return text;
}

}  // namespace ulam::io
