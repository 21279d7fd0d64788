#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "io/page/frame.hpp"

namespace ulam::page {
namespace {

constexpr std::size_t most_heat_rows = 100;
constexpr std::size_t most_heat_columns = 50;

/// From orange at −1 through white to blue at 1: all kinds of colour vision tell those apart, and
/// both are light enough for black text.
std::string heat_colour(double share) {
    const std::array<double, 3> full =
        share < 0 ? std::array{236.0, 122.0, 40.0} : std::array{72.0, 152.0, 216.0};
    const double strength = std::min(std::abs(share), 1.0);
    std::string colour = "#";
    for (const double part : full)
        colour += fmt::format("{:02x}", std::lround(255 + strength * (part - 255)));
    return colour;
}

Markup heat_legend(double scale) {
    Markup steps;
    for (int step = -4; step <= 4; ++step)
        steps.add(R"(<i style="background:{}"></i>)", heat_colour(step / 4.0));
    return Markup().add(R"(<div class="ramp">{} <span>{}</span> {}</div>)", amount(-scale), steps,
                        amount(scale));
}

}  // namespace

Markup draw(const HeatMap& chart) {
    if (chart.values.size() != chart.rows.size() * chart.columns.size())
        throw std::invalid_argument("a heat map needs a value for each row and column");
    if (chart.values.empty())
        return figure("heat", chart.title, chart.caption, nothing_to_draw(), {});
    double scale = 0;
    for (const double value : chart.values) {
        if (can_draw(value)) scale = std::max(scale, std::abs(value));
    }
    if (chart.full_scale > 0 && can_draw(chart.full_scale)) scale = chart.full_scale;
    if (scale < noise) scale = 0;

    const std::size_t rows = std::min(chart.rows.size(), most_heat_rows);
    const std::size_t columns = std::min(chart.columns.size(), most_heat_columns);
    std::vector<std::string> remarks;
    if (rows * columns < chart.values.size()) {
        remarks.push_back(fmt::format("Showing the first {} of {} rows and {} of {} columns.", rows,
                                      count_text(chart.rows.size()), columns,
                                      count_text(chart.columns.size())));
    }
    Markup map;
    map.add(
        R"(<div class="scroll"><table style="--letters:{};--rows:{}"><thead><tr>)"
        R"(<th class="title" rowspan="2">{}</th><th class="title" colspan="{}">{}</th></tr><tr>)",
        (amount(-scale).size() + 2) * (columns + 1), rows + 2, chart.row_title, columns,
        chart.column_title);
    for (std::size_t j = 0; j < columns; ++j)
        map.add(R"(<th scope="col">{}</th>)", chart.columns[j]);
    map.add("</tr></thead>\n");
    for (std::size_t i = 0; i < rows; ++i) {
        map.add(R"(<tr><th scope="row">{}</th>)", chart.rows[i]);
        for (std::size_t j = 0; j < columns; ++j) {
            const std::size_t place = i * chart.columns.size() + j;
            const double value = chart.values[place];
            map.add(R"(<td class="{}" style="background:{}">{}</td>)",
                    place == chart.marked ? "marked" : "",
                    can_draw(value) ? heat_colour(scale > 0 ? value / scale : 0) : "#ddd",
                    amount(value, scale));
        }
        map.add("</tr>\n");
    }
    map.add("</table></div>");
    if (scale > 0) map += heat_legend(scale);
    return figure("heat", chart.title, chart.caption, map, remarks);
}

}  // namespace ulam::page
