#include "tools/bench/tables.hpp"

#include <fmt/format.h>

#include "tools/bench/columns.hpp"

namespace ulam::bench {
namespace {

template <class Count>
std::string whole_text(Count count) {
    return io::with_commas(static_cast<double>(count));
}

io::Heading on_left(const char* title) { return {title, io::Align::left}; }

std::string remarks_of(const std::vector<Row>& rows) {
    std::string text;
    for (const Row& row : rows) text += fmt::format("\n{}: {}.", row.name, row.remark);
    return text;
}

page::HtmlTable sweep_table(const std::vector<Row>& rows, bool in_trades) {
    const std::string unit = in_trades ? "trades" : "paths";
    std::vector<io::Heading> headings = {{unit}};
    for (const Side& side : all_sides) headings.push_back({side.title});
    for (const SpeedUp& speed_up : speed_ups) headings.push_back({speed_up.title});
    Cells cells;
    for (const Row& row : rows) {
        cells.push_back({whole_text(in_trades ? row.trades : row.paths)});
        for (const Side& side : all_sides) cells.back().push_back(seconds_text(row.*side.time));
        for (const SpeedUp& speed_up : speed_ups)
            cells.back().push_back(ratio_text(row.*speed_up.slow, row.*speed_up.fast));
    }
    const auto from = [&](Time Row::*gpu) {
        const auto size = break_even(rows, gpu, in_trades);
        return size ? fmt::format("from {} {}", whole_text(*size), *size == 1 ? "trade" : unit)
                    : "at none of these sizes";
    };
    return make_table(in_trades ? fmt::format("By trades, {} paths each", whole_text(rows[0].paths))
                                : "By paths, one trade",
                      std::move(headings), std::move(cells),
                      rows[0].gpu_warm ? fmt::format("The GPU beats all cores: warm {}, cold {}.",
                                                     from(&Row::gpu_warm), from(&Row::gpu_cold))
                                       : "");
}

page::HtmlTable desk_table(const std::vector<Row>& rows) {
    Cells cells;
    for (const Row& row : rows) {
        cells.push_back({row.name, whole_text(row.trades), seconds_text(row.quantlib),
                         seconds_text(row.all_cores), seconds_text(row.gpu_warm),
                         ratio_text(row.quantlib, row.gpu_warm),
                         ratio_text(row.all_cores, row.gpu_warm)});
    }
    return make_table(
        "A desk's day, at the default settings",
        {on_left("job"),
         {"trades"},
         {"QuantLib"},
         {"CPU all"},
         {"GPU warm"},
         {"warm vs QL"},
         {"warm vs CPU all"}},
        std::move(cells),
        "40 names under local volatility: 10% worst-of autocallables, 5% daily barriers and 5% "
        "Asians "
        "in mid-life, 50% Americans and 30% Europeans.\nVaR is over 250 days, and stress has 84 "
        "scenarios. Exposure is of the exotics, in netting sets of 40.\nQuantLib has its best "
        "method for each trade, on one core: a sample's times, "
        "multiplied by the values that the job needs. A budget of work may stop it short of Ulam's "
        "accuracy.");
}

page::HtmlTable swaps_table(const std::vector<Row>& rows) {
    Cells cells;
    for (const Row& row : rows) {
        cells.push_back({row.name, whole_text(row.trades), seconds_text(row.one_core),
                         seconds_text(row.all_cores), seconds_text(row.gpu_warm),
                         ratio_text(row.all_cores, row.gpu_warm), row.remark});
    }
    return make_table(
        fmt::format("The exposure of swaps, on {} paths and 120 dates", whole_text(rows[0].paths)),
        {on_left("job"),
         {"trades"},
         {"CPU 1 core"},
         {"CPU all"},
         {"GPU warm"},
         {"warm vs CPU all"},
         on_left("result")},
        std::move(cells),
        "Swaps in mid-life on SOFR, EURIBOR and SONIA, in netting sets of 100, under Hull-White "
        "models fitted to swaptions.\n"
        "Each time includes the curves, the fits, the coupons, PFE and each trade's share of CVA.\n"
        "A CPU has no time where that would be over five times --cell-seconds.");
}

page::HtmlTable leverage_table(const std::vector<Row>& rows) {
    Cells cells;
    for (const Row& row : rows) {
        cells.push_back({whole_text(row.trades), seconds_text(row.quantlib),
                         seconds_text(row.one_core), seconds_text(row.all_cores),
                         seconds_text(row.gpu_warm), ratio_text(row.quantlib, row.one_core)});
    }
    return make_table(
        fmt::format("The leverage for {}, by {} particles on {}", rows[0].name,
                    whole_text(rows[0].paths), rows[0].remark),
        {{"markets"},
         {"QuantLib"},
         {"CPU 1 core"},
         {"CPU all"},
         {"GPU warm"},
         {"1 core vs QuantLib"}},
        std::move(cells),
        "Ulam's time is from the surface on, and its steps go on for five more years.\n"
        "QuantLib's HestonSLVMCModel has as many particles and steps, on one core.");
}

page::HtmlTable throughput_table(const std::vector<Row>& rows) {
    Cells cells;
    for (const Row& row : rows) {
        const auto rate = [&](const Time& time) {
            return time ? (time->scaled ? "~" : "") +
                              three_digits(row.path_steps / time->seconds / 1e9)
                        : "-";
        };
        cells.push_back({row.name, whole_text(row.paths), rate(row.quantlib), rate(row.one_core),
                         rate(row.all_cores), rate(row.gpu_warm),
                         ratio_text(row.quantlib, row.one_core)});
    }
    return make_table("Billions of path-steps a second, on one trade",
                      {on_left("workload"),
                       {"paths"},
                       {"QuantLib"},
                       {"CPU 1 core"},
                       {"CPU all"},
                       {"GPU warm"},
                       {"1 core vs QL"}},
                      std::move(cells));
}

page::HtmlTable greeks_table(const std::vector<Row>& rows) {
    Cells cells;
    for (const Row& row : rows) {
        const Row& price = rows[cells.size() / 3 * 3];
        cells.push_back({row.name, seconds_text(row.all_cores),
                         ratio_text(row.all_cores, price.all_cores), seconds_text(row.gpu_warm),
                         ratio_text(row.gpu_warm, price.gpu_warm)});
    }
    return make_table(
        fmt::format("The price with --greeks=first, beside the price alone, on {} paths",
                    whole_text(rows[0].paths)),
        {on_left("workload"), {"CPU all"}, {"vs price"}, {"GPU warm"}, {"vs price"}},
        std::move(cells));
}

/// Each row's rate, as a share of the first's.
page::HtmlTable rate_table(std::string title, const std::vector<Row>& rows) {
    Cells cells;
    for (const Row& row : rows) {
        cells.push_back({row.name, whole_text(row.paths), seconds_text(row.all_cores),
                         ratio_text(rows[0].all_cores, row.all_cores), seconds_text(row.gpu_warm),
                         ratio_text(rows[0].gpu_warm, row.gpu_warm)});
    }
    return make_table(
        std::move(title),
        {on_left("job"), {"paths"}, {"CPU all"}, {"of its rate"}, {"GPU warm"}, {"of its rate"}},
        std::move(cells));
}

page::HtmlTable sharing_table(const std::vector<Row>& rows) {
    Cells cells;
    for (const Row& row : rows) {
        cells.push_back({row.name});
        for (const auto time : {&Row::one_core, &Row::all_cores, &Row::gpu_warm})
            cells.back().insert(cells.back().end(),
                                {seconds_text(row.*time), ratio_text(row.*time, rows[1].*time)});
    }
    return make_table(fmt::format("Shared paths, left out of all the other tables: {} strikes",
                                  whole_text(rows[0].trades)),
                      {on_left("on"),
                       {"CPU 1 core"},
                       {"vs shared"},
                       {"CPU all"},
                       {"vs shared"},
                       {"GPU warm"},
                       {"vs shared"}},
                      std::move(cells));
}

page::HtmlTable scaling_table(const std::vector<Row>& rows) {
    Cells cells;
    for (const Row& row : rows) {
        cells.push_back({row.name, seconds_text(row.all_cores),
                         ratio_text(rows[0].all_cores, row.all_cores),
                         ratio_text(rows[1].all_cores, row.all_cores)});
    }
    return make_table(fmt::format("Threads, beside independent processes, on {} trades",
                                  whole_text(rows[0].trades)),
                      {on_left("on"), {"time"}, {"vs 1 thread"}, {"vs processes"}},
                      std::move(cells));
}

page::HtmlTable stac_table(const std::vector<Row>& rows) {
    Cells cells;
    for (const Row& row : rows) {
        cells.push_back({row.name, whole_text(row.paths), seconds_text(row.all_cores),
                         seconds_text(row.gpu_warm), row.remark});
    }
    return make_table(
        "Shaped like the public description of STAC-A2",
        {on_left("workload"), {"paths"}, {"CPU all"}, {"GPU warm"}, on_left("result")},
        std::move(cells),
        "This is not an audited STAC result, and not STAC's code or specification.\nA best-of call "
        "on Heston assets, exercised at any step, with --greeks=cross: gammas are differences of "
        "adjoint deltas.\nThe time includes training the rule on further paths.");
}

page::HtmlTable risk_table(const std::vector<RiskRow>& rows) {
    Cells cells;
    for (const RiskRow& row : rows) {
        const auto share = ratio_of(row.bare_products, row.gpu_warm);
        cells.push_back({row.name, whole_text(row.factors), whole_text(row.scenarios),
                         std::string(word_of(row.arithmetic)), seconds_text(row.all_cores),
                         seconds_text(row.gpu_warm), ratio_text(row.all_cores, row.gpu_warm),
                         seconds_text(row.bare_products),
                         share ? fmt::format("{:.2f}", *share) : "-",
                         row.var_change ? fmt::format("{:+.1e}", *row.var_change) : "-"});
    }
    return make_table("Risk: cuBLAS against the CPU's BLAS",
                      {on_left("workload"),
                       {"factors"},
                       {"scenarios"},
                       {"in"},
                       {"CPU all"},
                       {"GPU warm"},
                       {"vs CPU all"},
                       {"bare"},
                       {"of its rate"},
                       {"VaR vs fp32"}},
                      std::move(cells));
}

}  // namespace

std::string three_digits(double value) {
    return value >= 99.5 ? io::with_commas(value) : fmt::format("{:.3g}", value);
}

std::string seconds_text(const Time& time) {
    if (!time) return "-";
    const bool brief = time->seconds < 1;
    return (time->scaled ? "~" : "") + three_digits(time->seconds * (brief ? 1e3 : 1)) +
           (brief ? " ms" : " s");
}

std::string ratio_text(const Time& slow, const Time& fast) {
    if (!slow || !fast) return "-";
    return (slow->scaled || fast->scaled ? "~" : "") + three_digits(slow->seconds / fast->seconds) +
           "x";
}

std::string speed_text(const Timing& own, const Timing& other) {
    const double ratio = other.seconds / own.seconds;
    return fmt::format("{}{} times as {} as", own.scaled || other.scaled ? "about " : "",
                       three_digits(std::max(ratio, 1 / ratio)), ratio >= 1 ? "fast" : "slow");
}

page::HtmlTable make_table(std::string title, std::vector<io::Heading> headings, Cells cells,
                           std::string caption) {
    const std::size_t rows = cells.size();
    return {std::move(title), std::move(caption), std::move(headings), rows,
            [kept = std::move(cells)](std::size_t row) { return kept[row]; }};
}

void print(const page::HtmlTable& table, io::Sink& sink) {
    sink.write(table.title + '\n');
    io::write_table(table.headings, table.rows, table.row, sink);
    sink.write(table.caption.empty() ? "\n" : table.caption + "\n\n");
}

page::HtmlTable accuracy_table(const std::vector<Row>& rows, double share) {
    Cells cells;
    for (const Row& row : rows) {
        cells.push_back({row.name, seconds_text(row.quantlib), seconds_text(row.one_core),
                         seconds_text(row.all_cores), seconds_text(row.gpu_warm),
                         ratio_text(row.quantlib, row.one_core),
                         ratio_text(row.quantlib, row.gpu_warm)});
    }
    return make_table(fmt::format("Time to an error of {:g}% of the price", 100 * share),
                      {on_left("workload"),
                       {"QuantLib"},
                       {"CPU 1 core"},
                       {"CPU all"},
                       {"GPU warm"},
                       {"1 core vs QL"},
                       {"warm vs QL"}},
                      std::move(cells),
                      "Ulam simulates at its defaults, but where a row says otherwise, and "
                      "QuantLib has its best method on one core. Each time "
                      "includes finding the effort that is needed." +
                          remarks_of(rows));
}

std::vector<page::HtmlTable> tables_of(const Results& results) {
    std::vector<page::HtmlTable> all;
    if (!results.desk.empty()) all.push_back(desk_table(results.desk));
    if (!results.swaps.empty()) all.push_back(swaps_table(results.swaps));
    if (!results.by_trades.empty()) all.push_back(sweep_table(results.by_trades, true));
    if (!results.by_paths.empty()) all.push_back(sweep_table(results.by_paths, false));
    if (!results.throughput.empty()) all.push_back(throughput_table(results.throughput));
    if (!results.accuracy.empty())
        all.push_back(accuracy_table(results.accuracy, results.accuracy_share));
    if (!results.greeks.empty()) all.push_back(greeks_table(results.greeks));
    if (!results.stac_shape.empty()) all.push_back(stac_table(results.stac_shape));
    if (!results.mixed_book.empty()) {
        all.push_back(rate_table(fmt::format("A mixed book of {} exotics that share no paths",
                                             whole_text(results.mixed_book[0].trades)),
                                 results.mixed_book));
    }
    if (!results.leverage.empty()) all.push_back(leverage_table(results.leverage));
    if (!results.sharing.empty()) all.push_back(sharing_table(results.sharing));
    if (!results.scaling.empty()) all.push_back(scaling_table(results.scaling));
    if (!results.risk.empty()) all.push_back(risk_table(results.risk));
    if (!results.revaluation.empty()) {
        all.push_back(rate_table(
            fmt::format("Full revaluation of {} exotics, beside their price on as many path-steps",
                        whole_text(results.revaluation[0].trades)),
            results.revaluation));
    }
    return all;
}

}  // namespace ulam::bench
