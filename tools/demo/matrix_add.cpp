#include <fmt/format.h>

#include <algorithm>

#include "engine/runtime/stopwatch.hpp"
#include "tools/demo/parts.hpp"

namespace ulam::demo {
namespace {

struct AddTimes {
    Time one_core;
    Time all_cores;
    Time kernel;
    Time with_transfers;
    Time launch;
};

AddTimes time_addition(const Stage& stage, std::size_t count) {
    const std::vector<float> a = small_whole_numbers(count, 1);
    const std::vector<float> b = small_whole_numbers(count, 2);
    std::vector<float> sum(count);
    const auto add = [&](std::size_t first, std::size_t last) {
        std::transform(&a[first], a.data() + last, &b[first], &sum[first], std::plus());
    };
    const auto check_and_clear = [&](std::string_view who) {
        bool is_right = true;
        for (std::size_t i = 0; i < count; ++i) is_right &= std::exchange(sum[i], 9) == a[i] + b[i];
        require_right(is_right, who);
    };
    AddTimes times;
    times.one_core = time_of([&] { add(0, count); });
    check_and_clear("one core");
    times.all_cores = time_of([&] { in_parts(count, stage.threads, add); });
    check_and_clear("the CPU");
    if (!stage.gpu) return times;

    Workbench& gpu = *stage.gpu;
    const std::size_t bytes = count * sizeof(float);
    const std::array card = {gpu.on_card(bytes), gpu.on_card(bytes), gpu.on_card(bytes)};
    const auto launch = [&] {
        gpu.launch("add", count, card[0].get(), card[1].get(), card[2].get(),
                   static_cast<int>(count));
    };
    times.with_transfers = time_on(gpu, [&] {
        gpu.upload(card[0], a.data(), bytes);
        gpu.upload(card[1], b.data(), bytes);
        launch();
        gpu.download(sum.data(), card[2], bytes);
    });
    check_and_clear("the GPU");
    times.kernel = time_on(gpu, launch);
    times.launch = {bench::median_of([&] {
        const Stopwatch stopwatch;
        launch();
        const double seconds = stopwatch.seconds();
        gpu.wait();
        return seconds;
    })};
    return times;
}

}  // namespace

void show_matrix_add(const Stage& stage) {
    using bench::ratio_text;
    using bench::seconds_text;
    Race race("Adding two matrices", "Rows and columns", "Milliseconds");
    bench::Cells cells;
    for (const std::size_t n : {100, 300, 1000, 3000, 10'000}) {
        if (stage.is_quick && n > 1000) break;
        const auto [one, all, kernel, whole, launch] = time_addition(stage, n * n);
        const Time cpu = one.value().seconds < all.value().seconds ? one : all;
        const auto side = static_cast<double>(n);
        cells.push_back({io::with_commas(side) + "²", seconds_text(one), seconds_text(all),
                         seconds_text(kernel), ratio_text(cpu, kernel), seconds_text(whole),
                         ratio_text(cpu, whole), ratio_text(cpu, launch)});
        race.add_milliseconds("CPU, 1 core", side, one);
        race.add_milliseconds("CPU, all cores", side, all);
        race.add_milliseconds("GPU with transfers", side, whole);
        race.add_milliseconds("GPU kernel alone", side, kernel);
        race.add_milliseconds("Wrong: not synchronised", side, launch);
        // The largest size has the last word.
        const std::string job = fmt::format("adds two {}² matrices", page::count_text(n));
        stage.page.finding(
            stage.gpu ? fmt::format("The GPU {} {} the CPU. With the transfers it is {} the CPU.",
                                    job, bench::speed_text(kernel.value(), cpu.value()),
                                    bench::speed_text(whole.value(), cpu.value()))
                      : fmt::format("The CPU {} in {}.", job, seconds_text(cpu)));
        stage.show_times({{"CPU, 1 core", one},
                          {"CPU, all cores", all},
                          {"GPU kernel alone", kernel},
                          {"GPU with transfers", whole}});
    }
    if (stage.gpu) race.chart.series.back().style = page::Series::Style::dashed;
    stage.page.lead_with(race.chart);
    stage.show(bench::make_table(
        "C = A + B, in float",
        {{"size"},
         {"CPU 1 core"},
         {"CPU all"},
         {"kernel"},
         {"speed-up"},
         {"with transfers"},
         {"speed-up"},
         {"false claim"}},
        std::move(cells),
        "Speed-ups are over the quicker CPU time. Transfers are of pageable memory. Every element "
        "is checked.\nThe false claim stops the clock when the launch returns, before the GPU has "
        "done the work."));
}

}  // namespace ulam::demo
