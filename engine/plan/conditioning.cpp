#include "engine/plan/conditioning.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "engine/compile/evaluator.hpp"
#include "engine/compile/graph.hpp"
#include "engine/plan/shift_response.hpp"

namespace ulam {
namespace {

using ir::Id;
using ir::Op;
using Form = ShiftResponse::Form;

constexpr int points = 16;
/// The points are the quantiles of a logistic law of this scale. Their weights then add up to 1
/// within 1e-4 on every path, and exactly in the mean.
constexpr double logistic_scale = 0.9;
/// Solving for the common direction takes formulas in the square of the assets.
constexpr int most_assets = 24;
constexpr double least_slope = 1e-30;
constexpr double beyond_any_shift = 1e30;

Value lane_of(const Value& value, int lane) {
    return value.width() == 1 ? value : slice(value, lane, 1);
}

/// Rewrites a recording's formulas at `points` shifts c of its normals: see `ShiftResponse`.
class ShiftedPayoff {
public:
    /// `recorder` holds a copy of the recording's program. `shifts` has a lane for each.
    ShiftedPayoff(const Recording& recording, const ShiftResponse& response, Recorder& recorder,
                  const Value& shifts, bool finds_crossings)
        : recording_(recording),
          program_(recording.program),
          response_(response),
          recorder_(recorder),
          shifts_(shifts),
          finds_crossings_(finds_crossings) {}

    /// One lane of a formula, with a lane for each shift unless it is the same at all.
    Value at_shifts(Id id, int lane) {
        if (program_.code[id].width == 1) lane = 0;
        if (const auto found = known_.find({id, lane}); found != known_.end()) return found->second;
        const Form form = response_.of(id);
        Value result = form == Form::general ? work_out(program_.code[id], lane)
                                             : lane_of(recorder_.value(id), lane);
        if (form == Form::rising) result = lane_of(slope(id), lane) * shifts_ + result;
        return known_[{id, lane}] = result;
    }

private:
    using Update = std::function<Value(Id assigned)>;

    /// Assigns `twin` wherever the program assigns `state`.
    void follow(int state, State twin, const Update& update) {
        for (std::size_t i = 0; i <= program_.events.size(); ++i) {
            const ir::Section& section = i == 0 ? program_.step : program_.events[i - 1];
            const auto found = std::ranges::find(section, state, &ir::Assignment::state);
            if (found == section.end()) continue;
            const Value value = update(found->value);
            const ir::Assignment assignment = recorder_.section([&] { twin = value; }).front();
            (i == 0 ? recorder_.program.step : recorder_.program.events[i - 1])
                .push_back(assignment);
        }
    }

    Value slope(Id id) {
        if (response_.of(id) == Form::fixed) return 0;
        const auto shock = std::ranges::find(recording_.linear_shocks, id, &LinearShock::shock);
        if (shock != recording_.linear_shocks.end()) return sqrt(recorder_.value(shock->variance));
        const ir::Instruction& instruction = program_.code[id];
        const auto [a, b, unused] = instruction.operands;
        if (instruction.op == Op::state) {
            if (!slopes_.contains(instruction.index)) {
                const State twin = recorder_.state(0, instruction.width);
                slopes_.emplace(instruction.index, twin);
                follow(instruction.index, twin, [&](Id assigned) { return slope(assigned); });
            }
            return slopes_.at(instruction.index);
        }
        const bool is_first = response_.of(a) == Form::rising;
        const Value own = slope(is_first ? a : b);
        switch (instruction.op) {
            case Op::add: return is_first && response_.of(b) == Form::rising ? own + slope(b) : own;
            case Op::multiply: return own * recorder_.value(is_first ? b : a);
            case Op::divide: return own / recorder_.value(b);
            case Op::slice:
                return own.width() == 1 ? own : slice(own, instruction.index, instruction.width);
            case Op::sum_over:
                return own.width() == 1 ? own * program_.code[a].width : sum_over(own);
            default: return own;
        }
    }

