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
    const double error = priced.valuation.total_error;
    const int decimals = error > 0 ? std::max(doc::decimals_for(error), 2) : 2;
    const bool is_whole = document.refusals.empty();
    return {with_unit(is_whole ? "Value" : "Partial value", document.currency),
            io::with_commas(priced.valuation.total, decimals),
            error > 0 ? "± " + io::with_commas(error, decimals) + ", one standard error" : "",
            is_whole ? Tone::plain : Tone::bad};
}

void draw_prices(const Priced& priced, std::span<const Line> lines, std::span<const Stage> stages,
                 const doc::Document& document, Page& page) {
    const std::string& currency = document.currency;
    Bars trades = {.title = with_unit("By trade", currency), .bars = {}};
    std::map<std::string, double> types;
    std::map<std::string, double> underlyings;
    double assets = 0;
    double liabilities = 0;
    for (const Line& line : lines) {
        if (!line.trade) continue;
        const double value = priced.value(line);
        (value < 0 ? liabilities : assets) += value;
        trades.bars.push_back({line.trade->id, value});
        types[std::string(type_name(line.trade->terms))] += value;
        const std::vector<std::string> names = underlying_names(line.trade->terms);
        underlyings[names.size() > 1   ? "(several)"
                    : names[0].empty() ? "(unnamed)"
                                       : names[0]] += value;
    }
    page.figures({value_figure(priced, document),
                  {with_unit("Assets", currency), amount(assets, assets - liabilities),
                   "trades of positive value"},
                  {with_unit("Liabilities", currency), amount(liabilities, assets - liabilities),
                   "trades of negative value"},
                  {"Trades priced", io::with_commas(static_cast<double>(trades.bars.size()))}});
    if (trades.bars.empty()) return;
    page.heading("Contributions to value");
    page.add(trades);
    for (const auto& [title, sums] :
         {std::pair{"By underlying", &underlyings}, {"By type", &types}}) {
        // One group, or one for each trade, would say nothing new.
        if (sums->size() == 1 || sums->size() == trades.bars.size()) continue;
        Bars chart{.title = with_unit(title, currency), .bars = {}, .most = 10};
        for (const auto& [name, sum] : *sums) chart.bars.push_back({name, sum});
        page.add(chart);
    }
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
                fmt::format("{}, {} {}", line.trade->id, greek.key.name, greek.key.underlying),
                greek.value - *check.reference, check.allowed);
        }
    }
    if (largest.bars.empty()) return;
    LineChart chart{
        .title = "Every gap",
        .caption =
            "Ulam's figure less QuantLib's, over the largest difference that the errors of "
            "both explain. Between the dashed lines it passes.",
        .x = {"Place in the book", Axis::Kind::count},
        .y = {"Gap, in units of what is allowed"},
        .series = {},
        .levels = {{"", 1}, {"", -1}}};
    for (Series* series : {&prices, &greeks, &failures}) {
        if (!series->x.empty()) chart.series.push_back(std::move(*series));
    }
    page.heading("Gaps to QuantLib");
    page.add(chart);
    page.add(largest);
}

}  // namespace ulam::commands
