#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "io/files/node.hpp"

namespace ulam::io {

/// The values of one row or object by field name, and which of them have been read.
/// The names and the nodes must outlive it.
class Record {
public:
    struct Entry {
        std::string_view field;
        const Node* node;
        bool taken = false;
    };

    Record() = default;

    /// The members of a JSON object. Throws `NodeError` for a repeated key, or one that is not
    /// among `fields`.
    Record(const Node& object, std::span<const std::string_view> fields);

    /// Empties it, keeping its storage.
    void reset(std::size_t line);
    void add(std::string_view field, const Node& node) { entries_.push_back({field, &node}); }
    /// In place of any value that it has.
    void set(std::string_view field, const Node& node);

    /// Null if the field is absent. It may be blank.
    [[nodiscard]] const Node* find(std::string_view field) const;
    /// Null if the field is absent or blank. Marks it as read.
    const Node* take(std::string_view field);
    /// Lets a filled `stand_in` serve as `field`, unless that is filled too.
    void substitute(std::string_view stand_in, std::string_view field);

    /// Refuses the first filled field that nothing has read, as not one of `owner`'s.
    void require_all_taken(std::string_view owner_kind, std::string_view owner) const;

    /// The line of the value at fault, or else of the record.
    [[nodiscard]] std::size_t line_of(const FieldError& error) const;

private:
    std::size_t line_ = 0;
    std::vector<Entry> entries_;
};

/// The member of a JSON object, or null.
const Node* member(const Node& object, std::string_view key);

/// Whether an object has a member of this name that is not blank.
bool is_given(const Node& object, std::string_view field);

}  // namespace ulam::io
