#include "models/products/script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/script/bridges.hpp"
#include "models/script/emit.hpp"
#include "models/script/flags.hpp"
#include "models/script/past.hpp"
#include "models/script/signs.hpp"
#include "models/script/size.hpp"

namespace ulam {
namespace {

using script::Contract;
using script::Event;
using script::Parameter;

void check(const Parameter& parameter, const Script::Argument& argument, const Script& terms) {
    const std::string& name = parameter.name;
    const std::size_t count = argument.numbers.size();
    if (parameter.is_dates() ? !argument.dates : count == 0) {
        if (parameter.optional || parameter.fallback != script::absent) return;
        throw FieldError(name, fmt::format("is missing: the script declares it at {}",
                                           terms.tree->source.locate(parameter.place)));
    }
    if (count > 1 && parameter.by_date == script::absent) {
        require(parameter.by_underlying, name, "takes one value");
        require(count == terms.underlyings.size(), name,
                "must have one value, or one for each underlying");
    }
    for (const double number : argument.numbers) {
        require_finite(number, name);
        require(parameter.kind != Parameter::Kind::percentage || std::abs(number) <= 10, name,
                "is a percentage, so write 70% or 0.7, not 70");
    }
}

/// What the path has made of the variables, for a rule that the script names no regressors for.
void regress_on_variables(Contract& contract) {
    const auto right = std::min_element(
        contract.events.begin(), contract.events.end(), [](const Event& a, const Event& b) {
            return a.offer && (!b.offer || a.times.front() < b.times.front());
        });
    if (right == contract.events.end() || !right->offer) return;
    for (int i = 0; i < std::ssize(contract.variables); ++i) {
        const script::Variable& variable = contract.variables[i];
        const bool is_unset = std::isinf(contract.formulas[variable.initial].number) &&
                              variable.ready > right->times.front() + same_time;
        const bool changes =
            std::any_of(contract.events.begin(), contract.events.end(),
                        [&](const Event& event) { return event.updates.contains(i); }) ||
            std::any_of(contract.bridges.begin(), contract.bridges.end(),
                        [&](const script::Bridge& bridge) { return bridge.variable == i; });
        if (changes && !is_unset && contract.running != i)
            contract.regressors.push_back(contract.formulas.leaf(script::Op::variable, i));
    }
}

}  // namespace

void check(const Script& terms) {
    require(terms.tree != nullptr, "script", "is missing: give its text, or a script_file");
    require(!terms.underlyings.empty() || !terms.tree->rates.empty(), "underlyings",
            "is missing: only a script that reads rates needs none");
    const std::vector<Parameter>& parameters = terms.tree->parameters;
    require(terms.arguments.size() == parameters.size(), "script",
            "needs one argument for each of its parameters");
    for (std::size_t i = 0; i < parameters.size(); ++i)
        check(parameters[i], terms.arguments[i], terms);
}

void record(const Script& terms, Payoff& payoff) {
    Contract contract = script::bind_terms(terms, payoff);
    if (!contract.weights.empty()) {
        payoff.set_size_by_weights(contract.weights);
    } else if (const auto [size, total] =
                   contract.size ? script::PaymentSizes{*contract.size} : payment_sizes(contract);
               size > 0) {
        payoff.set_size(size);
        payoff.set_notional(total);
    } else if (terms.underlyings.empty()) {
        payoff.set_size(1);
    }
    payoff.set_steepness(may_be_steep(contract) ? Steepness::steep : Steepness::unknown);
    for (const script::Debt& debt : replay_past(contract))
        payoff.pay_owed(debt.amount, std::max(debt.due, 0.0));

    const bool names_regressors = !contract.regressors.empty();
    if (!names_regressors) regress_on_variables(contract);
    const std::map<int, Value> watched = record_bridges(contract, payoff);
    turn_flags_into_extremes(contract);
    // As when a trigger was hit in the past. Its dates would still cost a step each.
    std::erase_if(contract.events, [](const Event& event) {
        return event.updates.empty() && event.payment == script::Formulas::zero && !event.offer &&
               event.statistics.empty() && event.hazards.empty();
    });
    const auto may_pay = [&](const Event& event) {
        const script::Formula& payment = contract.formulas[event.payment];
        return event.offer || !payment.known || payment.number != 0;
    };
    const bool is_struck =
        payoff.timeline().rules().start && payoff.timeline().start() <= same_time;
    if (watched.empty() && is_struck && std::ranges::none_of(contract.events, may_pay))
        contract.events.clear();
    if (watched.empty() && contract.events.empty())
        payoff.warn("it has ended, so it is worth only what it still owes");
    emit(contract, watched, !names_regressors, payoff);
}

}  // namespace ulam
