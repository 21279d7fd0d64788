#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/page/markup.hpp"
#include "io/page/numbers.hpp"
#include "io/page/words.hpp"

/// What is not a finite number is not drawn, and the chart says so. Lists that belong together
/// must be equally long, or `draw` throws `std::invalid_argument`.
namespace ulam::page {

enum class Tone : std::uint8_t { plain, good, warning, bad };

struct Axis {
    enum class Kind : std::uint8_t {
        linear,
        log,
        percent,  ///< 0.2 is shown as 20%
        date,     ///< values are `day_number`s
        count,    ///< ticks are whole numbers
    };
    /// With the unit, as in "Exposure (USD)".
    std::string title = {};
    Kind kind = Kind::linear;
    bool includes_zero = false;
};

inline double day_number(std::chrono::sys_days date) {
    return static_cast<double>(date.time_since_epoch().count());
}

/// A labelled line across a chart.
struct Level {
    std::string label;
    double value = 0;
};

struct Histogram {
    std::string title;
    std::string caption = {};
    /// With the unit, as in "Profit and loss (USD)".
    std::string axis = {};
    /// Any number of them. Far outliers of a large sample are counted, not drawn.
    std::span<const double> values;
    /// On the values' own axis: a VaR of 100 is at −100 among profits.
    std::vector<Level> levels = {};
    /// Values up to this one get the colour of losses.
    std::optional<double> tail = {};
    std::string counted = "Scenarios";
};

struct Bar {
    std::string label;
    double value = 0;
};

/// Horizontal, to either side of zero.
struct Bars {
    std::string title;
    /// Give the unit here or in the title.
    std::string caption = {};
    std::vector<Bar> bars;
    /// By size, the largest first. Otherwise in the order given.
    bool sorted = true;
    /// If so, those beyond `most` are shown as one sum.
    bool adds_up = true;
    std::size_t most = 12;
    /// As in contributions to VaR: the colour of losses then goes to the right.
    bool losses_positive = false;
};

/// From one total to another, by steps that each start where the last one ended.
struct Waterfall {
    std::string title;
    /// Give the unit here or in the title.
    std::string caption = {};
    Bar start;
    std::vector<Bar> steps;
    Bar end;
};

/// Gains in blue and losses in orange, with each value in its cell.
struct HeatMap {
    std::string title;
    /// Give the unit here or in the title.
    std::string caption = {};
    std::string row_title = {};
    std::vector<std::string> rows;
    std::string column_title = {};
    std::vector<std::string> columns;
    /// Row by row.
    std::vector<double> values;
    /// The size that gets the full colour, for maps that are to be compared. 0: the largest here.
    double full_scale = 0;
    /// The place in `values` of one that gets an outline, such as the worst.
    std::optional<std::size_t> marked = {};
};

struct Series {
    enum class Style : std::uint8_t { line, dashed, points, line_and_points };
    /// For the legend.
    std::string name = {};
    /// Rising, unless only points are drawn.
    std::vector<double> x;
    std::vector<double> y;
    /// Half the height of a band around each `y`, or of a point's error bar. May be empty.
    std::vector<double> error = {};
    Style style = Style::line;
    /// `plain` takes the next colour in turn.
    Tone tone = Tone::plain;
    /// Shown when the pointer rests on a point. May be empty.
    std::vector<std::string> labels = {};
    /// It has the colour of the series before it, as quotes have that of their fit.
    bool shares_colour = false;
};

/// Lines and points. A long series is thinned in a way that keeps its outline.
struct LineChart {
    std::string title;
    std::string caption = {};
    Axis x;
    Axis y;
    std::vector<Series> series;
    /// Horizontal.
    std::vector<Level> levels = {};
};

struct Picture {
    std::string title;
    std::string caption = {};
    int width = 0;
    /// Red, green and blue of each pixel, row by row from the top.
    std::vector<std::uint8_t> colours;
};

Markup draw(const Picture& picture);
Markup draw(const Histogram& chart);
Markup draw(const Bars& chart);
Markup draw(const Waterfall& chart);
Markup draw(const HeatMap& chart);
Markup draw(const LineChart& chart);

}  // namespace ulam::page
