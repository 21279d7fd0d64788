#include <fmt/format.h>

#include "tools/bench/columns.hpp"
#include "tools/bench/tables.hpp"

namespace ulam::bench {
namespace {

/// Nothing, unless `base` and another side were timed.
void add_speed_ups(const std::vector<Row>& rows, bool in_trades, const Side& base,
                   const char* base_name, page::Page& page) {
    const page::Axis size = {in_trades ? "Trades" : "Paths of one trade", page::Axis::Kind::log};
    const page::Axis times = {"Times as fast", page::Axis::Kind::log};
    std::vector<page::Series> all;
    for (const Side& side : all_sides) {
        page::Series series = {.name = page::in_words(side.title),
                               .x = {},
                               .y = {},
                               .style = page::Series::Style::line_and_points};
        for (const Row& row : rows) {
            const std::optional<double> ratio = ratio_of(row.*base.time, row.*side.time);
            if (!ratio || &side == &base || side.time == &Row::quantlib) continue;
            series.x.push_back(static_cast<double>(in_trades ? row.trades : row.paths));
            series.y.push_back(*ratio);
            series.labels.push_back(ratio_text(row.*base.time, row.*side.time));
        }
        if (!series.x.empty()) all.push_back(std::move(series));
    }
    if (all.empty()) return;
    page.lead_with(page::LineChart{std::string("Speed-up over ") + base_name,
                                   "The same paths and steps on every side.",
                                   size,
                                   times,
                                   std::move(all),
                                   {{"as fast", 1}}});
}

/// The job that the first screen is about, with its size in its name: the largest of the first
/// table that has any.
std::optional<Row> leading_row(const Results& results) {
    const std::vector<Row> risk = risk_as_rows(results.risk);
    // Each table, and what its rows' `trades` count.
    for (const auto& [table, counted] : {std::pair{&results.by_trades, "trade"},
                                         {&results.by_paths, "trade"},
                                         {&results.desk, "trade"},
                                         {&results.swaps, "swap"},
                                         {&results.throughput, "trade"},
                                         {&results.accuracy, "trade"},
                                         {&results.greeks, "trade"},
                                         {&results.stac_shape, "trade"},
                                         {&results.mixed_book, "trade"},
                                         {&results.leverage, "market"},
                                         {&results.sharing, "strike"},
                                         {&results.scaling, "trade"},
                                         {&risk, "factor"},
                                         {&results.revaluation, "trade"}}) {
        const bool by_paths = table == &results.by_paths;
        const Row* largest = nullptr;
        for (const Row& row : *table) {
            if ((row.all_cores || row.gpu_warm) &&
                (!largest || by_paths || row.trades > largest->trades))
                largest = &row;
        }
        if (!largest) continue;
        Row row = *largest;
        if (by_paths) row.name += ", " + page::count_of(row.paths, "path");
        if (row.trades > 1) row.name += ", " + page::count_of(row.trades, counted);
        return row;
    }
    return std::nullopt;
}

}  // namespace

void add_to_page(page::HtmlTable table, page::Page& page) {
    for (io::Heading& heading : table.headings) heading.title = page::in_words(heading.title);
    page.add(table);
}

std::chrono::sys_days day_of_timing() {
    return std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
}

void state_speed(const Row& row, const std::string& job, page::Page& page) {
    const Time& best = row.gpu_warm ? row.gpu_warm : row.all_cores;
    if (!best) return;
    std::string against;
    if (row.quantlib) {
        against = fmt::format(", {} QuantLib on one core", speed_text(*best, *row.quantlib));
    } else if (row.gpu_warm && row.all_cores) {
        against = fmt::format(", {} all the CPU's cores", speed_text(*best, *row.all_cores));
    }
    page.finding(fmt::format("{} takes {} on the {}{}.", job, seconds_text(best),
                             row.gpu_warm ? "GPU" : "CPU", against));
    std::vector<page::KeyFigure> figures;
    for (const Side& side : all_sides) {
        if (row.*side.time && side.time != &Row::gpu_cold)
            figures.push_back({page::in_words(side.title), seconds_text(row.*side.time)});
    }
    page.key_figures(figures);
}

page::Page page_of(const Results& results) {
    std::string hardware;
    for (const std::string& note : results.notes) {
        if (note.starts_with("CPU: ") || note.starts_with("GPU: ")) hardware += note + ' ';
    }
    page::Page page("Benchmark", hardware, day_of_timing());
    for (const bool in_trades : {true, false}) {
        const std::vector<Row>& rows = in_trades ? results.by_trades : results.by_paths;
        add_speed_ups(rows, in_trades, all_sides[0], "QuantLib on one core", page);
        add_speed_ups(rows, in_trades, all_sides[2], "all the CPU's cores", page);
    }
    if (const std::optional<Row> row = leading_row(results)) {
        state_speed(*row, fmt::format("The job “{}”", row->name), page);
        page::Bars times = {.title = "Milliseconds for " + row->name, .bars = {}, .sorted = false};
        for (const Side& side : all_sides) {
            if (const Time& time = *row.*side.time)
                times.bars.push_back({page::in_words(side.title), 1e3 * time->seconds});
        }
        page.lead_with(times);
    }
    for (const page::HtmlTable& table : tables_of(results)) add_to_page(table, page);
    page.list("Method", results.notes);
    return page;
}

}  // namespace ulam::bench
