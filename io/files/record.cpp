#include "io/files/record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/files/convert.hpp"
#include "io/files/json.hpp"
#include "io/text/spelling.hpp"

namespace ulam::io {

Record::Record(const Node& object, std::span<const std::string_view> fields) : line_(object.line) {
    for (const Node& item : object.items) {
        const auto field = std::find_if(fields.begin(), fields.end(), [&](std::string_view name) {
            return same_word(item.key, name);
        });
        if (field == fields.end()) {
            throw NodeError(item, item.key,
                            "is unknown or not supported: " + suggestion(item.key, fields));
        }
        if (find(*field)) throw NodeError(item, *field, "is given twice");
        add(*field, item);
    }
}

void Record::reset(std::size_t line) {
    line_ = line;
    entries_.clear();
}

void Record::set(std::string_view field, const Node& node) {
    std::erase_if(entries_, [&](const Entry& entry) { return entry.field == field; });
    add(field, node);
}

const Node* Record::find(std::string_view field) const {
    for (const Entry& entry : entries_) {
        if (entry.field == field) return entry.node;
    }
    return nullptr;
}

const Node* Record::take(std::string_view field) {
    for (Entry& entry : entries_) {
        if (entry.taken || entry.field != field || entry.node->is_blank()) continue;
        entry.taken = true;
        return entry.node;
    }
    return nullptr;
}

void Record::substitute(std::string_view stand_in, std::string_view field) {
    if (const Node* own = find(field); own && !own->is_blank()) return;
    for (Entry& entry : entries_) {
        if (entry.field == stand_in) entry.field = field;
    }
}

void Record::require_all_taken(std::string_view owner_kind, std::string_view owner) const {
    for (const Entry& entry : entries_) {
        if (entry.taken || entry.node->is_blank() || says_nothing(*entry.node)) continue;
        throw NodeError(*entry.node, entry.field,
                        fmt::format("is {}, but the {} {} has no such field",
                                    in_quotes(to_text(*entry.node)), owner_kind, owner));
    }
}

std::size_t Record::line_of(const FieldError& error) const {
    if (const auto* placed = dynamic_cast<const NodeError*>(&error)) return placed->line();
    const Node* node = find(error.field());
    return node ? node->line : line_;
}

const Node* member(const Node& object, std::string_view key) {
    for (const Node& item : object.items) {
        if (same_word(item.key, key)) return &item;
    }
    return nullptr;
}

bool is_given(const Node& object, std::string_view field) {
    const Node* node = member(object, field);
    return node && !node->is_blank();
}

}  // namespace ulam::io