    Value work_out(const ir::Instruction& instruction, int lane) {
        const auto [a, b, c] = instruction.operands;
        Op op = instruction.op;
        if (op == Op::state) return copies_of(instruction.index, lane);
        if (op == Op::slice) return at_shifts(a, instruction.index + lane);
        if (!ir::is_lanewise(op)) {
            op = op == Op::sum_over ? Op::add : op == Op::min_over ? Op::min : Op::max;
            Value result = at_shifts(a, 0);
            for (int i = 1; i < program_.code[a].width; ++i)
                result = Value::apply({.op = op}, {result, at_shifts(a, i)});
            return result;
        }
        if (finds_crossings_ && ir::is_comparison(op) && instruction.width == 1) {
            const bool strict = op == Op::less;
            if (response_.is_constant(b) && compares_extremes(a))
                return is_below(a, recorder_.value(b), strict);
            if (response_.is_constant(a) && compares_extremes(b))
                return 1 - is_below(b, recorder_.value(a), !strict);
        }
        const ir::Instruction same = {.op = op == Op::branch ? Op::select : op,
                                      .role = instruction.role};
        const Value first = at_shifts(a, lane);
        if (b == ir::none) return Value::apply(same, {first});
        const Value second = at_shifts(b, lane);
        if (c == ir::none) return Value::apply(same, {first, second});
        return Value::apply(same, {first, second, at_shifts(c, lane)});
    }

    Value copies_of(int state, int lane) {
        if (!copies_.contains({state, lane})) {
            const State twin =
                recorder_.state(lane_of(recorder_.value(program_.initial[state]), lane), points);
            copies_.emplace(std::pair{state, lane}, twin);
            follow(state, twin, [&](Id assigned) { return at_shifts(assigned, lane); });
        }
        return copies_.at({state, lane});
    }

    /// Whether a formula is a running extreme, or the least or most of their gaps from constants.
    [[nodiscard]] bool compares_extremes(Id id) const {
        const ir::Instruction& instruction = program_.code[id];
        const auto [a, b, unused] = instruction.operands;
        switch (instruction.op) {
            case Op::state:
                return instruction.width == 1 && response_.is_extreme(instruction.index);
            case Op::min:
            case Op::max: return compares_extremes(a) && compares_extremes(b);
            case Op::subtract:
                return response_.is_constant(a) ? compares_extremes(b)
                                                : response_.is_constant(b) && compares_extremes(a);
            default: return false;
        }
    }

    /// At each shift: whether a formula that `compares_extremes` is below a constant level.
    Value is_below(Id id, const Value& level, bool strict) {
        const ir::Instruction& instruction = program_.code[id];
        const auto [a, b, unused] = instruction.operands;
        if (instruction.op == Op::state) {
            // Only an extreme that has had no variance can equal its level.
            constexpr double tie = 1e-12;
            return (shifts_ < crossing(instruction.index, level + (strict ? -tie : tie))).truth;
        }
        if (instruction.op == Op::subtract) {
            return response_.is_constant(b) ? is_below(a, level + recorder_.value(b), strict)
                                            : 1 - is_below(b, recorder_.value(a) - level, !strict);
        }
        const Value first = is_below(a, level, strict);
        const Value second = is_below(b, level, strict);
        return instruction.op == Op::min ? max(first, second) : first * second;
    }

    /// The shift below which a running extreme is below the level.
    Value crossing(int state, const Value& level) {
        const State twin = recorder_.state(threshold(program_.initial[state], level), 1);
        follow(state, twin, [&](Id assigned) {
            const ir::Instruction& update = program_.code[assigned];
            const auto [a, b, unused] = update.operands;
            const bool is_first =
                program_.code[a].op == Op::state && program_.code[a].index == state;
            const Value latest = threshold(is_first ? b : a, level);
            return update.op == Op::min ? max(twin, latest) : min(twin, latest);
        });
        return twin;
    }

