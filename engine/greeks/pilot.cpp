#include "engine/greeks/pilot.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>

#include "models/knock.hpp"

namespace ulam {
namespace {

constexpr std::size_t most_pilot_paths = 4096;
constexpr std::size_t fewest_pilot_paths = 256;
constexpr std::size_t most_pilot_numbers = std::size_t{16} << 20;

/// A level that is switched off, or an extreme not yet started, is far beyond all others.
bool is_gap_set(float gap) { return std::abs(gap) < 1e18; }

std::vector<int> steps_to_sample(const Breakpoints& breakpoints, const Grid& grid) {
    std::set<int> chosen;
    for (const Breakpoint& breakpoint : breakpoints.list()) {
        const std::vector<int> own = steps_of(breakpoint.events, grid);
        for (const std::size_t later : {std::size_t{1}, own.size() / 2, own.size() - 1}) {
            const std::size_t place = std::min(later, own.size() - 1);
            chosen.insert({own[place], own[place == 0 ? 0 : place - 1]});
        }
        chosen.insert(steps_of(breakpoint.events | breakpoint.sources, grid).front());
    }
    return {chosen.begin(), chosen.end()};
}

/// What `GapSamples` holds for each step, as formulas of an event that follows all others.
std::vector<Value> record_gaps(Recorder& recorder, const Breakpoints& breakpoints,
                               ir::Id variance_rate) {
    std::vector<Value> outputs = {variance_rate == ir::none ? 1 : recorder.value(variance_rate)};
    for (const Breakpoint& breakpoint : breakpoints.list()) {
        const ir::Instruction instruction = recorder.program.code[breakpoint.id];
        const Value gap = gap_of(instruction, recorder);
        State last = recorder.state(beyond_all, instruction.width);
        const ir::Assignment keeps = recorder.section([&] { last = gap; }).front();
        for (std::size_t i = 0; i < recorder.program.events.size(); ++i) {
            if ((breakpoint.events >> i & 1U) != 0) recorder.program.events[i].push_back(keeps);
        }
        for (int lane = 0; lane < instruction.width; ++lane)
            outputs.insert(outputs.end(), {slice(last, lane, 1), slice(gap, lane, 1)});
    }
    return outputs;
}

}  // namespace

std::vector<int> steps_of(EventSet events, const Grid& grid) {
    std::vector<int> steps;
    for (int step = 1; step <= grid.steps(); ++step) {
        if ((grid.events[step] & events) != 0) steps.push_back(step);
    }
    return steps;
}

std::vector<int> early_watching_steps(const Breakpoints& breakpoints, const Grid& grid) {
    constexpr std::size_t most_dates = 100;
    const std::vector<int> dates = steps_of(breakpoints.watching(), grid);
    std::vector<int> steps;
    for (std::size_t i = 1; i < std::min(dates.size(), most_dates); i += i / 2 + 1)
        steps.push_back(dates[i]);
    return steps;
}

double sample_quantile(std::vector<float> values, double share) {
    const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
}

std::optional<GapSamples> GapSamples::draw(const Recording& recording, const Grid& grid,
                                           const Breakpoints& breakpoints,
                                           const ir::SharedTable& rule, Precision precision,
                                           std::size_t greeks_paths, Planner& planner,
                                           Device& cpu) {
    GapSamples samples;
    samples.paths_ =
        std::clamp(std::bit_floor(greeks_paths / 4), fewest_pilot_paths, most_pilot_paths);
    samples.steps_ = steps_to_sample(breakpoints, grid);
    std::ranges::set_union(samples.steps_, early_watching_steps(breakpoints, grid),
                           std::back_inserter(samples.all_steps_));
    samples.first_output_ = {1};
    for (const Breakpoint& breakpoint : breakpoints.list()) {
        const std::size_t lanes = recording.program.code[breakpoint.id].width;
        samples.first_output_.push_back(samples.first_output_.back() + 2 * lanes);
    }
    const std::size_t rows = samples.all_steps_.size() * samples.first_output_.back();
    if (rows * most_pilot_paths > most_pilot_numbers ||
        recording.events.size() >= std::numeric_limits<EventSet>::digits)
        return std::nullopt;

    Recorder recorder;
    recorder.program = recording.program;
    const std::vector<Value> outputs = record_gaps(recorder, breakpoints, recording.variance_rate);
    recorder.program.events.push_back(recorder.section([&] {
        for (const Value& output : outputs) {
            State state = recorder.state(0, 1);
            recorder.output(state);
            state = output;
        }
    }));
    recorder.program.result = recorder.id(0);
    Recording pilot = recording;
    pilot.program = std::move(recorder.program);
    pilot.events.push_back({.role = EventTimes::Role::internal});
    Grid sampled = grid;
    for (const int step : samples.all_steps_) sampled.events[step] |= 1U << recording.events.size();

    // A mixture chooses its measure by a Sobol point.
    const Sampling sampling =
        recording.measure == MeasureChange() ? Sampling::philox : Sampling::bridge;
    Simulation simulation = planner.lay_out(pilot, sampled, sampling, precision);
    Parameters parameters = simulation.kernel->prepare.run(pilot.inputs, grid.segments);
    simulation.shared = std::move(parameters.shared);
    simulation.segments = parameters.segments;
    simulation.rule = rule;
    samples.numbers_.resize(rows * samples.paths_);
    const Training training = {&simulation, static_cast<std::uint32_t>(samples.paths_ / replicates),
                               static_cast<int>(samples.all_steps_.size()) - 1};
    cpu.trace({&training, 1}, 0, std::array{samples.numbers_.data()});
    return samples;
}

GapSamples::Sample GapSamples::raw_output(int step, std::size_t index) const {
    const auto found = std::ranges::find(all_steps_, step);
    if (found == all_steps_.end()) return {};
    const std::size_t row = (found - all_steps_.begin()) * first_output_.back() + index;
    return std::span(numbers_).subspan(row * paths_, paths_);
}

GapSamples::Sample GapSamples::output(int step, std::size_t index) const {
    const Sample sample = raw_output(step, index);
    return std::ranges::all_of(sample, is_gap_set) ? sample : Sample();
}

bool GapSamples::is_switched_off(int step, std::size_t breakpoint, int lane) const {
    const Sample sample =
        raw_output(step, first_output_[breakpoint] + 2 * static_cast<std::size_t>(lane));
    return !sample.empty() && std::ranges::none_of(sample, is_gap_set);
}

GapSamples::Sample GapSamples::last_gap(int step, std::size_t breakpoint, int lane) const {
    return output(step, first_output_[breakpoint] + 2 * static_cast<std::size_t>(lane));
}

GapSamples::Sample GapSamples::current_gap(int step, std::size_t breakpoint, int lane) const {
    return output(step, first_output_[breakpoint] + 2 * static_cast<std::size_t>(lane) + 1);
}

}  // namespace ulam
