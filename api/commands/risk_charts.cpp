#include <fmt/format.h>

#include "api/commands/measured.hpp"
#include "api/commands/trade_rows.hpp"

namespace ulam::commands {
namespace {

std::string by_method(risk::Method method) {
    return method == risk::Method::monte_carlo ? "by Monte Carlo"
                                               : fmt::format("by the {} method", word_of(method));
}

page::Histogram pnl_histogram(const Measured& measured, const risk::MethodResult& result) {
    const risk::Distribution& distribution = result.distributions.front();
    const risk::Measure& measure = result.measures.front();
    // Under the square-root rule the scenarios are of one day, whatever the horizon.
    const double scale =
        std::sqrt(static_cast<double>(distribution.horizon) / static_cast<double>(measure.horizon));
    const std::string confidence = confidence_text(measure.confidence);
    return {.title = fmt::format("Profit and loss over {}, {}", days_text(distribution.horizon),
                                 by_method(result.method)),
            .axis = page::with_unit("Profit and loss", measured.book.market.currency),
            .values = distribution.pnl,
            .levels = {{"VaR " + confidence, -scale * measure.var},
                       {"Shortfall " + confidence, -scale * measure.es}},
            .tail = -scale * measure.var};
}

page::LineChart var_convergence(const Measured& measured) {
    const risk::Measure& first = measured.first();
    page::LineChart chart{.title = "VaR by number of scenarios, " + measure_text(first),
                          .caption =
                              "Bands are two standard errors to either side. Fewer "
                              "historical scenarios are the latest ones, so their line also "
                              "shows how the market has changed.",
                          .x = {"Scenarios", page::Axis::Kind::log},
                          .y = {page::with_unit("VaR", measured.book.market.currency)},
                          .series = {}};
    for (const risk::MethodResult& result : measured.assessment.methods) {
        const risk::Distribution& distribution = result.distributions.front();
        const std::span<const double> pnl = distribution.pnl;
        const bool is_past = !distribution.dates.empty();
        const double scale = std::sqrt(static_cast<double>(first.horizon) /
                                       static_cast<double>(distribution.horizon));
        page::Series& series = chart.series.emplace_back();
        series.name = page::in_words(word_of(result.method));
        series.style = page::Series::Style::line_and_points;
        for (std::size_t count = pnl.size();
             count == pnl.size() || risk::tail_size(count, first.confidence) >= 2;
             count = count * 2 / 3) {
            const risk::Tail tail = risk::measure_tail(is_past ? pnl.last(count) : pnl.first(count),
                                                       first.confidence, measured.request.quantile,
                                                       is_past ? distribution.horizon - 1 : 0);
            series.x.insert(series.x.begin(), static_cast<double>(count));
            series.y.insert(series.y.begin(), scale * tail.var);
            series.error.insert(series.error.begin(), 2 * scale * tail.var_error);
        }
    }
    return chart;
}

}  // namespace

void draw_risk(const Measured& measured, const doc::Document& document, page::Page& page) {
    const std::vector<risk::MethodResult>& methods = measured.assessment.methods;
    const page::Tone tone = document.refusals.empty() ? page::Tone::plain : page::Tone::bad;
    const std::string& currency = document.currency;
    const risk::Measure& first = measured.first();
    page.finding(fmt::format("The {} VaR over {} is {}{}.", confidence_text(first.confidence),
                             days_text(first.horizon),
                             page::estimate(first.var, first.var_error, currency),
                             methods.size() > 1 ? ", " + by_method(methods[0].method) : ""));
    std::vector<page::KeyFigure> figures = {
        {page::with_unit("Shortfall", currency), page::estimate(first.es, first.es_error),
         "the mean of the worst " + confidence_text(1 - first.confidence), tone}};
    std::vector<Backtest> backtests;
    for (const risk::MethodResult& result : methods) {
        const risk::Measure& measure = result.measures.front();
        if (&measure != &first)
            figures.push_back({page::in_words(word_of(result.method)) + " VaR",
                               page::estimate(measure.var, measure.var_error), currency, tone});
        if (!result.forecasts.empty())
            backtests.push_back({std::string(word_of(result.method)), result.forecasts.data()});
    }
    if (!backtests.empty()) figures.push_back(backtest_figure(backtests.front()));
    const Valuation& base = measured.assessment.base;
    figures.push_back({page::with_unit("Value of the book", currency),
                       page::estimate(base.total, base.total_error), "", tone});
    page.key_figures(figures);

    for (const risk::MethodResult& result : methods)
        page.lead_with(pnl_histogram(measured, result), "The other methods");
    page.heading("Contributions");
    for (const io::Grouping& grouping : measured.groupings) {
        page::Bars chart{.title = fmt::format("Shortfall by {}, {}", grouping.column,
                                              by_method(methods.front().method)),
                         .caption = page::with_unit("Losses are positive", document.currency) +
                                    ", and hedges negative. They add up to the shortfall.",
                         .bars = {},
                         .losses_positive = true};
        for (const auto& part : measured.contributions(grouping, measured.first()))
            chart.bars.push_back(
                {group_in_words(grouping.column, grouping.names[part.group]), part.es});
        page.add(chart);
    }
    if (!backtests.empty()) page.heading("Backtest");
    for (const Backtest& backtest : backtests)
        page.add(backtest_chart(backtest, document.currency));
    page.heading("Sampling error");
    page.add(var_convergence(measured));
}

}  // namespace ulam::commands
