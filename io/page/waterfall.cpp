#include <algorithm>
#include <cmath>

#include "io/page/frame.hpp"

namespace ulam::page {

Markup draw(const Waterfall& chart) {
    // The level before the first step, and after each.
    std::vector<double> levels = {without_noise(chart.start.value)};
    const double end = without_noise(chart.end.value);
    double largest_step = 0;
    for (const Bar& step : chart.steps) {
        levels.push_back(levels.back() + without_noise(step.value));
        largest_step = std::max(largest_step, std::abs(step.value));
    }
    std::vector<std::string> remarks;
    if (!can_draw(end) ||
        !std::ranges::all_of(levels, [](double level) { return can_draw(level); })) {
        remark_on_undrawn(chart.steps.size() + 2, remarks);
        return figure("waterfall", chart.title, chart.caption, nothing_to_draw(), remarks);
    }

    // A day's steps are tiny beside a book's value, so the scale is theirs, with a stub for the
    // ends.
    Extent extent{end, end};
    for (const double level : levels) extent.include(level);
    const double size = std::max({-extent.low, extent.high, noise});
    if (largest_step < std::max(noise, 1e-12 * size)) largest_step = 0;
    const double stub = largest_step > 0 ? (extent.high - extent.low) / 3 : size;
    const bool is_cut = extent.low > stub || extent.high < -stub;
    extent.include(std::clamp(0.0, extent.low - stub, extent.high + stub));
    if (is_cut)
        remarks.emplace_back("The first and last bars are cut short, so that the steps show.");
    const auto place = [&](double value) {
        return 100 * (std::clamp(value, extent.low, extent.high) - extent.low) /
               std::max(extent.high - extent.low, noise);
    };

    Markup columns;
    const auto add = [&](const std::string& label, std::string_view look, double from, double to,
                         const std::string& text) {
        columns.add(R"(<li class="{}" style="--low:{}%;--high:{}%;--after:{}%">)"
                    "<span>{}</span><div><i></i><b>{}</b></div></li>\n",
                    look, place(std::min(from, to)), place(std::max(from, to)), place(to), label,
                    text);
    };
    const double scale = largest_step > 0 ? largest_step : size;
    const std::string_view end_look = !is_cut          ? "end"
                                      : extent.low > 0 ? "end cut-below"
                                                       : "end cut-above";
    add(chart.start.label, end_look, 0, levels[0], amount(levels[0], scale));
    for (std::size_t i = 0; i < chart.steps.size(); ++i) {
        const Bar& step = chart.steps[i];
        const std::string text = amount(step.value, scale);
        add(step.label, step.value < 0 ? "loss" : "gain", levels[i], levels[i + 1],
            step.value > 0 && text != "0" ? '+' + text : text);
    }
    add(chart.end.label, end_look, 0, end, amount(end, scale));
    return figure("waterfall", chart.title, chart.caption,
                  Markup().add(R"(<ol style="--columns:{}">{}</ol>)", levels.size() + 1, columns),
                  remarks);
}

}  // namespace ulam::page
