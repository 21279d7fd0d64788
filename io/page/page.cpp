#include "io/page/page.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "io/page/frame.hpp"
#include "io/page/style.hpp"

namespace ulam::page {
namespace {

constexpr std::size_t longest_unwrapped = 32;

Markup table_cells(const std::vector<io::Heading>& headings,
                   const std::vector<std::string>& cells) {
    Markup row;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (headings[i].align == io::Align::right) {
            row.add("<td>{}</td>", cells[i]);
        } else {
            row.add(R"(<td class="{}">{}</td>)",
                    cells[i].size() > longest_unwrapped ? "text long" : "text", cells[i]);
        }
    }
    return row;
}

/// Each "± error" is in lighter type, and stays beside its value.
Markup with_light_errors(std::string_view text) {
    constexpr std::string_view sign = " ± ";
    Markup whole;
    for (std::size_t at = text.find(sign); at != std::string_view::npos; at = text.find(sign)) {
        const std::size_t end =
            text.find_last_not_of(".,",
                                  text.find_first_not_of("0123456789.,", at + sign.size()) - 1) +
            1;
        whole.add("{}<small>&nbsp;{}</small>", text.substr(0, at),
                  text.substr(at + 1, end - at - 1));
        text.remove_prefix(end);
    }
    return whole.add("{}", text);
}

Markup figure_boxes(std::span<const KeyFigure> all) {
    if (all.empty()) return {};
    Markup boxes;
    for (const KeyFigure& one : all) {
        boxes.add("<div class=\"{}\"><dt>{}</dt><dd><b>{}</b>{}</dd></div>\n", class_of(one.tone),
                  one.label, with_light_errors(one.value), one.detail);
    }
    return Markup().add("<dl class=\"figures\">{}</dl>\n", boxes);
}

/// As "4 January 2027".
std::string date_in_words(std::chrono::year_month_day date) {
    constexpr std::array months = {"January",   "February", "March",    "April",
                                   "May",       "June",     "July",     "August",
                                   "September", "October",  "November", "December"};
    return fmt::format("{} {} {}", static_cast<unsigned>(date.day()),
                       months.at(static_cast<unsigned>(date.month()) - 1),
                       static_cast<int>(date.year()));
}

}  // namespace

Page::Page(std::string title, std::string subject, std::optional<std::chrono::sys_days> date)
    : title_(std::move(title)), subject_(std::move(subject)), date_(date) {}

void Page::finding(std::string sentence, Tone tone) {
    finding_ = std::move(sentence);
    tone_ = tone;
}

void Page::caveat(std::string_view text, Tone tone) {
    // More would push the chart off the screen.
    constexpr std::size_t most = 3;
    if (++caveat_count_ > most) {
        note(text, tone);
        if (caveat_count_ > most + 1) return;
        text = "More such notes follow the chart.";
    }
    caveats_.add("<p class=\"note {}\">{}</p>\n", class_of(tone), text);
}

void Page::key_figures(std::span<const KeyFigure> all) {
    const std::size_t beside = std::min<std::size_t>(all.size(), 4);
    key_figures_ = figure_boxes(all.first(beside));
    figures(all.subspan(beside));
}

void Page::record(std::string_view line) { record_.add("<code>{}</code>\n", line); }

void Page::lead_or_add(const Markup& chart, std::string_view section) {
    if (lead_.html().empty()) {
        lead_ = chart;
        return;
    }
    if (!section.empty() && section != section_) heading(section);
    body_ += chart;
}

void Page::heading(std::string_view text) {
    section_ = text;
    body_.add("<h2>{}</h2>\n", text);
}

void Page::paragraph(std::string_view text) { body_.add("<p>{}</p>\n", text); }

void Page::note(std::string_view text, Tone tone) {
    body_.add("<p class=\"note {}\">{}</p>\n", class_of(tone), text);
}

void Page::list(std::string_view title, const std::vector<std::string>& items, Tone tone,
                std::size_t most) {
    if (items.empty()) return;
    heading(title);
    body_.add(R"(<ul class="list {}">)", class_of(tone));
    for (std::size_t i = 0; i < std::min(items.size(), most); ++i)
        body_.add("<li>{}</li>\n", items[i]);
    if (items.size() > most)
        body_.add("<li><em>{} more are left out.</em></li>", count_text(items.size() - most));
    body_.add("</ul>\n");
}

void Page::figures(std::span<const KeyFigure> all) { body_ += figure_boxes(all); }

void Page::add(const HtmlTable& table) {
    Markup content;
    // The letters across each column, by which the style sheet sizes the type. Headings wrap.
    std::vector<std::size_t> widths;
    const auto tidy = [&](std::vector<std::string> cells) {
        cells.resize(table.headings.size());
        for (std::size_t i = 0; i < cells.size(); ++i) {
            if (table.headings[i].align == io::Align::right) cells[i] = plain_figures(cells[i]);
            widths[i] = std::max(widths[i], std::min(cells[i].size(), longest_unwrapped));
        }
        return table_cells(table.headings, cells);
    };
    content.add("<thead><tr>");
    for (const io::Heading& column : table.headings) {
        widths.push_back(std::min<std::size_t>(column.title.size(), 10));
        content.add(R"(<th scope="col" class="{}">{}</th>)",
                    column.align == io::Align::left ? "text" : "number", column.title);
    }
    content.add("</tr></thead>\n");
    const std::size_t shown = std::min(table.rows, table.most_rows);
    bool after_rule = false;
    for (std::size_t i = 0; i < shown; ++i) {
        const std::vector<std::string> cells = table.row(i);
        if (!cells.empty()) {
            content.add("<tr class=\"{}{}\">{}</tr>\n",
                        class_of(table.tone ? table.tone(i) : Tone::plain),
                        after_rule ? " ruled" : "", tidy(cells));
        }
        after_rule = cells.empty();
    }
    if (!table.total.empty()) content.add(R"(<tr class="total ruled">{}</tr>)", tidy(table.total));
    const std::size_t letters = std::accumulate(widths.begin(), widths.end(), 2 * widths.size());
    content = Markup().add(R"(<div class="scroll"><table style="--letters:{}">{}</table></div>)",
                           letters, content);

    std::vector<std::string> remarks;
    if (shown < table.rows) {
        remarks.push_back(fmt::format("Showing the {} {} of {} rows; CSV and JSON output have all.",
                                      table.order, count_text(shown), count_text(table.rows)));
    }
    body_ += figure(letters <= 64 ? "table narrow" : "table", table.title, table.caption,
                    table.rows == 0 && table.total.empty() ? nothing_to_draw() : content, remarks);
}

std::string Page::html() const {
    Markup top;
    top.add(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}: {}</title>
)",
            title_, subject_);
    Markup date;
    if (date_) date.add("<time>{}</time>", date_in_words(*date_));
    Markup rest;
    rest.add(R"(</head><body><section class="first{}">
<header><p>{} <b>{}</b> <span>{}</span> <small>{}</small></p><h1 class="{}">{}</h1></header>
{}<div class="lead">{}{}</div></section>
<main>
{}</main>
<footer>{}</footer></body></html>
)",
             lead_.html().empty() ? "" : " charted", date, title_, subject_,
             finding_.find("±") == std::string::npos ? "" : "± is one standard error",
             class_of(tone_), with_light_errors(finding_.empty() ? title_ : finding_), caveats_,
             lead_, key_figures_, body_,
             record_.html().empty() ? Markup().add("Made by Ulam {}", ULAM_VERSION) : record_);
    return top.html() + "<style>" + style_sheet + "</style>" + rest.html();
}

}  // namespace ulam::page
