#include <fmt/format.h>

#include "api/commands/valuation.hpp"

namespace ulam::commands {
namespace {

using page::amount;
using page::Axis;
using page::Bars;
using page::LineChart;
using page::Page;
using page::Series;
using page::Tone;
using page::with_unit;

void draw_convergence(const Priced& priced, std::span<const Stage> stages, Page& page) {
    page.heading("Convergence");
    using Style = Series::Style;
    const Stage& last = stages.back();
    Series values{"Shorter runs, ± 2 standard errors", {}, {}, {}, Style::line_and_points};
    Series errors{"Shorter runs", {}, {}, {}, Style::line_and_points};
    Series square_root{"If it fell as 1/√paths", {}, {}, {}, Style::dashed};
    for (const Stage& stage : stages) {
        square_root.x.push_back(stage.paths);
        square_root.y.push_back(stages[0].std_error * std::sqrt(stages[0].paths / stage.paths));
        // A run to a tolerance spends its paths unevenly, so it is not on the others' curve.
        if (&stage == &last && !priced.settings.paths) break;
        values.x.push_back(stage.paths);
        values.y.push_back(stage.value);
        values.error.push_back(2 * stage.std_error);
        errors.y.push_back(stage.std_error);
        values.labels.push_back(fmt::format("{} paths: {} ± {}", io::with_commas(stage.paths),
                                            amount(stage.value, 100 * stage.std_error),
                                            amount(stage.std_error, 100 * stage.std_error)));
    }
    errors.x = values.x;
    const std::string& currency = priced.book.market.currency;
    const Axis paths{"Paths a trade", Axis::Kind::log};
    const char* const result =
        priced.settings.paths ? "The result" : "The result, at its mean paths";
    const Axis value_axis{with_unit("Value", currency)};
    page.add(LineChart{
        .title = "The book's value against paths",
        .caption = "The shorter runs share the result's seed, so they are not independent of it. "
                   "The band leaves out any bias from time steps or exercise rules.",
        .x = paths,
        .y = value_axis,
        .series =
            {values,
             {result, {last.paths}, {last.value}, {2 * last.std_error}, Style::points, Tone::good}},
        .levels = {{"", last.value}}});
    if (last.std_error == 0 || stages.size() == 1) return;
    const Axis error_axis{with_unit("Standard error", currency), Axis::Kind::log};
    page.add(LineChart{
        .title = "Its standard error",
        .x = paths,
        .y = error_axis,
        .series = {errors,
                   square_root,
                   {result, {last.paths}, {last.std_error}, {}, Style::points, Tone::good}}});
}

}  // namespace

page::KeyFigure value_figure(const Priced& priced, const doc::Document& document) {
    const bool is_whole = document.refusals.empty();
    return {with_unit(is_whole ? "Value" : "Partial value", document.currency),
            page::estimate(priced.valuation.total, priced.valuation.total_error), "",
            is_whole ? Tone::plain : Tone::bad};
}

page::KeyFigure trade_count_figure(std::span<const Line> lines) {
    const std::size_t count =
        std::ranges::count_if(lines, [](const Line& line) { return line.trade != nullptr; });
    const bool is_whole = count == lines.size();
    return {"Trades priced", page::count_text(count),
            is_whole ? "" : "of " + page::count_text(lines.size()),
            is_whole ? Tone::plain : Tone::bad};
}

std::string value_sentence(const Priced& priced, const doc::Document& document) {
    return fmt::format(
        "{} is worth {}", document.refusals.empty() ? "The book" : "The priced part of the book",
        page::estimate(priced.valuation.total, priced.valuation.total_error, document.currency));
}

void draw_prices(const Priced& priced, std::span<const Line> lines, std::span<const Stage> stages,
                 const doc::Document& document, Page& page) {
    const std::string& currency = document.currency;
    Bars trades = {.title = with_unit("Value by trade", currency), .bars = {}};
    std::map<std::string, double> types;
    std::map<std::string, double> underlyings;
    double assets = 0;
    double liabilities = 0;
    for (const Line& line : lines) {
        if (!line.trade) continue;
        const double value = priced.value(line);
        (value < 0 ? liabilities : assets) += value;
        trades.bars.push_back({line.trade->id, value});
        types[page::in_words(type_name(line.trade->terms))] += value;
        const std::vector<std::string> names = underlying_names(line.trade->terms);
        underlyings[names.size() > 1   ? "(several)"
                    : names[0].empty() ? "(unnamed)"
                                       : names[0]] += value;
    }
    if (trades.bars.empty()) return page.finding("No trade could be priced.", Tone::bad);
    std::vector<Bars> charts = {trades};
    for (const auto& [title, sums] :
         {std::pair{"Value by type", &types}, {"Value by underlying", &underlyings}}) {
        // One group, or one for each trade, would say nothing new.
        if (sums->size() == 1 || sums->size() == trades.bars.size()) continue;
        Bars& chart = charts.emplace_back(Bars{.title = with_unit(title, currency), .bars = {}});
        for (const auto& [name, sum] : *sums) chart.bars.push_back({name, sum});
    }
    // A few trades of many say little of the book.
    if (trades.bars.size() > 2 * trades.most)
        std::rotate(charts.begin(), charts.begin() + 1, charts.end());

    page.finding(value_sentence(priced, document) + '.');
    page.key_figures(std::vector<page::KeyFigure>{
        {with_unit("Assets", currency), amount(assets, assets - liabilities),
         "trades of positive value"},
        {with_unit("Liabilities", currency), amount(liabilities, assets - liabilities),
         "trades of negative value"},
        trade_count_figure(lines)});
    draw_greeks(priced, lines, document, page);
    for (const Bars& chart : charts) page.lead_with(chart, "Contributions to value");
    if (!stages.empty()) draw_convergence(priced, stages, page);
}

void draw_gaps(const Priced& priced, std::span<const Line> lines, Page& page) {
    Series prices{"Price", {}, {}, {}, Series::Style::points};
    Series greeks{"Greek", {}, {}, {}, Series::Style::points};
    Series failures{"Beyond what is allowed", {}, {}, {}, Series::Style::points, Tone::bad};
    Bars largest{.title = "The largest gaps, in units of what is allowed",
                 .bars = {},
                 .adds_up = false,
                 .most = 10};
    double place = 0;
    const auto add = [&](Series& kind, const std::string& name, double difference, double allowed) {
        const double gap = difference == 0 ? 0 : difference / allowed;
        Series& series = std::abs(gap) <= 1 ? kind : failures;
        series.x.push_back(place);
        series.y.push_back(gap);
        series.labels.push_back(name + ": " + amount(gap, 1));
        largest.bars.push_back({name, gap});
    };
    for (const Line& line : lines) {
        ++place;
        if (!line.trade) continue;
        const Price& price = priced.price(line);
        const cpu_ref::Check& own = priced.checks->trades[line.place];
        if (own.reference.value)
            add(prices, line.trade->id, price.value - *own.reference.value, own.allowed);
        for (const cpu_ref::GreekCheck& check : own.greeks) {
            if (!check.reference) continue;
            const Sensitivity& greek = price.greeks->list[check.place];
            add(greeks,
                fmt::format("{}: {} {}", line.trade->id, page::in_words(greek.key.name),
                            greek.key.underlying),
                greek.value - *check.reference, check.allowed);
        }
    }
    if (largest.bars.empty()) return;
    LineChart chart{
        .title = "Every gap to QuantLib",
        .caption =
            "Ulam's figure less QuantLib's, over the largest difference that the errors of "
            "both explain. Between the dashed lines it passes.",
        .x = {"Place in the book", Axis::Kind::count},
        .y = {"Gap, in units of what is allowed"},
        .series = {},
        .levels = {{"Allowed", 1}, {"", -1}}};
    for (Series* series : {&prices, &greeks, &failures}) {
        if (!series->x.empty()) chart.series.push_back(std::move(*series));
    }
    page.lead_with(chart);
    page.add(largest);
}

}  // namespace ulam::commands
