#include "api/paths.hpp"

#include <cmath>

#include "engine/exposure/watch.hpp"

namespace ulam {

std::vector<double> sample_paths(const Market& market, double years, std::size_t steps,
                                 std::size_t paths, const Settings& settings, Engine& engine) {
    require(years > 0 && steps > 0 && paths > 0, "paths", "need a horizon, steps and a count");
    std::vector<double> spots;
    const auto simulate = [&](const Workshop& workshop) {
        auto watched = exposure::watch_spots(market, years, workshop.planner.tables());
        Recording& recording = watched.recording;
        for (const std::size_t event : watched.events) {
            for (std::size_t step = 1; step <= steps; ++step)
                recording.events[event].times.push_back(years * step / steps);
        }
        const Grid grid = make_grid(recording, settings.steps_per_year);
        Simulation simulation =
            workshop.planner.lay_out(recording, grid, Sampling::philox, settings.precision);
        Parameters parameters = simulation.kernel->prepare.run(recording.inputs, grid.stretches);
        simulation.shared = std::move(parameters.shared);
        simulation.stretches = std::move(parameters.stretches);

        const auto each = static_cast<std::uint32_t>((paths - 1) / replicates / 128 + 1) * 128;
        const Training trace = {&simulation, each, static_cast<int>(steps) - 1};
        std::vector<float> returns(trace.outputs());
        workshop.device.trace({&trace, 1}, settings.seed, std::array{returns.data()});
        const std::size_t assets = market.underlyings.size();
        for (std::size_t row = 0; row < assets * paths; ++row) {
            const std::size_t asset = row / paths;
            const double today = spots.emplace_back(market.underlyings[asset].spot);
            for (std::size_t step = 0; step < steps; ++step) {
                const std::size_t first = (step * assets + asset) * trace.all_paths();
                spots.push_back(today * std::exp(returns[first + row % paths]));
            }
        }
    };
    engine.run([&](Planner&) { return 1e-8 * static_cast<double>(steps * paths); }, simulate);
    return spots;
}

}  // namespace ulam
