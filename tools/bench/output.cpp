#include <fmt/core.h>

#include <array>

#include "io/output/json_object.hpp"
#include "io/output/text_table.hpp"
#include "tools/bench/bench.hpp"

namespace ulam::bench {
namespace {

using Time = std::optional<Timing>;

struct Side {
    const char* title;
    const char* key;
    Time Row::*time;
};

constexpr std::array<Side, 5> sides = {{{"QuantLib", "quantlib", &Row::quantlib},
                                        {"CPU 1 core", "cpu_one_core", &Row::one_core},
                                        {"CPU all", "cpu_all_cores", &Row::all_cores},
                                        {"GPU cold", "gpu_cold", &Row::gpu_cold},
                                        {"GPU warm", "gpu_warm", &Row::gpu_warm}}};

struct SpeedUp {
    const char* title;
    const char* key;
    Time Row::*fast;
    Time Row::*slow;

    [[nodiscard]] std::optional<double> of(const Row& row) const {
        if (!(row.*fast) || !(row.*slow)) return std::nullopt;
        return (row.*slow)->seconds / (row.*fast)->seconds;
    }
};

constexpr std::array<SpeedUp, 4> speed_ups = {
    {{"1 core vs QL", "one_core_vs_quantlib", &Row::one_core, &Row::quantlib},
     {"warm vs QL", "gpu_warm_vs_quantlib", &Row::gpu_warm, &Row::quantlib},
     {"cold vs CPU all", "gpu_cold_vs_all_cores", &Row::gpu_cold, &Row::all_cores},
     {"warm vs CPU all", "gpu_warm_vs_all_cores", &Row::gpu_warm, &Row::all_cores}}};

constexpr std::array<std::pair<const char*, std::vector<Row> Results::*>, 6> tables = {
    {{"by_trades", &Results::by_trades},
     {"by_paths", &Results::by_paths},
     {"throughput", &Results::throughput},
     {"shared_paths", &Results::sharing},
     {"greeks", &Results::greeks},
     {"revaluation", &Results::revaluation}}};

std::string three_digits(double value) {
    return value >= 99.5 ? io::with_commas(value) : fmt::format("{:.3g}", value);
}

/// The first row from which the GPU stays ahead of all the CPU's cores.
std::optional<std::uint64_t> break_even(const std::vector<Row>& rows, Time Row::*gpu,
                                        bool in_trades) {
    std::optional<std::uint64_t> size;
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
        if (!(*row.*gpu) || (*row.*gpu)->seconds >= row->all_cores->seconds) break;
        size = in_trades ? row->trades : row->paths;
    }
    return size;
}

void write_sweep(const std::vector<Row>& rows, bool in_trades, io::Sink& sink) {
    if (rows.empty()) return;
    const std::string unit = in_trades ? "trades" : "paths";
    sink.write(in_trades ? fmt::format("By trades, {} paths each\n",
                                       io::with_commas(static_cast<double>(rows.front().paths)))
                         : "By paths, one trade\n");
    std::vector<io::Heading> headings = {{unit}};
    for (const Side& side : sides) headings.push_back({side.title});
    for (const SpeedUp& speed_up : speed_ups) headings.push_back({speed_up.title});
    const auto cells_of = [&](std::size_t index) {
        const Row& row = rows[index];
        std::vector<std::string> cells = {
            io::with_commas(static_cast<double>(in_trades ? row.trades : row.paths))};
        for (const Side& side : sides) cells.push_back(seconds_text(row.*side.time));
        for (const SpeedUp& speed_up : speed_ups)
            cells.push_back(ratio_text(row.*speed_up.slow, row.*speed_up.fast));
        return cells;
    };
    io::write_table(headings, rows.size(), cells_of, sink);
    if (rows.front().gpu_warm) {
        const auto from = [&](Time Row::*gpu) {
            const auto size = break_even(rows, gpu, in_trades);
            return size ? fmt::format("from {} {}", io::with_commas(static_cast<double>(*size)),
                                      *size == 1 ? "trade" : unit)
                        : "at none of these sizes";
        };
        sink.write(fmt::format("The GPU beats all cores: warm {}, cold {}.\n", from(&Row::gpu_warm),
                               from(&Row::gpu_cold)));
    }
    sink.write("\n");
}

void write_greeks(const std::vector<Row>& rows, io::Sink& sink) {
    sink.write(fmt::format("The price with --greeks=first, beside the price alone, on {} paths\n",
                           io::with_commas(static_cast<double>(rows.front().paths))));
    const auto cells_of = [&](std::size_t index) -> std::vector<std::string> {
        const Row& row = rows[index];
        const Row& price = rows[index / 3 * 3];
        return {row.name, seconds_text(row.all_cores), ratio_text(row.all_cores, price.all_cores),
                seconds_text(row.gpu_warm), ratio_text(row.gpu_warm, price.gpu_warm)};
    };
    io::write_table(
        {{"workload", io::Align::left}, {"CPU all"}, {"vs price"}, {"GPU warm"}, {"vs price"}},
        rows.size(), cells_of, sink);
    sink.write("\n");
}

void write_revaluation(const std::vector<Row>& rows, io::Sink& sink) {
    sink.write(
        fmt::format("Full revaluation of {} exotics, beside their price on as many path-steps\n",
                    io::with_commas(static_cast<double>(rows.front().trades))));
    const auto cells_of = [&](std::size_t index) -> std::vector<std::string> {
        const Row& row = rows[index];
        return {row.name,
                io::with_commas(static_cast<double>(row.paths)),
                seconds_text(row.all_cores),
                ratio_text(rows.front().all_cores, row.all_cores),
                seconds_text(row.gpu_warm),
                ratio_text(rows.front().gpu_warm, row.gpu_warm)};
    };
    io::write_table({{"job", io::Align::left},
                     {"paths"},
                     {"CPU all"},
                     {"of its rate"},
                     {"GPU warm"},
                     {"of its rate"}},
                    rows.size(), cells_of, sink);
    sink.write("\n");
}

void write_throughput(const std::vector<Row>& rows, io::Sink& sink) {
    sink.write("Billions of path-steps a second, on one trade\n");
    const auto cells_of = [&](std::size_t index) -> std::vector<std::string> {
        const Row& row = rows[index];
        const auto rate = [&](const Time& time) {
            return time ? (time->scaled ? "~" : "") +
                              three_digits(row.path_steps / time->seconds / 1e9)
                        : "-";
        };
        return {row.name,
                io::with_commas(static_cast<double>(row.paths)),
                rate(row.quantlib),
                rate(row.one_core),
                rate(row.all_cores),
                rate(row.gpu_warm),
                ratio_text(row.quantlib, row.one_core)};
    };
    io::write_table({{"workload", io::Align::left},
                     {"paths"},
                     {"QuantLib"},
                     {"CPU 1 core"},
                     {"CPU all"},
                     {"GPU warm"},
                     {"1 core vs QL"}},
                    rows.size(), cells_of, sink);
    sink.write("\n");
}

void write_sharing(const Row& apart, const Row& together, io::Sink& sink) {
    sink.write(fmt::format("Shared paths, left out of all the above: {} strikes\n",
                           io::with_commas(static_cast<double>(apart.trades))));
    const auto cells_of = [&](std::size_t index) {
        std::vector<std::string> cells = {index == 0   ? apart.name
                                          : index == 1 ? together.name
                                                       : "gain"};
        for (const auto time : {&Row::one_core, &Row::all_cores, &Row::gpu_warm}) {
            cells.push_back(index == 2 ? ratio_text(apart.*time, together.*time)
                                       : seconds_text((index == 0 ? apart : together).*time));
        }
        return cells;
    };
    io::write_table({{"on", io::Align::left}, {"CPU 1 core"}, {"CPU all"}, {"GPU warm"}}, 3,
                    cells_of, sink);
    sink.write("\n");
}

void write_text(const Results& results, io::Sink& sink) {
    write_sweep(results.by_trades, true, sink);
    write_sweep(results.by_paths, false, sink);
    if (!results.throughput.empty()) write_throughput(results.throughput, sink);
    if (!results.greeks.empty()) write_greeks(results.greeks, sink);
    if (!results.sharing.empty())
        write_sharing(results.sharing.front(), results.sharing.back(), sink);
    write_risk_table(results.risk, sink);
    if (!results.revaluation.empty()) write_revaluation(results.revaluation, sink);
    for (const std::string& note : results.notes) sink.write(io::printable(note) + '\n');
}

void write_csv(const Results& results, io::Sink& sink) {
    std::string text = "table,workload,trades,paths,path_steps";
    for (const Side& side : sides) text += fmt::format(",{0}_seconds,{0}_scaled", side.key);
    for (const SpeedUp& speed_up : speed_ups) text += fmt::format(",{}", speed_up.key);
    const auto add = [&](const char* key, const Row& row) {
        text += fmt::format("\n{},{},{},{},{}", key, io::csv_cell(row.name), row.trades, row.paths,
                            row.path_steps);
        for (const Side& side : sides) {
            const Time& time = row.*side.time;
            text += time ? fmt::format(",{},{}", time->seconds, time->scaled) : ",,";
        }
        for (const SpeedUp& speed_up : speed_ups)
            text += speed_up.of(row) ? fmt::format(",{}", *speed_up.of(row)) : ",";
    };
    for (const auto& [key, table] : tables) {
        for (const Row& row : results.*table) add(key, row);
    }
    for (const Row& row : risk_as_rows(results.risk)) add("risk", row);
    sink.write(text + '\n');
}

void write_json(const Results& results, io::Sink& sink) {
    io::JsonObject all;
    all.add("version", ULAM_VERSION).add("notes", results.notes);
    for (const auto& [key, table] : tables) {
        std::vector<io::JsonObject> rows;
        for (const Row& row : results.*table) {
            io::JsonObject& entry = rows.emplace_back();
            entry.add("workload", row.name)
                .add("trades", row.trades)
                .add("paths", row.paths)
                .add("path_steps", row.path_steps);
            for (const Side& side : sides) {
                std::optional<io::JsonObject> cell;
                if (const Time& time = row.*side.time)
                    cell.emplace().add("seconds", time->seconds).add("scaled", time->scaled);
                entry.add(side.key, cell);
            }
            for (const SpeedUp& speed_up : speed_ups) entry.add(speed_up.key, speed_up.of(row));
        }
        all.add(key, rows);
    }
    all.add("risk", risk_json(results.risk));
    all.add("gpu_wins_from",
            io::JsonObject()
                .add("trades_warm", break_even(results.by_trades, &Row::gpu_warm, true))
                .add("trades_cold", break_even(results.by_trades, &Row::gpu_cold, true))
                .add("paths_warm", break_even(results.by_paths, &Row::gpu_warm, false))
                .add("paths_cold", break_even(results.by_paths, &Row::gpu_cold, false)));
    sink.write(all.text() + '\n');
}

}  // namespace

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

void write(const Results& results, io::Format format, io::Sink& sink) {
    switch (format) {
        case io::Format::table: return write_text(results, sink);
        case io::Format::csv: return write_csv(results, sink);
        case io::Format::json: return write_json(results, sink);
    }
}

}  // namespace ulam::bench
