#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>

namespace ulam {

/// Whether a model's parameter is a volatility or a variance, which volatility moves must reach.
enum class ParameterKind : std::uint8_t { other, volatility, variance };

/// One row of the `fields` table that every product and model has. Readers are generic over
/// these tables, so a new product needs no reader.
template <class Owner, class Member>
struct Field {
    std::string_view name;
    Member Owner::*member;
    bool required;
    ParameterKind kind = ParameterKind::other;
    /// See `free_term`.
    bool is_free = false;
};

template <class Owner, class Member>
constexpr Field<Owner, Member> required(std::string_view name, Member Owner::*member) {
    return {name, member, true};
}

/// These two are required fields of a model. Vega and volatility shocks move a volatility, and the
/// root of a variance.
template <class Owner>
constexpr Field<Owner, double> volatility_field(std::string_view name, double Owner::*member) {
    return {name, member, true, ParameterKind::volatility};
}
template <class Owner>
constexpr Field<Owner, double> variance_field(std::string_view name, double Owner::*member) {
    return {name, member, true, ParameterKind::variance};
}

/// An optional field: when it is absent, the member keeps its initialiser.
template <class Owner, class Member>
constexpr Field<Owner, Member> defaulted(std::string_view name, Member Owner::*member) {
    return {name, member, false};
}

/// Marks a number of a product that its `record` only hands to `Payoff::term`, or to a control
/// variate. Trades that differ in nothing else are then recorded once. All else that `record`
/// reads must be in `fields`, or in a member `owed`.
template <class Owner, class Member>
constexpr Field<Owner, Member> free_term(Field<Owner, Member> field) {
    field.is_free = true;
    return field;
}

/// An enumeration's spellings. Each one that users write has a function `words(Enum)` for them.
template <class Enum, std::size_t Count>
using Words = std::array<std::pair<std::string_view, Enum>, Count>;

template <class Enum>
constexpr std::string_view word_of(Enum value) {
    for (const auto& [word, meaning] : words(value)) {
        if (meaning == value) return word;
    }
    return {};
}

}  // namespace ulam
