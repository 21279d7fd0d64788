#include <cmath>
#include <map>

#include "io/page/book_pages.hpp"
#include "io/page/frame.hpp"

namespace ulam::page {
namespace {

using BookLine = io::Report::Line;

std::vector<KeyFigure> price_figures(const io::Report& report) {
    double assets = 0;
    double liabilities = 0;
    for (const BookLine& line : report.lines) {
        if (line.price) (line.value() < 0 ? liabilities : assets) += line.value();
    }
    const std::string& currency = report.book.market.currency;
    const double gross = assets - liabilities;
    return {value_figure(report),
            {with_unit("Assets", currency), amount(assets, gross), "trades of positive value"},
            {with_unit("Liabilities", currency), amount(liabilities, gross),
             "trades of negative value"},
            {"Trades priced", count_text(report.lines.size() - report.refusals.size()),
             fmt::format("in {:.3f} s on the {}", report.run.seconds,
                         report.run.device == "gpu" ? "GPU" : "CPU")}};
}

void add_value_bars(Page& page, const io::Report& report) {
    std::vector<Bar> trades;
    std::map<std::string, double> types;
    std::map<std::string, double> underlyings;
    for (const BookLine& line : report.lines) {
        if (!line.price) continue;
        trades.push_back({line.id, line.value()});
        types[std::string(type_name(line.trade->terms))] += line.value();
        const std::vector<std::string> names = underlying_names(line.trade->terms);
        const std::string name = names.size() == 1 ? names[0] : "(several)";
        underlyings[name.empty() ? "(unnamed)" : name] += line.value();
    }
    if (trades.empty()) return;
    const std::string& currency = report.book.market.currency;
    page.heading("Contributions to value");
    page.add(Bars{.title = with_unit("By trade", currency), .bars = trades});
    for (const auto& [title, sums] :
         {std::pair{"By underlying", &underlyings}, {"By type", &types}}) {
        // One group, or one for each trade, would say nothing new.
        if (sums->size() == 1 || sums->size() == trades.size()) continue;
        Bars chart{.title = with_unit(title, currency), .bars = {}, .most = 10};
        for (const auto& [name, sum] : *sums) chart.bars.push_back({name, sum});
        page.add(chart);
    }
}

void add_convergence(Page& page, const io::Report& report, std::span<const Stage> stages) {
    page.heading("Convergence");
    if (stages.empty()) return page.paragraph("No trade was simulated.");

    using Style = Series::Style;
    const Stage& last = stages.back();
    Series values{"Shorter runs, ± 2 standard errors", {}, {}, {}, Style::line_and_points};
    Series errors{"Shorter runs", {}, {}, {}, Style::line_and_points};
    Series square_root{"If it fell as 1/√paths", {}, {}, {}, Style::dashed};
    for (const Stage& stage : stages) {
        square_root.x.push_back(stage.paths);
        square_root.y.push_back(stages[0].std_error * std::sqrt(stages[0].paths / stage.paths));
        // A run to a tolerance spends its paths unevenly, so it is not on the others' curve.
        if (&stage == &last && !report.settings.paths) break;
        values.x.push_back(stage.paths);
        values.y.push_back(stage.value);
        values.error.push_back(2 * stage.std_error);
        errors.y.push_back(stage.std_error);
        values.labels.push_back(fmt::format("{} paths: {} ± {}", io::with_commas(stage.paths),
                                            amount(stage.value, 100 * stage.std_error),
                                            amount(stage.std_error, 100 * stage.std_error)));
    }
    errors.x = values.x;
    const std::string& currency = report.book.market.currency;
    const Axis paths{"Paths a trade", Axis::Kind::log};
    const char* const result =
        report.settings.paths ? "The result" : "The result, at its mean paths";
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

void add_greek_tables(Page& page, const io::Report& report) {
    page.heading("Greeks");
    if (!report.valuation.greeks_complete || !report.refusals.empty())
        page.note("The book's Greeks are partial: some trades have none.");
    page.paragraph("Of positions, ± one standard error. The units are under Method.");
    const io::GreekTables book = greeks_of_book(report);
    add_unless_empty(page, "The book", book.usual);
    add_unless_empty(page, "The book's other sensitivities", book.others);
    const io::GreekTables trades = greeks_of_trades(report);
    add_unless_empty(page, "By trade", trades.usual);
    add_unless_empty(page, "Other sensitivities by trade", trades.others);
}

}  // namespace

Page price_page(const io::Report& report, std::span<const Stage> stages) {
    Page page = begin_book_page("Valuation", report, price_figures(report));
    add_value_bars(page, report);
    add_convergence(page, report, stages);
    add_trades(
        page, report, [](const BookLine& line) { return std::abs(line.value()); }, "largest");
    if (report.settings.greeks != Greeks::none) add_greek_tables(page, report);
    end_book_page(page, report);
    return page;
}

}  // namespace ulam::page
