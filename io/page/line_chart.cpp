#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "io/page/frame.hpp"

namespace ulam::page {
namespace {

constexpr std::size_t most_dots = 3000;
constexpr int series_colours = 7;

/// A value's place, in percent from the left and from the top.
struct Dot {
    std::size_t index;
    double x;
    double y;
    double top;
    double bottom;
    /// The value before it could not be drawn.
    bool starts_line;
};

bool has_place(const LineChart& chart, const Series& series, std::size_t i) {
    return can_draw(series.x[i], chart.x.kind) && can_draw(series.y[i], chart.y.kind);
}

double error_at(const Series& series, std::size_t i) {
    return !series.error.empty() && can_draw(series.error[i]) ? std::abs(series.error[i]) : 0;
}

bool has_line(const Series& series) { return series.style != Series::Style::points; }

bool has_points(const Series& series) {
    return series.style == Series::Style::points || series.style == Series::Style::line_and_points;
}

std::vector<Dot> dots_of(const LineChart& chart, const Series& series, const Scale& x,
                         const Scale& y) {
    std::vector<Dot> dots;
    for (std::size_t i = 0; i < series.x.size(); ++i) {
        if (!has_place(chart, series, i)) continue;
        const auto down = [&](double offset) { return 100 - y.place(series.y[i] + offset); };
        dots.push_back({i, x.place(series.x[i]), down(0), down(error_at(series, i)),
                        down(-error_at(series, i)), dots.empty() || dots.back().index + 1 != i});
    }
    return dots;
}

/// Of each run of values, the highest and the lowest, so that no spike is lost.
std::vector<Dot> thinned_line(const std::vector<Dot>& dots) {
    const std::size_t run = dots.size() / (most_dots / 2) + 1;
    std::vector<Dot> kept;
    for (std::size_t start = 0; start < dots.size(); start += run) {
        const std::span part(&dots[start], std::min(run, dots.size() - start));
        const auto [top, bottom] = std::minmax_element(
            part.begin(), part.end(), [](const Dot& a, const Dot& b) { return a.y < b.y; });
        kept.push_back(*std::min(top, bottom));
        kept.back().starts_line =
            std::any_of(part.begin(), part.end(), [](const Dot& dot) { return dot.starts_line; });
        if (top != bottom) kept.push_back(*std::max(top, bottom));
    }
    return kept;
}

/// One for each cell of a grid, so that only points that others nearly cover are lost.
std::vector<Dot> thinned_points(std::vector<Dot> dots) {
    for (int cells = 512; dots.size() > most_dots; cells = cells * 3 / 4) {
        std::set<std::pair<long, long>> taken;
        std::vector<Dot> kept;
        for (const Dot& dot : dots) {
            if (taken.emplace(std::lround(dot.x * cells / 100), std::lround(dot.y * cells / 200))
                    .second)
                kept.push_back(dot);
        }
        dots = std::move(kept);
    }
    return dots;
}

/// Paths take no percentages, so these are drawn in a square that is stretched over the plot.
Markup draw_line(const std::vector<Dot>& dots, bool has_band) {
    Markup line;
    Markup band;
    for (std::size_t start = 0, end = 0; start < dots.size(); start = end) {
        for (end = start + 1; end < dots.size() && !dots[end].starts_line;) ++end;
        for (std::size_t i = start; i < end; ++i) {
            line.add("{}{} {}", i == start ? "M" : "L", dots[i].x, dots[i].y);
            band.add("{}{} {}", i == start ? "M" : "L", dots[i].x, dots[i].top);
        }
        for (std::size_t i = end; i-- > start;) band.add("L{} {}", dots[i].x, dots[i].bottom);
    }
    Markup marks;
    marks.add(R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none">)");
    if (has_band) marks.add(R"(<path class="band" d="{}"/>)", band);
    return marks.add(R"(<path class="line" d="{}"/></svg>)", line);
}

Markup draw_series(const Series& series, const std::vector<Dot>& dots) {
    Markup marks;
    if (has_line(series)) marks = draw_line(dots, !series.error.empty());
    for (std::size_t i = 0; i < dots.size(); ++i) {
        const Dot& dot = dots[i];
        const bool stands_alone =
            !has_line(series) ||
            (dot.starts_line && (i + 1 == dots.size() || dots[i + 1].starts_line));
        if (!has_points(series) && !stands_alone) continue;
        if (stands_alone && dot.top != dot.bottom) {
            marks.add(R"(<line class="error" x1="{0}%" x2="{0}%" y1="{1}%" y2="{2}%"/>)", dot.x,
                      dot.top, dot.bottom);
        }
        const bool is_crowded =
            (dots.size() > 100 || series.shares_colour) && series.tone != Tone::bad;
        marks.add(R"(<circle cx="{}%" cy="{}%" r="{}em">)", dot.x, dot.y, is_crowded ? 0.18 : 0.3);
        if (!series.labels.empty()) marks.add("<title>{}</title>", series.labels[dot.index]);
        marks.add("</circle>");
    }
    return marks;
}

Markup legend_entry(const Series& series, const std::string& look) {
    Markup sample;
    if (has_line(series)) {
        if (!series.error.empty()) sample.add(R"(<rect class="band" width="100%" height="100%"/>)");
        sample.add(R"(<line class="line" x2="100%" y1="50%" y2="50%"/>)");
    }
    if (has_points(series)) sample.add(R"(<circle cx="50%" cy="50%" r=".3em"/>)");
    return Markup().add(R"(<li><svg class="{}" aria-hidden="true">{}</svg>{}</li>)", look, sample,
                        series.name);
}

void check_lengths(const Series& series) {
    const std::size_t count = series.x.size();
    if (series.y.size() != count || (!series.error.empty() && series.error.size() != count) ||
        (!series.labels.empty() && series.labels.size() != count))
        throw std::invalid_argument("the lists of a series differ in length");
}

}  // namespace

Markup draw(const LineChart& chart) {
    Extent across;
    Extent up;
    std::vector<Level> levels = chart.levels;
    std::size_t undrawn =
        std::erase_if(levels, [&](auto& level) { return !can_draw(level.value, chart.y.kind); });
    for (const Level& level : levels) up.include(level.value);
    for (const Series& series : chart.series) {
        check_lengths(series);
        for (std::size_t i = 0; i < series.x.size(); ++i) {
            undrawn += !has_place(chart, series, i);
            if (!has_place(chart, series, i)) continue;
            across.include(series.x[i]);
            for (const double side : {-1, 0, 1}) {
                const double value = series.y[i] + side * error_at(series, i);
                if (can_draw(value, chart.y.kind)) up.include(value);
            }
        }
    }
    std::vector<std::string> remarks;
    remark_on_undrawn(undrawn, remarks);
    if (across.empty())
        return figure("lines", chart.title, chart.caption, nothing_to_draw(), remarks);

    const Scale x(chart.x, across);
    const Scale y(chart.y, up);
    Markup marks;
    Markup legend;
    int turn = 0;
    for (const Series& series : chart.series) {
        if (series.shares_colour && turn > 0) --turn;
        std::string look = series.tone == Tone::plain ? fmt::format("s{}", turn++ % series_colours)
                                                      : std::string(class_of(series.tone));
        if (series.style == Series::Style::dashed) look += " dashed";
        std::vector<Dot> dots = dots_of(chart, series, x, y);
        if (const std::size_t all = dots.size(); all > most_dots) {
            dots = has_line(series) ? thinned_line(dots) : thinned_points(std::move(dots));
            remarks.push_back(fmt::format("{}{}{} of {} points are drawn, which keep the outline.",
                                          series.name, series.name.empty() ? "" : ": ",
                                          count_text(dots.size()), count_text(all)));
        }
        marks.add("\n<g class=\"series {}\">{}</g>", look, draw_series(series, dots));
        if (!series.name.empty()) legend += legend_entry(series, look);
    }
    for (const Level& level : levels) {
        marks.add(
            R"(<line class="level" x2="100%" y1="{0}%" y2="{0}%"/>)"
            R"(<text class="label" x="100%" y="{0}%" dy="-.4em" text-anchor="end">{1}</text>)",
            100 - y.place(level.value), level.label);
    }
    return figure(
        "lines", chart.title, chart.caption,
        Markup().add(R"({}<ul class="legend">{}</ul>)", plot(chart.title, x, y, marks), legend),
        remarks);
}

}  // namespace ulam::page
