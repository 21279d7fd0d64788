#include <algorithm>
#include <cmath>

#include "io/page/frame.hpp"

namespace ulam::page {
namespace {

/// All of a small sample. Of a large one, as far beyond its middle 99.8% as a tail stays legible.
Extent shown_range(std::vector<double>& values) {
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    const Extent all{*least, *most};
    if (values.size() <= 5000) return all;
    const auto ranked = [&](std::size_t rank) {
        std::nth_element(values.begin(), values.begin() + rank, values.end());
        return values[rank];
    };
    const double low = ranked(values.size() / 1000);
    const double high = ranked(values.size() - 1 - values.size() / 1000);
    if (low == high) return all;
    return {std::max(all.low, low - (high - low) / 4), std::min(all.high, high + (high - low) / 4)};
}

struct Bins {
    double start;
    double width;
    std::vector<double> all = {};
    std::vector<double> in_tail = {};
    std::size_t below = 0;
    std::size_t above = 0;

    [[nodiscard]] double edge(std::size_t bin) const { return start + width * bin; }
};

Bins count_into_bins(const std::vector<double>& values, Extent range, std::optional<double> tail) {
    const double size = std::max(std::abs(range.low), std::abs(range.high));
    const double wanted = std::clamp(3 * std::sqrt(static_cast<double>(values.size())), 5.0, 120.0);
    const double span = range.high - range.low;
    const bool is_level = span <= std::max(1e-9 * size, 1e-280);
    const double width = round_step(!is_level ? span / wanted : size > 1e-270 ? size / 100 : 1);
    Bins bins{is_level ? range.low - width / 2 : std::floor(range.low / width) * width, width};
    bins.all.resize(static_cast<std::size_t>((range.high - bins.start) / width) + 1);
    bins.in_tail = bins.all;
    for (const double value : values) {
        bins.below += value < range.low;
        bins.above += value > range.high;
        if (value < range.low || value > range.high) continue;
        const auto bin = static_cast<std::size_t>(std::max((value - bins.start) / width, 0.0));
        ++bins.all[bin];
        bins.in_tail[bin] += tail && value <= *tail;
    }
    return bins;
}

Markup draw_bins(const Bins& bins, const Scale& x, const Scale& y) {
    Markup marks;
    for (std::size_t bin = 0; bin < bins.all.size(); ++bin) {
        const double left = x.place(bins.edge(bin));
        for (const auto& [count, side] :
             {std::pair{bins.all[bin], "gain"}, {bins.in_tail[bin], "loss"}}) {
            if (count == 0) continue;
            // One scenario in a million must still show.
            const double height = std::max(y.place(count), 0.6);
            marks.add(R"(<rect class="bin {}" x="{}%" y="{}%" width="{}%" height="{}%">)"
                      "<title>{} from {} to {}</title></rect>",
                      side, left, 100 - height, x.place(bins.edge(bin + 1)) - left, height,
                      count_text(static_cast<std::size_t>(bins.all[bin])),
                      amount(bins.edge(bin), 1000 * bins.width),
                      amount(bins.edge(bin + 1), 1000 * bins.width));
        }
    }
    return marks;
}

/// Each label has a line of its own above the plot and points inwards, the outermost on top, so
/// that no line crosses a label.
Markup draw_levels(std::vector<Level> levels, const Scale& x) {
    const auto off_centre = [&](const Level& level) { return std::abs(x.place(level.value) - 50); };
    std::stable_sort(levels.begin(), levels.end(),
                     [&](const Level& a, const Level& b) { return off_centre(a) < off_centre(b); });
    Markup marks;
    double top = 0;
    for (const Level& level : levels) {
        const double place = x.place(level.value);
        top -= 1.3;
        marks.add(R"(<line class="level" x1="{0}%" x2="{0}%" y1="{1}em" y2="100%"/>)"
                  R"(<text class="label" x="{0}%" y="{1}em" dx="{2}em" dy=".8em" )"
                  R"(text-anchor="{3}">{4}</text>)",
                  place, top, place <= 50 ? 0.4 : -0.4, place <= 50 ? "start" : "end", level.label);
    }
    return marks;
}

}  // namespace

Markup draw(const Histogram& chart) {
    std::vector<double> values(chart.values.begin(), chart.values.end());
    std::vector<Level> levels = chart.levels;
    std::vector<std::string> remarks;
    remark_on_undrawn(std::erase_if(values, [](double value) { return !can_draw(value); }) +
                          std::erase_if(levels, [](auto& level) { return !can_draw(level.value); }),
                      remarks);
    if (values.empty())
        return figure("histogram", chart.title, chart.caption, nothing_to_draw(), remarks);

    std::ranges::transform(values, values.begin(), without_noise);
    for (Level& level : levels) level.value = without_noise(level.value);
    Extent range = shown_range(values);
    for (const Level& level : levels) range.include(level.value);
    const Bins bins = count_into_bins(values, range, chart.tail);
    if (bins.below + bins.above > 0) {
        const auto [least, most] = std::minmax_element(values.begin(), values.end());
        remarks.push_back(fmt::format(
            "Beyond the chart: {} to the left and {} to the right; all lie from {} to {}.",
            count_text(bins.below), count_text(bins.above), amount(*least), amount(*most)));
    }
    const Scale x({chart.axis}, {bins.start, bins.edge(bins.all.size())});
    const Scale y({chart.counted, Axis::Kind::count},
                  {0, *std::max_element(bins.all.begin(), bins.all.end())});
    Markup marks = draw_bins(bins, x, y);
    marks += draw_levels(levels, x);
    return figure("histogram", chart.title, chart.caption,
                  plot(chart.title, x, y, marks, static_cast<int>(levels.size())), remarks);
}

}  // namespace ulam::page
