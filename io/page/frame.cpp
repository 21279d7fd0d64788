#include "io/page/frame.hpp"

#include <algorithm>

namespace ulam::page {
namespace {

double longest_label(const Scale& scale) {
    std::size_t longest = 1;
    for (const Tick& tick : scale.ticks()) longest = std::max(longest, tick.label.size());
    return static_cast<double>(longest);
}

Markup x_ticks(const Scale& x) {
    // A phone has room for about 28 letters, so it shows only some labels, zero among them.
    const std::vector<Tick>& ticks = x.ticks();
    const auto letters = static_cast<std::size_t>(longest_label(x) + 1) * ticks.size();
    const auto stride = static_cast<std::ptrdiff_t>(1 + letters / 29);
    auto kept = std::find_if(ticks.begin(), ticks.end(), [](auto& t) { return t.value == 0; });
    if (kept == ticks.end()) kept = ticks.begin();
    Markup marks;
    for (auto tick = ticks.begin(); tick != ticks.end(); ++tick) {
        marks.add(R"(<line class="grid" x1="{0}%" x2="{0}%" y2="100%"/>)"
                  R"(<text class="tick x {1}" x="{0}%" y="100%" dy="1.3em">{2}</text>)",
                  x.place(tick->value), (tick - kept) % stride == 0 ? "" : "spare", tick->label);
    }
    return marks;
}

Markup y_ticks(const Scale& y) {
    Markup marks;
    for (const Tick& tick : y.ticks()) {
        marks.add(R"(<line class="{0}" x2="100%" y1="{1}%" y2="{1}%"/>)"
                  R"(<text class="tick y" dx="-.5em" y="{1}%" dy=".35em">{2}</text>)",
                  tick.value == 0 ? "axis" : "grid", 100 - y.place(tick.value), tick.label);
    }
    return marks;
}

std::string axis_title(const Scale& scale) {
    const Axis& axis = scale.axis();
    return axis.kind == Axis::Kind::log ? axis.title + ", log scale" : axis.title;
}

}  // namespace

std::string_view class_of(Tone tone) {
    switch (tone) {
        case Tone::good: return "good";
        case Tone::warning: return "warning";
        case Tone::bad: return "bad";
        default: return "plain";
    }
}

Markup figure(std::string_view kind, std::string_view title, std::string_view caption,
              const Markup& content, const std::vector<std::string>& remarks) {
    Markup whole;
    whole.add(R"(<figure class="{}">)", kind);
    if (!title.empty()) whole.add("<h3>{}</h3>", title);
    whole.add("\n{}\n<figcaption>{}", content, caption);
    for (const std::string& remark : remarks) whole.add(" <em>{}</em>", remark);
    return whole.add("</figcaption></figure>\n");
}

Markup nothing_to_draw() { return Markup().add(R"(<p class="empty">Nothing to show.</p>)"); }

void remark_on_undrawn(std::size_t count, std::vector<std::string>& remarks) {
    if (count == 0) return;
    remarks.push_back(fmt::format("Not drawn: {} value{} missing or out of range.",
                                  count_text(count), count == 1 ? " that is" : "s that are"));
}

Markup plot(std::string_view title, const Scale& x, const Scale& y, const Markup& marks,
            int lines_above) {
    return Markup().add(
        R"(<div class="y-title">{}</div><div class="plot" style="padding:{}em {}ch 1.8em {}ch">)"
        R"(<svg role="img" aria-label="{}">{}{})"
        R"(<line class="axis" x2="100%" y1="100%" y2="100%"/>{}</svg></div>)"
        R"(<div class="x-title">{}</div>)",
        axis_title(y), 0.7 + 1.3 * lines_above, longest_label(x) / 2, longest_label(y) + 1.5, title,
        x_ticks(x), y_ticks(y), marks, axis_title(x));
}

}  // namespace ulam::page
