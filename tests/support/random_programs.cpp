#include "tests/support/random_programs.hpp"

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "engine/cpu/cpu_device.hpp"
#include "engine/greeks/inputs.hpp"
#include "engine/plan/grid.hpp"
#include "engine/plan/plan.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {
namespace {

using ir::Op;
using Lanes = std::vector<double>;

constexpr int width = 3;

class Generator {
public:
    explicit Generator(unsigned seed) : random_(seed) {}

    Recording run() && {
        const Lanes numbers = {real(), real(), real()};
        const Lanes quotes = {real() + 1e-4, real() + 2e-4, real() + 3e-4, real() + 4e-4};
        uniforms_ = {recorder_.terms(numbers) * recorder_.quotes({&quotes[1], 3}),
                     recorder_.quotes({quotes.data(), 1}),
                     recorder_.terms({&numbers[1], 1}),
                     recorder_.leaf(Op::segment_end),
                     0.1 * recorder_.leaf(Op::step),
                     0.5};
        states_.reserve(5);
        for (int i = 0; i < 5; ++i)
            states_.push_back(
                recorder_.state(i < 2 ? uniforms_[i] : real(), i % 2 == 0 ? width : 1));

        Recording result;
        result.streams = {11, 12, 13};
        in_step_ = true;
        recorder_.program.step = section();
        in_step_ = false;
        const int dates = 3 + below(12);
        for (int event = 0; event < 4; ++event) {
            recorder_.program.events.push_back(section());
            std::vector<double>& times = result.events.emplace_back().times;
            const int density = below(5);
            for (int date = 0; date <= dates; ++date) {
                if (below(4) < density || (event == 3 && date == dates))
                    times.push_back(0.1 * date);
            }
        }
        recorder_.program.result = recorder_.id(sum_over(formula(2) + states_[0] * states_[1]));
        result.program = recorder_.program;
        result.inputs = recorder_.inputs;
        return result;
    }

private:
    int below(int count) { return static_cast<int>(random_() % count); }
    double real() { return below(2001) / 1000.0 - 1; }

    ir::Section section() {
        return recorder_.section([&] {
            for (int count = 1 + below(4); count > 0; --count) {
                State& state = states_[below(5)];
                // Bounded, so that rounding errors do not grow from step to step.
                const Value value =
                    below(4) == 0 ? Value(states_[below(5)]) : min(max(formula(3), -2), 2);
                state = Value(state).width() == 1 ? max_over(value) : value;
            }
        });
    }

    Value formula(int depth) {
        if (depth == 0) {
            if (in_step_ && below(3) == 0) return recorder_.leaf(Op::draw, 0, width);
            return below(3) == 0 ? uniforms_[below(6)] : Value(states_[below(5)]);
        }
        const Value a = formula(depth - 1);
        const Value b = formula(below(depth));
        switch (below(10)) {
            case 0: return a * b + formula(0);
            case 1: return a - b;
            case 2: return a / (b * b + 1);
            case 3: return sqrt(abs(a) + 1) * normal_cdf(b);
            case 4: return log(a * a + 1) + exp(-abs(b));
            case 5: return select(a + 0.0123 < b, a, b * 0.5);
            case 6: {
                const Condition seldom = scheme_less(a, b - 0.0123);
                const Value inside = exp(-abs(b)) * formula(depth - 1);
                return branch(seldom, inside, a) * branch(seldom, inside * inside + b, 0.3);
            }
            case 7: return sum_over(a) * 0.3 + min_over(b);
            case 8: return slice(a, below(a.width()), 1) + b;
            default: return a + b;
        }
    }

    std::mt19937 random_;
    Recorder recorder_;
    std::vector<Value> uniforms_;
    std::vector<State> states_;
    bool in_step_ = false;
};

/// One path, one section at a time, with no optimisation.
class PlainPath {
public:
    PlainPath(const Recording& recording, unsigned replicate, unsigned path)
        : recording_(recording),
          program_(recording.program),
          replicate_(replicate),
          path_(path),
          values_(program_.code.size()) {}

    double run(const Grid& grid) && {
        segment_ = grid.segments.front();
        for (const ir::Id initial : program_.initial) states_.push_back(value(initial));
        run_events(grid.events.front());
        for (const SegmentTimes& segment : grid.segments) {
            segment_ = segment;
            for (step_in_segment_ = 0; step_in_segment_ < segment.steps;) {
                ++step_in_segment_;
                apply(program_.step);
                run_events(grid.events[++step_]);
            }
        }
        forget_values();
        return value(program_.result).front();
    }

private:
    void run_events(EventSet events) {
        for (std::size_t i = 0; i < program_.events.size(); ++i) {
            if (events >> i & 1U) apply(program_.events[i]);
        }
    }

    void apply(const ir::Section& section) {
        forget_values();
        std::vector<Lanes> next = states_;
        for (const ir::Assignment& assignment : section)
            next[assignment.state] = value(assignment.value);
        states_ = std::move(next);
    }

    void forget_values() {
        for (Lanes& lanes : values_) lanes.clear();
    }

    [[nodiscard]] double normal(int factor) const {
        const PhiloxWords words =
            philox({step_ / 4, recording_.streams[factor], path_, replicate_}, philox_keys(1));
        const bool early = step_ % 4 < 2;
        const double angle =
            static_cast<int>(early ? words.y : words.w) * std::numbers::pi * 0x1p-31;
        return std::sqrt(-2 * std::log(((early ? words.x : words.z) + 0.5) * 0x1p-32)) *
               (step_ % 2 == 0 ? std::cos(angle) : std::sin(angle));
    }

