#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "io/files/convert.hpp"
#include "io/files/record.hpp"
#include "models/base/fields.hpp"

/// Fills any struct that has a `fields` table, and any variant of such structs with a `name`.
namespace ulam::io {

template <class Owner, class Member>
void bind_field(Record& record, Notation notation, const Field<Owner, Member>& field,
                std::type_identity_t<Owner>& owner) {
    constexpr bool is_of_rates = requires { owner.index; };
    if (const Node* node = record.take(field.name)) {
        return convert(*node, {field.name, notation, is_of_rates}, owner.*field.member);
    }
    if (!field.required) return;
    const bool is_blank = record.find(field.name) != nullptr;
    if constexpr (std::is_same_v<Member, Schedule>) {
        // All its dates may have passed, as when `past_fixings` holds every fixing.
        const Node* past = record.find(std::string("past_").append(field.name));
        if (is_blank && past && !past->is_blank()) {
            owner.*field.member = std::vector<Time>();
            return;
        }
    }
    throw FieldError(field.name, is_blank ? "is missing: its value is empty" : "is missing");
}

template <class Owner>
void bind_fields(Record& record, [[maybe_unused]] Notation notation, Owner& owner) {
    std::apply([&](const auto&... field) { (bind_field(record, notation, field, owner), ...); },
               Owner::fields);
}

/// Appends those that `names` lacks.
template <class Owner>
void add_field_names(std::vector<std::string_view>& names) {
    [[maybe_unused]] const auto add = [&](std::string_view name) {
        if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
    };
    std::apply([&](const auto&... field) { (add(field.name), ...); }, Owner::fields);
}

template <HasFields Owner>
void convert(const Node& node, const Context& context, Owner& owner) {
    if (node.kind != Node::Kind::object) throw NodeError(node, context.field, "must be an object");
    std::vector<std::string_view> names;
    add_field_names<Owner>(names);
    Record record(node, names);
    try {
        bind_fields(record, context.notation, owner);
    } catch (const FieldError& error) {
        throw NodeError({.line = record.line_of(error)}, context.field, error.what());
    }
}

template <class Owner>
concept Derived = Owner::derived;

template <class Variant>
struct Alternatives;

template <class... Owners>
struct Alternatives<std::variant<Owners...>> {
    /// Those that users can write.
    static constexpr auto names = [] {
        std::array<std::string_view, (std::size_t{!Derived<Owners>} + ...)> written;
        auto next = written.begin();
        ((Derived<Owners> ? void() : void(*next++ = Owners::name)), ...);
        return written;
    }();

    static void add_all_field_names(std::vector<std::string_view>& fields) {
        (add_field_names<Owners>(fields), ...);
    }
    /// The same, of those that derive from `Base`, or of the others.
    template <class Base>
    static void add_field_names_by_base(bool derives, std::vector<std::string_view>& fields) {
        ((std::is_base_of_v<Base, Owners> == derives ? add_field_names<Owners>(fields) : void()),
         ...);
    }

    /// Makes `variant` the alternative that `node` names.
    static void select(const Node& node, std::string_view field, std::variant<Owners...>& variant) {
        const std::string_view name = names[choose(node, {field}, names)];
        ((name == Owners::name ? void(variant.template emplace<Owners>()) : void()), ...);
    }
};

}  // namespace ulam::io