    /// Lane by lane, the shift below which a monotone formula is below the level.
    Value threshold(Id id, const Value& level) {
        const auto value = [&](Id of) { return recorder_.value(of); };
        if (response_.of(id) == Form::fixed)
            return select(scheme_less(value(id), level), beyond_any_shift, -beyond_any_shift);
        const ir::Instruction& instruction = program_.code[id];
        const auto [a, b, unused] = instruction.operands;
        // What is fixed goes over to the level, where it is often the same on all paths.
        const bool is_first = response_.of(a) != Form::fixed;
        const Id moving = is_first ? a : b;
        const Id other = is_first ? b : a;
        const bool has_fixed = other != ir::none && response_.of(other) == Form::fixed;
        if (has_fixed && instruction.op == Op::add) return threshold(moving, level - value(other));
        if (instruction.op == Op::subtract) return threshold(a, level + value(b));
        if (has_fixed && instruction.op == Op::multiply)
            return threshold(moving, level / value(other));
        if (instruction.op == Op::divide) return threshold(a, level * value(b));
        if (response_.of(id) == Form::rising)
            return (level - value(id)) / (slope(id) + least_slope);
        switch (instruction.op) {
            case Op::min: return max(threshold(a, level), threshold(b, level));
            case Op::max: return min(threshold(a, level), threshold(b, level));
            case Op::exp2: return threshold(a, Value::apply({.op = Op::log2}, {max(level, 1e-37)}));
            default: break;
        }
        // What crosses lanes has one level for all of them.
        const Value all = threshold(a, level);
        if (instruction.op == Op::slice) return slice(all, instruction.index, instruction.width);
        return instruction.op == Op::min_over ? max_over(all) : min_over(all);
    }

