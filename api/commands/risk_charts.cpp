#include <fmt/format.h>

#include "api/commands/measured.hpp"

namespace ulam::commands {
namespace {

page::Histogram pnl_histogram(const Measured& measured, const risk::MethodResult& result) {
    const risk::Distribution& distribution = result.distributions.front();
    const risk::Measure& measure = result.measures.front();
    // Under the square-root rule the scenarios are of one day, whatever the horizon.
    const double scale =
        std::sqrt(static_cast<double>(distribution.horizon) / static_cast<double>(measure.horizon));
    const std::string confidence = confidence_text(measure.confidence);
    return {.title = fmt::format("Profit and loss over {}, {}", days_text(distribution.horizon),
                                 word_of(result.method)),
            .axis = page::with_unit("Profit and loss", measured.book.market.currency),
            .values = distribution.pnl,
            .levels = {{"VaR " + confidence, -scale * measure.var},
                       {"ES " + confidence, -scale * measure.es}},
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
        series.name = word_of(result.method);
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
    std::vector<page::KeyFigure> figures;
    std::vector<Backtest> backtests;
    for (const risk::MethodResult& result : methods) {
        const risk::Measure& measure = result.measures.front();
        const auto add = [&](const char* name, double value, double error) {
            figures.push_back({fmt::format("{}, {}", name, word_of(result.method)),
                               measured.amount(value),
                               fmt::format("± {} {}, {}", measured.amount(error),
                                           document.currency.empty() ? "error" : document.currency,
                                           measure_text(measure)),
                               tone});
        };
        add("VaR", measure.var, measure.var_error);
        if (methods.size() == 1) add("Shortfall", measure.es, measure.es_error);
        if (!result.forecasts.empty())
            backtests.push_back({std::string(word_of(result.method)), result.forecasts.data()});
    }
    figures.push_back({"Value of the book", measured.amount(measured.assessment.base.total),
                       document.currency, tone});
    if (!backtests.empty()) figures.push_back(backtest_figure(backtests.front()));
    page.figures(figures);

    page.heading("Scenarios");
    for (const risk::MethodResult& result : methods) page.add(pnl_histogram(measured, result));
    page.heading("Contributions");
    for (const io::Grouping& grouping : measured.groupings) {
        page::Bars chart{.title = fmt::format("Shortfall by {}, {}", grouping.column,
                                              word_of(methods.front().method)),
                         .caption = page::with_unit("Losses are positive", document.currency) +
                                    ", and hedges negative. They add up to the shortfall.",
                         .bars = {},
                         .losses_positive = true};
        for (const auto& part : measured.contributions(grouping, measured.first()))
            chart.bars.push_back({grouping.names[part.group], part.es});
        page.add(chart);
    }
    if (!backtests.empty()) page.heading("Backtest");
    for (const Backtest& backtest : backtests)
        page.add(backtest_chart(backtest, document.currency));
    page.heading("Sampling error");
    page.add(var_convergence(measured));
}

}  // namespace ulam::commands
