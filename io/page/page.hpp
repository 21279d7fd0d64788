#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/output/text_table.hpp"
#include "io/page/charts.hpp"
#include "io/page/markup.hpp"

/// One HTML file that needs no script and no network. Every string given to it is shown as text.
namespace ulam::page {

struct KeyFigure {
    std::string label;
    std::string value;
    /// Small print, such as the error and the unit.
    std::string detail = {};
    Tone tone = Tone::plain;
};

/// Takes what `io::write_table` does. Rows beyond `most_rows` are left out, and the page says so.
struct HtmlTable {
    std::string title = {};
    std::string caption = {};
    std::vector<io::Heading> headings;
    std::size_t rows = 0;
    /// An empty row is a rule, and a short one ends in blanks.
    std::function<std::vector<std::string>(std::size_t)> row;
    std::function<Tone(std::size_t)> tone = nullptr;
    /// Shown however many rows are left out.
    std::vector<std::string> total = {};
    std::size_t most_rows = 200;
    /// Which rows come first, to complete "Showing the … 200 of 5,000 rows".
    std::string order = "first";
};

/// Its first screen has the date, the finding, any caveats, and one chart beside the key figures.
/// The other parts follow in the order in which they are added. Each is drawn at once, so nothing
/// given to a page has to outlive the call.
class Page {
public:
    /// `subject` is what the results are of, such as a book's file.
    Page(std::string title, std::string subject, std::optional<std::chrono::sys_days> date = {});

    /// The result in one sentence, with its number.
    void finding(std::string sentence, Tone tone = Tone::plain);
    /// What the finding must not be read without.
    void caveat(std::string_view text, Tone tone = Tone::warning);
    /// At most four fit beside the chart, and the rest go below it.
    void key_figures(std::span<const KeyFigure> all);
    /// The first chart given is that of the first screen. Later ones are added below, under
    /// `section` if there is one.
    template <class Chart>
    void lead_with(const Chart& chart, std::string_view section = {}) {
        lead_or_add(draw(chart), section);
    }
    /// A line of small print on how the results were made, such as the command.
    void record(std::string_view line);

    void heading(std::string_view text);
    void paragraph(std::string_view text);
    /// In a box, for what a reader must not miss.
    void note(std::string_view text, Tone tone = Tone::warning);
    /// Under its own heading, the first `most` and a count of the rest. No items, no heading.
    void list(std::string_view title, const std::vector<std::string>& items,
              Tone tone = Tone::plain, std::size_t most = 50);
    void figures(std::span<const KeyFigure> all);

    void add(const HtmlTable& table);
    template <class Chart>
    void add(const Chart& chart) {
        body_ += draw(chart);
    }

    [[nodiscard]] std::string html() const;

private:
    void lead_or_add(const Markup& chart, std::string_view section);

    std::string title_;
    std::string subject_;
    std::optional<std::chrono::sys_days> date_;
    std::string finding_;
    Tone tone_ = Tone::plain;
    std::size_t caveat_count_ = 0;
    /// The last heading.
    std::string section_;
    Markup caveats_;
    Markup key_figures_;
    Markup lead_;
    Markup body_;
    Markup record_;
};

}  // namespace ulam::page
