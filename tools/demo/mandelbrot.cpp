#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/cpu/simd.hpp"
#include "engine/runtime/parallel.hpp"
#include "tools/demo/mandelbrot_simd.hpp"
#include "tools/demo/parts.hpp"

namespace ulam::demo {
namespace {

/// From 0 for a point that leaves at once to 1 for one that stays.
double depth_of(const View& view, int count) {
    return std::log(count) / std::log(view.most_iterations);
}

std::string in_letters(const View& view) {
    constexpr std::string_view shades = "  ..::--==+*#%@";
    constexpr int columns = 78;
    constexpr int rows = 25;
    std::string text;
    for (int row = 0; row < rows; ++row, text += '\n') {
        for (int column = 0; column < columns; ++column) {
            const int count = iterations_at(view, column * view.width / columns,
                                            (2 * row + 1) * view.height / (2 * rows));
            text += shades[static_cast<std::size_t>(depth_of(view, count) * (shades.size() - 1))];
        }
    }
    return text + '\n';
}

page::Picture in_colour(const View& view, const std::vector<int>& counts) {
    page::Picture picture = {"The Mandelbrot set", {}, view.width, {}};
    for (const int count : counts) {
        const double depth = count == view.most_iterations ? -1 : depth_of(view, count);
        for (const double level :
             {3.2 * depth - 1.1, 2.6 * depth - 0.6, 1.1 - 3 * std::abs(depth - 0.35)})
            picture.colours.push_back(static_cast<std::uint8_t>(255 * std::clamp(level, 0.0, 1.0)));
    }
    return picture;
}

}  // namespace

void show_mandelbrot(const Stage& stage) {
    const int width = stage.is_quick ? 384 : 1920;
    const int height = width * 2 / 3;
    const View view = {-2.4F, 1.2F, 3.6F / static_cast<float>(width), width, height, 1000};
    const std::size_t pixels = static_cast<std::size_t>(width) * height;
    std::vector<int> right(pixels);
    const Time scalar = time_of([&] {
        for (int i = 0; i < width * height; ++i)
            right[i] = iterations_at(view, i % width, i / width);
    });

    page::Bars bars = {"Speed-up over a scalar loop on one core", {}, {}, false, false};
    bench::Cells cells;
    std::vector<std::pair<std::string, Time>> times;
    const auto add = [&](const std::string& name, const Time& time,
                         const std::vector<int>& counts) {
        require_right(counts == right, name);
        cells.push_back({name, bench::seconds_text(time), bench::ratio_text(scalar, time)});
        bars.bars.push_back({name, bench::ratio_of(scalar, time).value()});
        times.emplace_back(name, time);
    };
    add("scalar, 1 core", scalar, right);
    Time quickest;
    for (const bool on_all : {false, true}) {
        std::vector<int> counts(pixels);
        const Time time = time_of([&] {
            parallel_for(height, on_all ? stage.threads : 1, [&](std::size_t row, unsigned) {
                iterate_row_in_vectors(view, static_cast<int>(row), &counts[row * width]);
            });
        });
        add(fmt::format("{}, {}", cpu::simd_name(), on_all ? "all cores" : "1 core"), time, counts);
        quickest = time;
    }
    if (Workbench* gpu = stage.gpu) {
        std::vector<int> counts(pixels);
        const Memory card = gpu->on_card(pixels * sizeof(int));
        const auto launch = [&] { gpu->launch("mandelbrot", pixels, view, card.get()); };
        const Time whole = time_on(*gpu, [&] {
            launch();
            gpu->download(counts.data(), card, pixels * sizeof(int));
        });
        add("GPU, with the copy back", whole, counts);
        quickest = whole;
        add("GPU, kernel alone", time_on(*gpu, launch), counts);
    }
    stage.sink.write(in_letters(view));
    stage.page.finding(fmt::format("{} draws it in {}, {} a scalar loop.",
                                   stage.gpu ? "The GPU" : "The CPU, on all its vectors and cores,",
                                   bench::seconds_text(quickest),
                                   bench::speed_text(quickest.value(), scalar.value())));
    stage.show_times(times);
    stage.page.lead_with(in_colour(view, right));
    stage.page.add(bars);
    stage.show(bench::make_table(fmt::format("{} × {} pixels, up to {} iterations, in float", width,
                                             height, view.most_iterations),
                                 {{"on", io::Align::left}, {"time"}, {"speed-up"}},
                                 std::move(cells),
                                 "Every way gives the same count at every pixel."));
}

}  // namespace ulam::demo
