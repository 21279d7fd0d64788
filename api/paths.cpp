#include "api/paths.hpp"

#include "engine/exposure/watch.hpp"

namespace ulam {
namespace {

constexpr double most_spots = 0x1p31;
constexpr std::size_t most_path_steps = 100'000;

/// Checked and in years, as a trade on all its underlyings would see it.
Market resolved_market(const Market& market, double years) {
    std::vector<std::string> names;
    names.reserve(market.underlyings.size());
    for (const Underlying& underlying : market.underlyings) names.push_back(underlying.name);
    require(!names.empty(), "underlyings", "the market has none");
    const std::vector<double> weights(names.size(), 1);
    const Terms terms = names.size() == 1
                            ? Terms(Forward{names[0], market.underlyings[0].spot, years})
                            : Basket{names, OptionType::call, 0, years, weights};
    // Paths come without a numeraire, so their rates are sure, and each `vol` is that of Europeans.
    Market sure = market;
    sure.hull_white.reset();
    for (Currency& currency : sure.currencies) currency.hull_white.reset();
    Market own = MarketIndex(sure).resolve({"", terms}).market;
    if (market.volatilities == Volatilities::implied) return own;
    const MarketIndex index(market);
    for (Underlying& underlying : own.underlyings) {
        const Market alone =
            index.market_of({"", Forward{underlying.name, underlying.spot, years}});
        if (alone.rates && !has_random_rates(alone))
            underlying.model = alone.underlyings.front().model;
    }
    return own;
}

/// `write` runs the simulation, and the result says how its outputs are laid out.
SimulatedPaths trace_paths(const Market& market, double years, std::size_t steps, std::size_t paths,
                           const Settings& settings, Engine& engine,
                           const std::function<Resident(Device&, const Training&)>& write) {
    check(settings);
    require_positive(years, "years");
    require_between(static_cast<double>(steps), 1, most_path_steps, "steps");
    require(paths > 0, "paths", "must be positive");
    const Market resolved = resolved_market(market, years);
    const std::size_t assets = resolved.underlyings.size();
    const std::size_t each = ((paths - 1) / replicates / 128 + 1) * 128;
    const double spots = static_cast<double>(each) * replicates * (steps + 1) * assets;
    require(spots <= most_spots, "paths", "times steps and underlyings must be below 2^31");

    SimulatedPaths result = {.spots = {}, .shape = {assets, paths, steps + 1}};
    const auto simulate = [&](const ExecutionContext& context) {
        auto watched = exposure::watch_levels(resolved, years, context.planner.tables());
        Recording& recording = watched.recording;
        for (const std::size_t event : watched.events) {
            for (std::size_t step = 0; step <= steps; ++step)
                recording.events[event].times.push_back(years * step / steps);
        }
        const Grid grid = make_grid(recording, settings.steps_per_year);
        require(std::ssize(grid.times) > std::ptrdiff_t(steps), "steps",
                "are too short to tell apart");
        Simulation simulation =
            context.planner.lay_out(recording, grid, Sampling::philox, settings.precision);
        Parameters parameters = simulation.kernel->prepare.run(recording.inputs, grid.segments);
        simulation.shared = std::move(parameters.shared);
        simulation.segments = parameters.segments;

        const Training trace = {&simulation, static_cast<std::uint32_t>(each),
                                static_cast<int>(steps)};
        result.strides = {paths, 1, assets * paths};
        result.spots = write(context.device, trace);
    };
    result.run = engine.run([&](Planner&) { return 1e-8 * spots; }, simulate);
    return result;
}

}  // namespace

SimulatedPaths simulate_paths(const Market& market, double years, std::size_t steps,
                              std::size_t paths, const Settings& settings, Engine& engine) {
    return trace_paths(market, years, steps, paths, settings, engine,
                       [&](Device& device, const Training& trace) {
                           return device.trace_in_place(trace, paths, settings.seed);
                       });
}

std::vector<double> sample_paths(const Market& market, double years, std::size_t steps,
                                 std::size_t paths, const Settings& settings, Engine& engine) {
    const auto on_host = [&](Device& device, const Training& trace) {
        return device.Device::trace_in_place(trace, paths, settings.seed);
    };
    const auto [made, shape, strides, run] =
        trace_paths(market, years, steps, paths, settings, engine, on_host);
    std::vector<double> spots;
    spots.reserve(shape[0] * shape[1] * shape[2]);
    for (std::size_t row = 0; row < shape[0] * paths; ++row) {
        const float* path = made.numbers.get() + row / paths * strides[0] + row % paths;
        spots.push_back(market.underlyings[row / paths].spot);
        for (std::size_t time = 1; time <= steps; ++time) spots.push_back(path[time * strides[2]]);
    }
    return spots;
}

}  // namespace ulam
