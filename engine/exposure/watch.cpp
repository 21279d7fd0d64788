#include "engine/exposure/watch.hpp"

#include <algorithm>
#include <set>

#include "models/joint/short_rates.hpp"
#include "models/market/trade_rates.hpp"

namespace ulam::exposure {
namespace {

using ir::Id;
using ir::Op;

/// With more assets than this, only their means are written.
constexpr std::size_t most_watched_assets = 6;
constexpr std::size_t most_features = 16;

/// What a formula reads, as bits.
enum Reads : unsigned { reads_model = 1, reads_payoff = 2, reads_ledger = 4, reads_rule = 8 };

void mark_operands(const ir::Program& program, std::vector<bool>& marked) {
    for (std::size_t id = marked.size(); id-- > 0;) {
        for (const Id operand : program.code[id].operands) {
            if (marked[id] && operand != ir::none) marked[operand] = true;
        }
    }
}

/// The states that the payments depend on.
std::vector<bool> live_states(const ir::Program& program) {
    std::vector<bool> live(program.initial.size());
    std::vector<bool> needed(program.code.size());
    needed[program.result] = true;
    for (std::vector<bool> before; before != needed;) {
        before = needed;
        mark_operands(program, needed);
        for (std::size_t id = 0; id < needed.size(); ++id) {
            if (needed[id] && program.code[id].op == Op::state) live[program.code[id].index] = true;
        }
        for (const ir::Section& event : program.events) {
            for (const auto& [state, value] : event) needed[value] = needed[value] || live[state];
        }
    }
    return live;
}

/// A ledger is a state that the result adds up, and not one that it tests.
std::vector<unsigned> kinds_of_states(const ir::Program& program) {
    std::vector<unsigned> kinds(program.initial.size());
    for (const ir::Section& event : program.events) {
        for (const ir::Assignment& assignment : event) kinds[assignment.state] = reads_payoff;
    }
    for (std::vector<Id> open = {program.result}; !open.empty();) {
        const ir::Instruction& instruction = program.code[open.back()];
        open.pop_back();
        if (instruction.op == Op::state) kinds[instruction.index] = reads_ledger;
        if (instruction.op != Op::add && instruction.op != Op::select) continue;
        for (std::size_t i = instruction.op == Op::select ? 1 : 0; i < 3; ++i) {
            if (instruction.operands[i] != ir::none) open.push_back(instruction.operands[i]);
        }
    }
    for (const ir::Assignment& assignment : program.step) kinds[assignment.state] = reads_model;
    return kinds;
}

struct Feature {
    Value value;
    bool is_flag;
};

/// How far the highest lane is ahead of the next. Of two, it tells which too.
Value lead_of(const Value& lanes) {
    if (lanes.width() == 2) return slice(lanes, 0, 1) - slice(lanes, 1, 1);
    const Value highest = max_over(lanes);
    return highest - max_over(select(scheme_less(lanes, highest), lanes, min_over(lanes)));
}

/// The payoff's states, then the outcomes of its tests of them, then what its kinks lie along.
std::vector<Feature> payoff_features(Recorder& recorder, std::span<const EventTimes> events,
                                     bool several_assets) {
    const ir::Program program = recorder.program;
    const std::vector<bool> live = live_states(program);
    const std::vector<unsigned> kinds = kinds_of_states(program);
    std::vector<Feature> features;
    for (int state = 0; state < std::ssize(kinds); ++state) {
        if (live[state] && kinds[state] == reads_payoff)
            features.push_back({recorder.leaf(Op::state, state), true});
    }

    std::vector<unsigned> reads(program.code.size());
    for (std::size_t id = 0; id < reads.size(); ++id) {
        const ir::Instruction& instruction = program.code[id];
        if (instruction.op == Op::state) reads[id] = kinds[instruction.index];
        if (instruction.op == Op::rule) reads[id] = reads_rule;
        for (const Id operand : instruction.operands)
            reads[id] |= operand == ir::none ? 0 : reads[operand];
    }
    std::vector<bool> used(program.code.size());
    for (std::size_t i = 0; i < events.size(); ++i) {
        if (events[i].kind != EventTimes::Kind::listed) continue;
        for (const auto& [state, value] : program.events[i])
            used[value] = used[value] || (live[state] && kinds[state] != reads_model);
    }
    mark_operands(program, used);

    std::vector<Feature> directions;
    std::set<Id> seen;
    const auto along = [&](Id id) {
        if (seen.insert(id).second) directions.push_back({recorder.value(id), false});
    };
    // Those nearest to the payments first.
    for (Id id = static_cast<Id>(used.size()); id-- > 0;) {
        const ir::Instruction& instruction = program.code[id];
        if (!used[id] || instruction.width != 1 || reads[id] >= reads_ledger) continue;
        const Op op = instruction.op;
        const bool has_state = (reads[id] & reads_payoff) != 0;
        if (ir::is_comparison(op) && has_state) features.push_back({recorder.value(id), true});
        if ((reads[id] & reads_model) == 0 || !(has_state || several_assets)) continue;
        if (op == Op::sum_over || op == Op::min_over || op == Op::max_over) along(id);
        if (op == Op::min_over || op == Op::max_over) {
            const Value lanes = recorder.value(instruction.operands[0]);
            directions.push_back({lead_of(op == Op::max_over ? lanes : -lanes), false});
        }
        if (!ir::is_comparison(op) && op != Op::min && op != Op::max) continue;
        const Id a = instruction.operands[0];
        const Id b = instruction.operands[1];
        if (reads[a] == 0 || reads[b] == 0) {
            along(reads[a] == 0 ? b : a);
        } else {
            directions.push_back({recorder.value(a) - recorder.value(b), false});
        }
    }
    features.insert(features.end(), directions.begin(), directions.end());
    return features;
}

/// Makes these formulas the payoff's first event, which never runs, so that they can be found.
void set_aside(Payoff& payoff, std::span<const Value> formulas) {
    payoff.at(std::vector<double>(), [&] {
        for (const Value& formula : formulas) payoff.state(0) = formula;
    });
}

/// Opens a finished recording for more formulas, and returns those that were set aside.
std::vector<Value> reopen(Recording& recording, Recorder& recorder) {
    recorder.program = std::move(recording.program);
    std::vector<Value> formulas;
    for (const ir::Assignment& assignment : recorder.program.events.front())
        formulas.push_back(recorder.value(assignment.value));
    recorder.program.events.erase(recorder.program.events.begin());
    recording.events.erase(recording.events.begin());
    return formulas;
}

void add_event(Watched& watched, Recorder& recorder, std::size_t position,
               const std::function<void()>& body) {
    const auto offset = static_cast<std::ptrdiff_t>(position);
    ir::Section section = recorder.section(body);
    recorder.program.events.insert(recorder.program.events.begin() + offset, std::move(section));
    std::vector<EventTimes>& events = watched.recording.events;
    events.insert(events.begin() + offset, {.role = EventTimes::Role::internal});
    watched.events.push_back(position);
}

void close_with_outputs(Watched& watched, Recorder& recorder, std::span<const Value> outputs) {
    add_event(watched, recorder, watched.recording.events.size(), [&] {
        for (const Value& value : outputs) recorder.output(recorder.state(0, 1) = value);
    });
    recorder.program.result = recorder.id(0);
    watched.recording.program = std::move(recorder.program);
}

/// So many `martingales`, and then the states of the models.
std::vector<Value> watch_market(const JointModel& model, int& martingales) {
    const Assets& assets = model.assets();
    const bool one_by_one = assets.size() <= most_watched_assets;
    std::vector<Value> market;
    const auto add = [&](Value (Asset::*of)() const) {
        for (std::size_t i = 0; i < (one_by_one ? assets.size() : 1); ++i)
            market.push_back(one_by_one ? (assets[i].*of)() : assets.sum(of));
    };
    const ShortRates* rates = model.short_rates();
    const std::optional<std::size_t> own = model.own_rate();
    add(&Asset::martingale);
    if (own) market.push_back(rates->brownian(*own));
    martingales = static_cast<int>(market.size());
    add(&Asset::spot);
    if (const std::optional<Value> hidden = assets.hidden_state()) market.push_back(*hidden);
    for (std::size_t i = 0; rates && i < rates->size(); ++i) market.push_back(rates->state(i));
    if (own) market.push_back(exp(-rates->integral(*own)));
    return market;
}

Watched watch_assets(const Market& market, double horizon, ir::TableCache& tables,
                     const std::function<std::vector<Value>(const JointModel&)>& observe) {
    Payoff payoff(market, {.tables = &tables});
    const std::vector<Value> observed = observe(payoff.model());
    set_aside(payoff, observed);
    payoff.at(horizon, [] {});
    Watched watched{std::move(payoff).finish()};
    Recorder recorder;
    const std::vector<Value> outputs = reopen(watched.recording, recorder);
    close_with_outputs(watched, recorder, outputs);
    return watched;
}

}  // namespace

Watched watch_trade(const Position& position, std::optional<double> exercises_per_year,
                    ir::TableCache& tables) {
    // Under this statistic the result is the payments alone, with no hedge or control variate.
    Payoff payoff(position.market, {.exercises_per_year = exercises_per_year,
                                    .statistic = Statistic{std::string(Statistic::present_value)},
                                    .tables = &tables});
    int count = 0;
    std::vector<Value> market = watch_market(payoff.model(), count);
    set_aside(payoff, market);
    visit_payoff([&](const auto& product) { record(product, payoff); }, position.terms);

    Watched watched{.recording = std::move(payoff).finish(), .martingales = count};
    Recorder recorder;
    market = reopen(watched.recording, recorder);
    std::vector<EventTimes>& events = watched.recording.events;
    std::size_t after_continuous = 0;
    for (std::size_t i = 0; i < events.size(); ++i) {
        if (events[i].kind == EventTimes::Kind::continuous) after_continuous = i + 1;
        // It splits each sum over two states, for more digits than a regression needs.
        if (events[i].kind == EventTimes::Kind::periodic) recorder.program.events[i].clear();
    }

    const Value paid = recorder.value(recorder.program.result);
    const std::vector<Feature> features =
        payoff_features(recorder, events, position.market.underlyings.size() > 1);
    State paid_before = recorder.state(0, 1);
    add_event(watched, recorder, after_continuous, [&] { paid_before = paid; });
    std::vector<Value> outputs = {paid, paid_before};
    outputs.insert(outputs.end(), market.begin(), market.end());
    const std::size_t first_feature = outputs.size() - market.size() + count;
    watched.first_flag = watched.end_flag = static_cast<int>(outputs.size());
    for (const auto& [value, is_flag] : features) {
        // States are never left out.
        if (!is_flag && outputs.size() - first_feature >= most_features) break;
        outputs.push_back(value);
        watched.end_flag += is_flag ? 1 : 0;
    }
    close_with_outputs(watched, recorder, outputs);
    return watched;
}

Watched watch_spots(const Market& market, double horizon, ir::TableCache& tables) {
    return watch_assets(market, horizon, tables,
                        [&](const JointModel& model) -> std::vector<Value> {
                            const Value log_return = model.assets()[0].log_return();
                            const ShortRates* rates = model.short_rates();
                            if (!rates) return {log_return};
                            const auto state_of = [&](int rate) {
                                return rate < 0 ? Value(0) : rates->state(rate);
                            };
                            const int own = market.rates->numeraire;
                            const Value integral = own < 0 ? Value(0) : rates->integral(own);
                            return {log_return - integral, integral, state_of(own),
                                    state_of(market.rates->links.front().yielded)};
                        });
}

Watched watch_levels(const Market& market, double horizon, ir::TableCache& tables) {
    return watch_assets(market, horizon, tables, [](const JointModel& model) {
        std::vector<Value> spots(model.assets().size());
        for (std::size_t i = 0; i < spots.size(); ++i) spots[i] = model.assets()[i].spot();
        return spots;
    });
}

}  // namespace ulam::exposure
