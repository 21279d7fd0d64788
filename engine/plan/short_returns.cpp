#include "engine/plan/short_returns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace ulam {
namespace {

/// The skew of a return is then about 1.5% too large, and falls steadily enough with the step for
/// `measure_step_biases` to find that. On 8 to 32 steps it is 6% too large, and hardly falls.
constexpr double steps_a_return = 128;
/// The exponentials of rough Bergomi's kernel span no more.
constexpr double most_rough_steps = 150'000;

/// For each instruction, whether it is worked out from one of the `states`.
std::vector<bool> readers_of(const ir::Program& program, const ir::Section& states) {
    std::vector<bool> reads(program.code.size());
    for (std::size_t id = 0; id < reads.size(); ++id) {
        const ir::Instruction& one = program.code[id];
        reads[id] = one.op == ir::Op::state
                        ? std::ranges::count(states, one.index, &ir::Assignment::state) > 0
                        : std::ranges::any_of(one.operands, [&](ir::Id operand) {
                              return operand != ir::none && reads[operand];
                          });
    }
    return reads;
}

/// The kinks and comparisons that go into what a section assigns.
std::vector<ir::Id> bends_in(const ir::Program& program, const ir::Section& section) {
    std::vector<bool> is_used(program.code.size());
    for (const ir::Assignment& assignment : section) is_used[assignment.value] = true;
    std::vector<ir::Id> bends;
    for (auto id = static_cast<ir::Id>(is_used.size()); id-- > 0;) {
        if (!is_used[id]) continue;
        const ir::Instruction& one = program.code[id];
        if (ir::is_kink(one.op) || ir::is_comparison(one.op)) bends.push_back(id);
        for (const ir::Id operand : one.operands) {
            if (operand != ir::none) is_used[operand] = true;
        }
    }
    return bends;
}

bool is_of_the_contract(const EventTimes& event) {
    return event.kind == EventTimes::Kind::listed &&
           (event.role == EventTimes::Role::observes || event.role == EventTimes::Role::pays);
}

/// The mean time for which a level is in use, from a date of the event that `fixes` it to the last
/// date on which the event that `reads` it finds it there.
std::optional<double> mean_use(const Recording& recording, std::size_t fixes, std::size_t reads) {
    const std::vector<double>& fixings = recording.events[fixes].times;
    std::map<double, double> uses;
    for (const double time : recording.events[reads].times) {
        // On one date, events run in their order.
        const auto next =
            std::ranges::upper_bound(fixings, fixes < reads ? time + same_time : time - same_time);
        if (next != fixings.begin() && time - next[-1] > same_time)
            uses[next[-1]] = time - next[-1];
    }
    if (uses.empty()) return std::nullopt;
    double total = 0;
    for (const auto& [fixing, years] : uses) total += years;
    return total / static_cast<double>(uses.size());
}

Recording record_in(const Market& market, const Terms& terms, const RecordingOptions& options) {
    Payoff payoff(market, options);
    visit_payoff([&](const auto& product) { record(product, payoff); }, terms);
    return std::move(payoff).finish();
}

}  // namespace

std::optional<double> period_of_returns(const Recording& recording) {
    const ir::Program& program = recording.program;
    const std::vector<bool> reads_path = readers_of(program, program.step);
    std::map<std::size_t, std::vector<ir::Id>> bends;
    for (std::size_t i = 0; i < program.events.size(); ++i) {
        if (is_of_the_contract(recording.events[i]))
            bends[i] = bends_in(program, program.events[i]);
    }
    std::optional<double> shortest;
    for (const auto& fixing : bends) {
        for (const ir::Assignment& level : program.events[fixing.first]) {
            const std::vector<bool> reads_level = readers_of(program, {level});
            // A sum or an extreme is carried on from date to date, and starts no return.
            if (!reads_path[level.value] || reads_level[level.value]) continue;
            const auto is_of_a_return = [&](ir::Id id) {
                return reads_level[id] && reads_path[id];
            };
            for (const auto& [event, own] : bends) {
                if (std::ranges::none_of(own, is_of_a_return)) continue;
                if (const std::optional<double> years = mean_use(recording, fixing.first, event))
                    shortest = std::min(*years, shortest.value_or(*years));
            }
        }
    }
    return shortest;
}

Recording record_position(const Position& position, const RecordingOptions& options) {
    Recording recording = record_in(position.market, position.terms, options);
    if (!recording.stepping.measures_bias) return recording;

    // Training, statistics and scenarios must all find the price's steps, whatever they add.
    const Recording bare = record_in(position.market, position.terms, {.tables = options.tables});
    double horizon = 0;
    for (const EventTimes& event : bare.events) {
        if (!event.times.empty()) horizon = std::max(horizon, event.times.back());
    }
    const double usual =
        std::min(bare.stepping.accurate_step, horizon / bare.stepping.fewest_steps);
    const std::optional<double> period = period_of_returns(bare);
    const double wanted = period ? std::min(usual, *period / steps_a_return) : usual;
    // `--steps-per-year` comes as the dates of exercise a year.
    const double step = options.exercises_per_year ? 1 / *options.exercises_per_year : wanted;
    if (!options.exercises_per_year && period && horizon > most_rough_steps * wanted) {
        throw FieldError(
            "expiry",
            fmt::format("is too far for rough_bergomi to follow returns of {:.2g} days until then, "
                        "which takes over {} time steps: slv has no such limit",
                        365 * *period, most_rough_steps));
    }
    if (step < usual) {
        Market market = position.market;
        market.shared_grid = {horizon, step};
        recording = record_in(market, position.terms, options);
    }
    if (wanted < usual) recording.stepping.accurate_step = wanted;
    return recording;
}

}  // namespace ulam
