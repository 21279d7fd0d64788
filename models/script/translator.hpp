#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "models/script/contract.hpp"
#include "models/script/dating.hpp"

namespace ulam::script {

/// Turns a tree's expressions into a contract's formulas. All its functions throw `FieldError`.
class Translator {
public:
    /// Where an expression stands.
    struct Context {
        /// The event that it is in. Null where only what is known at the start can be read.
        Event* event = nullptr;
        /// Which underlying `spot` means: a position, or `each_asset`.
        std::optional<int> asset = {};
        /// The condition under which the expression is reached.
        Id guard = Formulas::one;
    };

    Translator(const Script& terms, Contract& contract, Dating& dating);

    Id translate(Index index, const Context& context);
    /// The value of an expression that is known at the start.
    double number(Index expression, std::optional<int> asset = {});

    /// The variable behind a state, for the context's underlying if it has one for each.
    int variable_of(Index state, const Context& context, Place place);
    /// A variable's value, as `event` has left it so far.
    Id read(int variable, const Event& event);
    void set_local(Index local, Id value) { locals_[local] = value; }
    /// Refuses a script whose loops and definitions multiply without end.
    void count_work(Place place);

    /// The events of `highest`, `trigger` and the like, which run before the script's own.
    std::vector<Event> take_watches() { return std::move(watches_); }
    [[nodiscard]] const std::vector<Id>& triggers() const { return triggers_; }

private:
    using Kind = Expression::Kind;

    [[noreturn]] void fail(Place place, std::string_view cause) const;
    [[nodiscard]] int assets() const { return static_cast<int>(contract_.underlyings.size()); }
    int asset_of(const Context& context, Place place, std::string_view name) const;
    Id leaf(const Expression& expression, const Context& context);
    Id parameter(const Expression& expression, const Context& context);
    Id argument(const Parameter& parameter, const std::vector<double>& numbers, int asset);
    Id rate_reading(const RateReading& reading, const Event& event);
    Id start_spot(int asset, Place place);
    Id arithmetic(const Expression& expression, const Context& context);
    Id power(Id base, Id exponent, Place place, const Context& context);
    Id checked(Hazard::Need need, Id operand, Place place, const Context& context);
    /// Selects `yes` or `no`. Each is worked out only where the condition lets it matter.
    Id choice(Id condition, Index yes, Index no, const Context& context);
    int position(Index expression, const Context& context);
    Id across_assets(const Expression& expression, Context context);
    Id ranked(const Expression& expression, const Context& context, const std::vector<Id>& values);

    Id watched(const Expression& expression, const Context& context);
    Id start_watch(const Expression& expression, const Context& context);
    Bridge bridge_of(const Expression& expression, Id subject, int variable);

    const Script& terms_;
    const SyntaxTree& tree_;
    Contract& contract_;
    Formulas& formulas_;
    Dating& dating_;
    std::vector<Id> locals_;
    /// What is translated already, by parameter, state or watching expression, and by underlying.
    std::map<std::pair<Index, int>, Id> parameters_;
    std::map<std::pair<Index, int>, int> states_;
    std::map<std::pair<const Expression*, int>, Id> watched_;
    std::map<int, Id> start_spots_;
    std::vector<Event> watches_;
    std::vector<Id> triggers_;
    std::size_t work_ = 0;
    int depth_ = 0;
};

}  // namespace ulam::script