    const Recording& recording_;
    const ir::Program& program_;
    const ShiftResponse& response_;
    Recorder& recorder_;
    Value shifts_;
    bool finds_crossings_;
    std::map<std::pair<Id, int>, Value> known_;
    std::map<int, State> slopes_;
    std::map<std::pair<int, int>, State> copies_;
};

/// The direction in which all the spots' correlated normals move alike.
struct CommonDirection {
    /// Z, from the whole-path normals.
    Value normal;
    /// What each spot's own whole-path normal gains for each unit of Z.
    Value loading;
};

CommonDirection common_direction(const Recording& recording, Recorder& recorder, int assets) {
    const std::vector<ir::Instruction>& code = recording.program.code;
    const auto lower = std::ranges::find(code, Op::cholesky, &ir::Instruction::op);
    const auto entry = [&](int row, int column) {
        if (assets == 1) return Value(1);
        return slice(recorder.value(static_cast<Id>(lower - code.begin())), row * assets + column,
                     1);
    };
    // The spots' draws are the first factors. An asset that the others span cannot move by itself:
    // if it is not carried along, the direction is huge and the loading nothing.
    std::vector<Value> moves;
    Value normal = 0;
    Value squares = 0;
    for (int row = 0; row < assets; ++row) {
        Value rest = 1;
        for (int column = 0; column < row; ++column)
            rest = rest - entry(row, column) * moves[column];
        moves.push_back(rest / max(entry(row, row), 1e-9));
        normal = normal + moves.back() * recorder.leaf(Op::draw, row);
        squares = squares + moves.back() * moves.back();
    }
    for (const LinearShock& shock : recording.linear_shocks) {
        if (code[shock.other].op != Op::draw) continue;
        const Value offset = recorder.value(shock.offset);
        normal = normal + sum_over(offset * recorder.value(shock.other));
        squares = squares + sum_over(offset * offset);
    }
    const Value loading = 1 / sqrt(squares);
    return {normal * loading, loading};
}

double evaluated(const Value& constant, Recorder& recorder) {
    const Id id = recorder.id(constant);
    Graph graph;
    const Id copy = graph
                        .import(recorder.program.code, {&id, 1},
                                [](const ir::Instruction&) { return ir::none; })
                        .front();
    Evaluator evaluator(graph.code(), recorder.inputs);
    evaluator.run(0, graph.code().size(), {});
    return evaluator.at(copy, 0);
}

/// Whether the shifts are read before the last step, and so are worth keeping along the path.
bool reads_shifts_early(const Recording& recording, const Grid& grid, const ShiftResponse& response,
                        bool finds_crossings) {
    const EventSet early =
        std::accumulate(grid.events.begin(), grid.events.end() - 1, EventSet{}, std::bit_or());
    for (std::size_t i = 0; i < recording.program.events.size(); ++i) {
        for (const auto& [state, value] : recording.program.events[i]) {
            if ((early >> i & 1U) != 0 && response.of(value) == Form::general &&
                !(finds_crossings && response.is_extreme(state)))
                return true;
        }
    }
    return false;
}

}  // namespace

std::optional<Conditioned> integrate_out_a_normal(const Recording& recording, const Grid& grid) {
    int assets = 0;
    for (const LinearShock& shock : recording.linear_shocks)
        assets += recording.program.code[shock.shock].width;
    if (assets == 0 || assets > most_assets || grid.steps() == 0 || !recording.sides.empty() ||
        recording.measure != MeasureChange())
        return std::nullopt;
    const ShiftResponse response(recording);

    Conditioned result = {recording};
    Recorder recorder(!recording.inputs.quote_labels.empty());
    recorder.program = std::move(result.recording.program);
    recorder.inputs = std::move(result.recording.inputs);
    const CommonDirection direction = common_direction(recording, recorder, assets);
    const Value normal = recorder.state(direction.normal, 1);

    // The path's own Z is used up in placing the points: one in each of equally likely strata.
    std::vector<double> strata(points);
    std::iota(strata.begin(), strata.end(), 0);
    const Value below_place = recorder.quotes(strata);
    const Value above_place = (points - 1.0) - below_place;
    const Value each_step =
        direction.loading * recorder.quotes(std::array{1 / std::sqrt(grid.steps())});
    const auto points_of = [&](const Value& own) {
        const Value place = min(max(normal_cdf(own), 1e-6), 1 - 1e-6);
        const Value below = below_place + place;
        const Value above = above_place + (1 - place);
        const Value z = logistic_scale * log(below / above);
        const double scale =
            logistic_scale * points * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
        // Beyond this the weight is nothing, and a spot could overflow.
        constexpr double farthest = 8;
        return std::pair{(max(min(z, farthest), -farthest) - own) * each_step,
                         scale * exp(-0.5 * z * z) / (below * above)};
    };
    auto [shifts, weights] = points_of(normal);
    // A crossing belongs to one level, whereas copies serve a ladder of barriers. On one asset with
    // exact steps, sharing the paths is worth their cost.
    const bool finds_crossings = assets > 1 || recording.stepping.biased;
    if (reads_shifts_early(recording, grid, response, finds_crossings))
        shifts = recorder.state(points_of(direction.normal).first, points);

    ShiftedPayoff payoff(recording, response, recorder, shifts, finds_crossings);
    const Value values = payoff.at_shifts(recording.program.result, 0);
    recorder.program.result = recorder.id(sum_over(weights * values));

    const double span = std::accumulate(
        grid.segments.begin(), grid.segments.end(), 0.0, [](double sum, const SegmentTimes& one) {
            return sum + std::sqrt((one.end - one.start) * one.steps);
        });
    result.explained = std::pow(evaluated(direction.loading, recorder) * span, 2) /
                       (grid.steps() * grid.times.back());
    result.recording.program = std::move(recorder.program);
    result.recording.inputs = std::move(recorder.inputs);
    result.recording.is_conditioned = true;
    return result;
}

}  // namespace ulam
