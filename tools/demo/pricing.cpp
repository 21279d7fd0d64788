#include <fmt/format.h>

#include <algorithm>

#include "api/paths.hpp"
#include "tools/bench/experiments.hpp"
#include "tools/demo/parts.hpp"

namespace ulam::demo {
namespace {

constexpr double note_years = 3;
constexpr int note_weeks = 156;
constexpr int weeks_in_quarter = 13;
constexpr double note_barrier = 70;

bench::Batch autocallable_note() {
    const Autocallable terms = {.underlyings = {"INDEX"},
                                .notional = 100,
                                .expiry = note_years,
                                .observations = EvenlySpaced{note_weeks / weeks_in_quarter},
                                .autocall_level = {1},
                                .coupon = 0.02,
                                .coupon_level = note_barrier / 100,
                                .knock_in_level = note_barrier / 100,
                                .monitoring = Schedule(EvenlySpaced{note_weeks}),
                                .first_call = 4};
    bench::Batch note = {"autocallable", {{"note", terms}}, {.rate = 0.03}};
    note.market.underlyings = {{.name = "INDEX", .spot = 100, .model = BlackScholes{0.25}}};
    return note;
}

page::LineChart note_paths(const Market& market, Engine& engine) {
    constexpr std::size_t count = 24;
    const std::vector<double> spots =
        sample_paths(market, note_years, note_weeks, count, {}, engine);
    page::LineChart chart;
    chart.title = "Paths of the index, until the note ends";
    chart.x.title = "Years";
    chart.y.title = "Level";
    chart.levels = {{"called above", 100}, {"knocked in below", note_barrier}};
    std::set<page::Tone> named;
    for (std::size_t path = 0; path < count; ++path) {
        page::Series& series = chart.series.emplace_back();
        bool is_called = false;
        for (int week = 0; week <= note_weeks && !is_called; ++week) {
            series.x.push_back(note_years * week / note_weeks);
            series.y.push_back(spots[path * (note_weeks + 1) + week]);
            is_called = week >= 4 * weeks_in_quarter && week % weeks_in_quarter == 0 &&
                        series.y.back() >= 100;
        }
        const bool loses = !is_called && std::ranges::min(series.y) < note_barrier;
        series.tone = is_called ? page::Tone::good : loses ? page::Tone::bad : page::Tone::warning;
        if (named.insert(series.tone).second)
            series.name = is_called ? "called" : loses ? "repaid at a loss" : "repaid at the end";
    }
    return chart;
}

void show_convergence(const Stage& stage, const bench::Batch& note, Engine& engine) {
    Race prices("The price, with its 95% interval", "Paths", "Price");
    prices.chart.y.kind = page::Axis::Kind::linear;
    Race errors("Its standard error", "Paths", "Standard error");
    bench::Cells cells;
    for (std::uint64_t paths = 1 << 10; paths <= (stage.is_quick ? 1 << 14 : 1 << 22); paths *= 4) {
        const auto size = static_cast<double>(paths);
        cells.push_back({io::with_commas(size)});
        std::vector<Price> found;
        for (const auto& [rng, name] : {std::pair{Rng::philox, "Philox"}, {Rng::sobol, "Sobol"}}) {
            const Price& price = found.emplace_back(bench::only_price(
                engine.price(note.trades, note.market, {.paths = paths, .rng = rng})));
            prices.add(name, size, price.value);
            prices.chart.series[found.size() - 1].error.push_back(2 * price.std_error);
            errors.add(name, size, price.std_error);
            cells.back().push_back(fmt::format("{:.4f} ± {:.4f}", price.value, price.std_error));
        }
        const double spread = std::hypot(found[0].std_error, found[1].std_error);
        require_right(std::abs(found[0].value - found[1].value) < 6 * spread, "a generator");
        cells.back().push_back(
            bench::three_digits(std::pow(found[0].std_error / found[1].std_error, 2)) + 'x');
    }
    stage.page.add(prices.chart);
    stage.page.add(errors.chart);
    stage.show(bench::make_table(
        "A three-year autocallable", {{"paths"}, {"Philox"}, {"Sobol"}, {"paths saved"}},
        std::move(cells),
        "It pays 2% a quarter above 70, and is called at 100 from the first year on. A weekly "
        "close below 70 knocks in a put.\nThe volatility is 25% and the rate 3%."));
}

}  // namespace

void show_pricing(const Stage& stage) {
    const bench::Batch note = autocallable_note();
    std::vector<std::string> notes;
    bench::Sides sides(
        {stage.gpu ? DeviceChoice::Kind::gpu : DeviceChoice::Kind::cpu, stage.ordinal},
        stage.threads, notes);
    Engine& quickest = sides.gpu ? *sides.gpu : sides.all_cores;
    stage.page.lead_with(note_paths(note.market, quickest));
    show_convergence(stage, note, quickest);

    const double share = stage.is_quick ? 2e-3 : 2e-4;
    const bench::Row row = bench::time_to_accuracy(note, share, 4, sides).front();
    page::Bars bars = {"The race: milliseconds to the same error", {}, {}, false, false};
    for (const auto& [name, time] : {std::pair{"QuantLib, 1 core", row.quantlib},
                                     {"Ulam, 1 core", row.one_core},
                                     {"Ulam, all cores", row.all_cores},
                                     {"Ulam, GPU", row.gpu_warm}}) {
        if (time) bars.bars.push_back({name, 1e3 * time->seconds});
    }
    bench::state_speed(row, fmt::format("Pricing the note to {:g}%", 100 * share), stage.page);
    stage.page.add(bars);
    stage.show(bench::accuracy_table({row}, share));
}

}  // namespace ulam::demo
