#include <algorithm>
#include <cmath>

#include "io/page/frame.hpp"

namespace ulam::page {

Markup draw(const Bars& chart) {
    std::vector<Bar> bars = chart.bars;
    std::vector<std::string> remarks;
    remark_on_undrawn(std::erase_if(bars, [](const Bar& bar) { return !can_draw(bar.value); }),
                      remarks);
    if (bars.empty()) return figure("bars", chart.title, chart.caption, nothing_to_draw(), remarks);
    for (Bar& bar : bars) bar.value = without_noise(bar.value);
    if (chart.sorted) {
        std::stable_sort(bars.begin(), bars.end(), [](const Bar& a, const Bar& b) {
            return std::abs(a.value) > std::abs(b.value);
        });
    }
    // A sum of one would hide a name and save no room.
    const std::size_t shown = bars.size() <= chart.most + 1 ? bars.size() : chart.most;
    Extent extent{0, 0};
    for (std::size_t i = 0; i < shown; ++i) extent.include(bars[i].value);
    const double largest = std::max(-extent.low, extent.high);
    const auto place = [&](double value) {
        return largest > 0 ? 100 * (value - extent.low) / (extent.high - extent.low) : 0;
    };

    Markup rows;
    std::size_t letters = 1;
    for (std::size_t i = 0; i < shown; ++i) {
        const double value = bars[i].value;
        letters = std::max(letters, bars[i].label.size());
        rows.add(
            R"(<tr><th scope="row"><div>{0}</div></th><td class="bar"><svg aria-hidden="true">)"
            R"(<rect class="{1}" x="{2}%" y="15%" width="{3}%" height="70%"/>)"
            R"(<line class="axis" x1="{4}%" x2="{4}%" y2="100%"/></svg></td>)"
            "<td>{5}</td></tr>\n",
            bars[i].label, (value < 0) != chart.losses_positive ? "loss" : "gain",
            place(std::min(value, 0.0)), std::abs(place(value) - place(0)), place(0),
            amount(value, largest));
    }
    if (shown < bars.size()) {
        remarks.push_back(fmt::format("Showing the {} {} of {}.",
                                      chart.sorted ? "largest" : "first", shown,
                                      count_text(bars.size())));
    }
    if (shown < bars.size() && chart.adds_up) {
        // It gets no bar, since the sum of thousands would dwarf the others.
        double rest = 0;
        for (std::size_t i = shown; i < bars.size(); ++i) rest += bars[i].value;
        rows.add(R"(<tr class="rest"><th scope="row" colspan="2">The other {}, together</th>)"
                 "<td>{}</td></tr>",
                 count_text(bars.size() - shown), amount(rest, largest));
    }
    return figure("bars", chart.title, chart.caption,
                  Markup().add(R"(<table style="--letters:{};--rows:{}">{}</table>)", letters,
                               std::min(bars.size(), shown + 1), rows),
                  remarks);
}

}  // namespace ulam::page
