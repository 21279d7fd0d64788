#include "models/script/past.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/dates/fixings.hpp"
#include "models/script/dating.hpp"

namespace ulam::script {

double Calculator::operator()(Id id, int lane) {
    if (id == none) return 0;
    const Formula formula = contract_.formulas[id];
    if (formula.known) return formula.number;
    if (results_.size() < contract_.formulas.size()) results_.resize(contract_.formulas.size());
    if (!formula.laned) lane = 0;
    if (results_[id].lane != lane) {
        const double number = work_out(formula, lane);
        results_[id] = {lane, number};
    }
    return results_[id].number;
}

double Calculator::work_out(const Formula& formula, int lane) {
    Calculator& value = *this;
    const int asset = formula.index == each_asset ? lane : formula.index;
    switch (formula.op) {
        case Op::by_underlying: return contract_.formulas.list(formula.index).numbers[lane];
        case Op::by_date: {
            const Formulas::List& list = contract_.formulas.list(formula.index);
            return list.numbers[find_time(list.times, time_).value()];
        }
        case Op::spot:
            return contract_.timeline.fixed_level(contract_.underlyings[asset], time_,
                                                  contract_.spots_today[asset]);
        case Op::spot_today: return contract_.spots_today[asset];
        case Op::rate:
        case Op::bond: return contract_.observations[formula.index].fixed(time_);
        case Op::time: return time_;
        case Op::variable: return variables_[formula.index];
        case Op::select: return value(value(formula.a, lane) != 0 ? formula.b : formula.c, lane);
        case Op::sum_over:
        case Op::min_over:
        case Op::max_over: {
            double result = value(formula.a, 0);
            for (int other = 1; other < std::ssize(contract_.underlyings); ++other)
                result = apply(formula.op, result, value(formula.a, other));
            return result;
        }
        default: {
            const double a = value(formula.a, lane);
            return apply(formula.op, a, value(formula.b, lane));
        }
    }
}

namespace {

struct Occasion {
    double time;
    std::size_t event;
};

/// Takes the past times out of the events, and returns them in order.
std::vector<Occasion> take_past(std::vector<Event>& events, bool with_today) {
    std::vector<Occasion> past;
    for (std::size_t i = 0; i < events.size(); ++i) {
        std::vector<double>& times = events[i].times;
        // A right that holds today is still to be used, and what follows it depends on that.
        with_today = with_today && !(events[i].offer && find_time(times, 0));
        const auto today = std::lower_bound(
            times.begin(), times.end(), with_today && !events[i].offer ? same_time : -same_time);
        for (auto time = times.begin(); time != today && !events[i].offer; ++time)
            past.push_back({*time, i});
        times.erase(times.begin(), today);
    }
    std::sort(past.begin(), past.end(),
              [](const Occasion& a, const Occasion& b) { return a.time < b.time; });
    for (std::size_t i = 1; i < past.size(); ++i) {
        if (past[i].time <= past[i - 1].time + same_time) past[i].time = past[i - 1].time;
    }
    std::sort(past.begin(), past.end(), [](const Occasion& a, const Occasion& b) {
        return a.time != b.time ? a.time < b.time : a.event < b.event;
    });
    return past;
}

/// Lets the continuous watches of an event see its day's low and high, once they have seen its
/// close. Returns what the triggers that this sets pay.
double watch_between_closes(const Contract& contract, const Event& event, double time,
                            Calculator& value, std::span<double> variables) {
    double paid = 0;
    for (const Bridge& bridge : contract.bridges) {
        if (!event.updates.contains(bridge.variable)) continue;
        const std::optional<DayRange> range = watched_range(
            contract.timeline, contract.underlyings.front(), time, contract.timeline.start());
        if (!range) break;
        double& so_far = variables[bridge.variable];
        if (bridge.kind == Bridge::Kind::highest) {
            so_far = std::max(so_far, range->high);
        } else if (bridge.kind == Bridge::Kind::lowest) {
            so_far = std::min(so_far, range->low);
        } else if (so_far == 0 && ((bridge.lower != none && range->low <= value(bridge.lower)) ||
                                   (bridge.upper != none && range->high >= value(bridge.upper)))) {
            so_far = 1;
            paid += value(bridge.paying);
        }
    }
    return paid;
}

}  // namespace

std::vector<Debt> replay_past(Contract& contract) {
    const std::vector<Occasion> past = take_past(contract.events, contract.fixes_today);
    Formulas& formulas = contract.formulas;
    std::vector<Debt> debts;
    if (!past.empty()) {
        std::vector<double> values;
        values.reserve(contract.variables.size());
        Calculator at_start(contract);
        for (const Variable& variable : contract.variables)
            values.push_back(at_start(variable.initial));
        const auto has_stopped = [&] { return contract.running && values[*contract.running] == 0; };

        for (auto occasion = past.begin(); occasion != past.end() && !has_stopped(); ++occasion) {
            const Event& event = contract.events[occasion->event];
            Calculator value(contract, occasion->time, values);
            for (const Hazard& hazard : event.hazards) {
                if (value(hazard.happens(formulas)) == 0) continue;
                contract.source.fail(hazard.place,
                                     fmt::format("{}, on {}", hazard.cause(),
                                                 contract.timeline.describe(occasion->time)));
            }
            std::vector<double> after = values;
            for (const auto& [variable, update] : event.updates) after[variable] = value(update);
            const double between =
                watch_between_closes(contract, event, occasion->time, value, after);
            const double due = contract.timeline.paid(occasion->time);
            if (const double amount = due >= -same_time ? value(event.payment) + between : 0;
                amount != 0) {
                if (debts.empty() || debts.back().due < due - same_time) debts.push_back({0, due});
                debts.back().amount += amount;
            }
            values = std::move(after);
        }
        if (has_stopped()) {
            contract.events.clear();
            contract.bridges.clear();
        }
        for (std::size_t i = 0; i < values.size(); ++i) {
            Variable& variable = contract.variables[i];
            require(!std::isnan(values[i]), "script", "a state overflowed before today");
            if (std::isinf(values[i]) && values[i] == formulas[variable.initial].number) continue;
            require(std::isfinite(values[i]), "script", "a state overflowed before today");
            variable.initial =
                variable.is_flag ? formulas.literal(values[i]) : formulas.parameter(values[i]);
        }
    }
    if (contract.expiry < -same_time) contract.bridges.clear();
    std::erase_if(contract.events, [](const Event& event) { return event.times.empty(); });
    return debts;
}

}  // namespace ulam::script
