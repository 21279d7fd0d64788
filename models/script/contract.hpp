#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/products/script.hpp"
#include "models/script/formulas.hpp"
#include "models/script/observation.hpp"
#include "models/script/syntax_tree.hpp"

namespace ulam::script {

/// A number that a path carries from event to event.
struct Variable {
    /// The first value. An extreme that has seen nothing yet starts at an infinite literal.
    Id initial = Formulas::zero;
    bool is_flag = false;
    /// The time before which the variable means nothing.
    double ready = -1e9;
};

/// An operation that is not defined for every number.
struct Hazard {
    enum class Need : std::uint8_t { nonzero, positive, non_negative };

    Need need;
    Id operand;
    /// The condition under which the operation is reached.
    Id guard;
    Place place;

    [[nodiscard]] std::string_view cause() const;
    Id is_undefined(Formulas& formulas) const;
    /// The condition that the operation is reached and undefined, on any underlying.
    Id happens(Formulas& formulas) const;
};

struct Report {
    std::string name;
    Id chance;
    bool ends;
};

/// What happens at some times. All its formulas read the variables as the event finds them.
struct Event {
    struct Offer {
        Side side;
        Id amount;
        Id allowed;
        /// Nothing else is ever paid, so exercise is unwise unless it pays.
        bool needs_gain = false;
    };

    /// The event's times, in years from today. Those in the past are negative.
    std::vector<double> times;
    std::map<int, Id> updates = {};
    Id payment = Formulas::zero;
    std::vector<Report> statistics = {};
    std::vector<Hazard> hazards = {};
    std::optional<Offer> offer = {};
};

/// A variable that follows the spot continuously. Its past is an event on daily closes.
struct Bridge {
    enum class Kind : std::uint8_t { trigger, highest, lowest };

    Kind kind;
    int variable;
    Place place;
    /// A trigger's levels: it has one or both.
    Id lower = none;
    Id upper = none;
    Id paying = Formulas::zero;
};

/// One trade's script, with its parameters filled in and its statements turned into formulas.
struct Contract {
    const Source& source;
    const Market& market;
    const Timeline& timeline;
    const std::vector<std::string>& underlyings;
    std::vector<double> spots_today;
    double expiry = 0;

    Formulas formulas = {};
    std::vector<Variable> variables = {};
    std::vector<Event> events = {};
    std::vector<Bridge> bridges = {};
    std::vector<Observation> observations = {};
    /// The flag that `stop` clears.
    std::optional<int> running = {};
    std::vector<Id> regressors = {};
    std::optional<double> size = {};
    std::vector<double> weights = {};
    /// Whether what the trade observes today is replayed with its past. A quote's first levels
    /// still follow the spot, and a trade that ends today is valued whole at the close.
    bool fixes_today = false;

    /// Adds a variable, and returns the formula that reads it.
    Id add_variable(Variable variable);
    /// Visits each formula that an event or a regression works out.
    void for_each_root(const std::function<void(Id&)>& visit);
    /// Replaces each of these leaves by its formula, throughout the contract.
    void replace(std::map<Id, Id> leaves);
};

/// The contract that a trade's arguments make of its script. Throws `FieldError`.
Contract bind_terms(const Script& terms, Payoff& payoff);

}  // namespace ulam::script
