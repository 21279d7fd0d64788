#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "tools/demo/parts.hpp"

namespace ulam::demo {
namespace {

std::vector<float> some_spots(std::size_t count) {
    std::vector<float> spots(count);
    for (std::size_t i = 0; i < count; ++i) spots[i] = 80 + 0.01F * static_cast<float>(i % 4001);
    return spots;
}

void show_latency(const Stage& stage, Workbench& gpu) {
    constexpr int repeats = 200;
    const auto each = [&](const std::function<void()>& work) {
        const bench::Timing time = time_on(gpu, [&] {
            for (int i = 0; i < repeats; ++i) work();
        });
        return fmt::format("{:.1f} µs", 1e6 * time.seconds / repeats);
    };
    const auto launch = [&] { gpu.launch("nothing", 1); };
    const auto launch_and_wait = [&] {
        launch();
        gpu.wait();
    };
    const Memory word = copy_to(gpu, std::vector{0});
    stage.show(
        bench::make_table("Latency", {{"of", io::Align::left}, {"each"}},
                          {{"an empty kernel, and waiting for it", each(launch_and_wait)},
                           {"an empty kernel, one of many in a row", each(launch)},
                           {"reading 4 bytes back", each([&] { copy_from<int>(gpu, word, 1); })}}));
}

void show_bandwidth(const Stage& stage) {
    const std::size_t most = stage.is_quick ? 1 << 20 : 1 << 28;
    std::vector<std::byte> source(most, std::byte{1});
    std::vector<std::byte> target(most);
    Workbench* gpu = stage.gpu;
    const Memory card = gpu ? gpu->on_card(most) : nullptr;
    const Memory pinned = gpu ? gpu->pinned(most) : nullptr;
    constexpr std::array names = {"within the host", "pageable to GPU", "pinned from GPU",
                                  "pinned to GPU", "pageable from GPU"};
    Race race("Bandwidth", "Bytes in one copy", "GB/s");
    bench::Cells cells;
    for (std::size_t bytes = 1 << 12; bytes <= most; bytes *= 16) {
        std::array<Time, 5> times = {
            time_of([&] { std::memcpy(target.data(), source.data(), bytes); })};
        if (gpu) {
            std::ranges::fill(target, std::byte{0});
            times[1] = time_on(*gpu, [&] { gpu->upload(card, source.data(), bytes); });
            times[2] = time_on(*gpu, [&] { gpu->download(pinned.get(), card, bytes); });
            times[3] = time_on(*gpu, [&] { gpu->upload(card, pinned.get(), bytes); });
            times[4] = time_on(*gpu, [&] { gpu->download(target.data(), card, bytes); });
        }
        require_right(std::memcmp(target.data(), source.data(), bytes) == 0, "a copy");
        const auto size = static_cast<double>(bytes);
        cells.push_back({io::with_commas(size / 1024) + " KiB"});
        for (const std::size_t i : {0, 1, 4, 3, 2}) {
            const auto rate = bench::ratio_of({{1e-9 * size}}, times[i]);
            race.add(names[i], size, rate);
            cells.back().push_back(rate ? bench::three_digits(*rate) : "-");
        }
        // The largest copy has the last word.
        const auto rate_of = [&](std::size_t i) {
            return bench::three_digits(1e-9 * size / times.at(i).value().seconds);
        };
        stage.page.finding(gpu ? fmt::format("Data reach the GPU at {} GB/s from pinned memory, "
                                             "and at {} GB/s from pageable.",
                                             rate_of(3), rate_of(1))
                               : fmt::format("The host copies {} within its memory at {} GB/s.",
                                             cells.back()[0], rate_of(0)));
    }
    stage.page.lead_with(race.chart);
    stage.show(bench::make_table(
        "Bandwidth in GB/s", {{"copy"}, {names[0]}, {names[1]}, {names[4]}, {names[3]}, {names[2]}},
        std::move(cells)));
}

void show_crossover(const Stage& stage) {
    Race race("Where the GPU starts to pay", "Black–Scholes formulas", "Milliseconds");
    bench::Cells cells;
    std::size_t crossover = 0;
    for (std::size_t count = 16; count <= (stage.is_quick ? 1 << 16 : 1 << 24); count *= 4) {
        const std::vector<float> spots = some_spots(count);
        std::vector<float> right(count);
        const auto value = [&](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) right[i] = call_value(spots[i], 0.2F);
        };
        const Time cpu = time_of([&] { in_parts(count, stage.threads, value); });
        Time whole;
        if (Workbench* gpu = stage.gpu) {
            const std::size_t bytes = count * sizeof(float);
            const std::array card = {gpu->on_card(bytes), gpu->on_card(bytes)};
            std::vector<float> values(count);
            whole = time_on(*gpu, [&] {
                gpu->upload(card[0], spots.data(), bytes);
                gpu->launch("value_calls", count, card[0].get(), card[1].get(),
                            static_cast<int>(count), 0.2F, false);
                gpu->download(values.data(), card[1], bytes);
            });
            const auto is_near = [](float a, float b) { return std::abs(a - b) < 1e-4F; };
            require_right(std::ranges::equal(values, right, is_near), "the GPU");
        }
        const bool gpu_wins = bench::ratio_of(cpu, whole).value_or(0) > 1;
        crossover = !gpu_wins ? 0 : crossover > 0 ? crossover : count;
        const auto size = static_cast<double>(count);
        cells.push_back({io::with_commas(size), bench::seconds_text(cpu),
                         bench::seconds_text(whole), bench::ratio_text(cpu, whole)});
        race.add_milliseconds("CPU", size, cpu);
        race.add_milliseconds("GPU with transfers", size, whole);
    }
    std::string caption = "The CPU runs a scalar loop, on all its cores where that repays.";
    if (stage.gpu) {
        caption += crossover == 0 ? " It wins at the largest size."
                                  : fmt::format(" The GPU is ahead from {} formulas.",
                                                io::with_commas(static_cast<double>(crossover)));
    }
    stage.page.add(race.chart);
    stage.show(bench::make_table("The crossover: Black–Scholes formulas, from the host and back",
                                 {{"formulas"}, {"CPU"}, {"GPU"}, {"speed-up"}}, std::move(cells),
                                 caption));
}

void show_residence(const Stage& stage, Workbench& gpu) {
    constexpr int passes = 20;
    const std::size_t count = stage.is_quick ? 1 << 16 : 1 << 22;
    const std::size_t bytes = count * sizeof(float);
    const std::vector<float> spots = some_spots(count);
    const std::array card = {gpu.on_card(bytes), gpu.on_card(bytes)};
    const auto time_passes = [&](bool keeps, std::vector<float>& sums) {
        return time_on(gpu, [&] {
            for (int pass = 0; pass < passes; ++pass) {
                if (pass == 0 || !keeps) gpu.upload(card[0], spots.data(), bytes);
                if (pass > 0 && !keeps) gpu.upload(card[1], sums.data(), bytes);
                gpu.launch("value_calls", count, card[0].get(), card[1].get(),
                           static_cast<int>(count), 0.1F + 0.01F * static_cast<float>(pass),
                           pass > 0);
                if (pass == passes - 1 || !keeps) gpu.download(sums.data(), card[1], bytes);
            }
        });
    };
    std::array sums = {std::vector<float>(count), std::vector<float>(count)};
    const Time copied = time_passes(false, sums[0]);
    const Time kept = time_passes(true, sums[1]);
    require_right(sums[0] == sums[1], "the GPU");
    stage.show(bench::make_table(
        fmt::format("Summing {} options' values over {} volatilities",
                    io::with_commas(static_cast<double>(count)), passes),
        {{"the data is", io::Align::left}, {"time"}, {"speed-up"}},
        {{"copied for each pass", bench::seconds_text(copied)},
         {"kept on the device", bench::seconds_text(kept), bench::ratio_text(copied, kept)}}));
}

}  // namespace

void show_transfer(const Stage& stage) {
    show_bandwidth(stage);
    if (stage.gpu) show_latency(stage, *stage.gpu);
    show_crossover(stage);
    if (stage.gpu) show_residence(stage, *stage.gpu);
}

}  // namespace ulam::demo