    const Lanes& value(ir::Id id) {
        if (id == ir::none) return zero_;
        Lanes& out = values_[id];
        if (!out.empty()) return out;
        const ir::Instruction& instruction = program_.code[id];
        const Lanes& a = value(instruction.operands[0]);
        const Lanes& b = value(instruction.operands[1]);
        const Lanes& c = value(instruction.operands[2]);
        out.resize(instruction.width);
        for (int lane = 0; lane < instruction.width; ++lane) {
            const int index = instruction.index + lane;
            switch (instruction.op) {
                case Op::constant: out[lane] = instruction.constant; break;
                case Op::quote: out[lane] = recording_.inputs.quotes[index]; break;
                case Op::term: out[lane] = recording_.inputs.terms[index]; break;
                case Op::segment_end: out[lane] = segment_.end; break;
                case Op::step: out[lane] = step_in_segment_; break;
                case Op::state: out[lane] = states_[instruction.index][lane]; break;
                case Op::draw: out[lane] = normal(index); break;
                case Op::slice: out[lane] = a[index]; break;
                case Op::sum_over: out[lane] = std::accumulate(a.begin(), a.end(), 0.0); break;
                case Op::min_over: out[lane] = *std::min_element(a.begin(), a.end()); break;
                case Op::max_over: out[lane] = *std::max_element(a.begin(), a.end()); break;
                default:
                    out[lane] = ir::evaluate(instruction.op, a[lane % a.size()], b[lane % b.size()],
                                             c[lane % c.size()]);
            }
        }
        return out;
    }

    const Recording& recording_;
    const ir::Program& program_;
    unsigned replicate_;
    unsigned path_;
    const Lanes zero_ = {0};
    /// Those that the section at hand has needed so far. The rest are empty.
    std::vector<Lanes> values_;
    std::vector<Lanes> states_;
    SegmentTimes segment_{};
    int step_in_segment_ = 0;
    unsigned step_ = 0;
};

}  // namespace

void check_random_programs(Device& device, int programs) {
    constexpr unsigned paths = 21;
    const Market market{.underlyings = {{.name = "unused", .spot = 1, .model = BlackScholes{0.0}}}};
    Planner planner;
    for (int seed = 0; seed < programs; ++seed) {
        const Recording recording = Generator(seed).run();
        const Plan plan =
            planner.plan(recording, market, {.rng = Rng::philox, .precision = Precision::full});
        const Job job = {&plan.simulation, {Purpose::pricing, 0, paths}, {plan.own.data()}};
        const unsigned replicate = seed % replicates;
        const Grid grid = make_grid(recording, std::nullopt);
        double expected = 0;
        for (unsigned path = 0; path < paths; ++path)
            expected += PlainPath(recording, replicate, path).run(grid);
        const double found = device.run({&job, 1}, 1, nullptr).front().sums[replicate];
        BOOST_TEST(std::abs(found - expected) < 1e-8,
                   "program " << seed << ": " << found << " for " << expected);
    }
}

void check_random_adjoints(Device& device, int programs) {
    constexpr PathRange paths = {Purpose::pricing, 0, 3};
    constexpr double bump = 1e-7;
    const std::unique_ptr<Device> cpu = make_cpu_device(1);
    Planner planner;
    int felt = 0;
    for (int seed = 0; seed < programs; ++seed) {
        const Recording recording = Generator(seed).run();
        const Grid grid = make_grid(recording, std::nullopt);
        MarketInputs inputs(recording.inputs, MarketState(single(0, 0, BlackScholes{0.0})),
                            grid.segments, {std::vector<double>(grid.segments.size()), {}});
        const auto lay_out = [&](Recording copy, Adjoint adjoint) {
            const Sampling sampling = seed % 2 == 0 ? Sampling::philox : Sampling::bridge;
            return planner.lay_out(copy, grid, sampling, Precision::full, adjoint);
        };
        Simulation adjoint = lay_out(recording, Adjoint::full);
        inputs.apply({}, adjoint, planner.tables());
        const Job job = {&adjoint, paths, {}};
        const auto gradient =
            inputs.gradient(adjoint, device.differentiate({&job, 1}, 1).front(), {}, 1);

        Simulation plain = lay_out(recording, Adjoint::none);
        const unsigned replicate = seed % replicates;
        const auto value = [&](std::size_t quote, double step) {
            ir::Inputs bumped = recording.inputs;
            bumped.quotes[quote] += step;
            const Parameters parameters = plain.kernel->prepare.run(bumped, grid.segments);
            plain.shared = parameters.shared;
            plain.segments = parameters.segments;
            const Job moved = {&plain, paths, {parameters.own.data()}};
            return cpu->run({&moved, 1}, 1, nullptr).front().sums[replicate];
        };
        for (std::size_t quote = 0; quote < recording.inputs.quotes.size(); ++quote) {
            const double expected = (value(quote, bump) - value(quote, -bump)) / (2 * bump);
            const double found = gradient[quote][replicate];
            felt += std::abs(expected) > 1e-3 ? 1 : 0;
            BOOST_TEST(
                std::abs(found - expected) < 1e-5 * (1 + std::abs(expected)),
                "program " << seed << ", quote " << quote << ": " << found << " for " << expected);
        }
    }
    BOOST_TEST(felt > programs);
}

}  // namespace ulam::test
