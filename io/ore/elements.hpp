#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "io/files/convert.hpp"
#include "io/files/xml.hpp"
#include "io/text/text.hpp"

namespace ulam::io::ore {

/// The line of each place in a text.
class LineIndex {
public:
    explicit LineIndex(std::string_view text);
    [[nodiscard]] std::size_t line_at(std::ptrdiff_t offset) const;

private:
    std::vector<std::ptrdiff_t> ends_;
};

/// Throws `InputError` unless `file` is XML whose top element is `root`.
pugi::xml_document document_in(const TextFile& file, const LineIndex& lines, const char* root);

/// The values under one element, by paths such as "OptionData/LongShort", and which of them have
/// been read. Throws `NodeError`.
class Elements {
public:
    Elements(pugi::xml_node top, const LineIndex& lines) : top_(top), lines_(&lines) {}

    /// The top element, for messages.
    [[nodiscard]] Node place() const { return node_of(top_); }
    /// An attribute of the top element. Blank if there is none.
    [[nodiscard]] Node attribute(const char* name) const;
    /// The elements at `path`. What is read through them counts as read here too.
    [[nodiscard]] std::vector<Elements> sections(const char* path) const;
    /// The one element at `path`.
    [[nodiscard]] Elements section(const char* path) const;

    /// Those that are not empty. Each one's `key` is its name.
    std::vector<Node> all(const char* path);
    /// Blank if there is none.
    Node optional(const char* path);
    /// The first of `paths` that is there.
    Node required(std::initializer_list<const char*> paths);
    double positive(const char* path);
    bool flag(const char* path, bool otherwise);
    /// The number in a list that ORE lets change from period to period, and Ulam does not.
    std::optional<double> constant(const char* path);

    /// For values that do not change the price.
    void ignore(std::initializer_list<const char*> paths);
    /// Refuses a value that is given, unless it is this one.
    void expect(const char* path, std::string_view value);
    /// Refuses a number that is given, unless it is this one.
    void expect(const char* path, double value);
    /// Refuses a Boolean that is given, unless it is this one.
    void expect_flag(const char* path, bool value);
    /// Refuses the first value that was not read, even a 0: it could change the price.
    void refuse_unread() const;

private:
    [[nodiscard]] Node node_of(pugi::xml_node element) const;

    pugi::xml_node top_;
    const LineIndex* lines_;
    std::shared_ptr<std::set<pugi::xml_node>> read_ = std::make_shared<std::set<pugi::xml_node>>();
};

[[noreturn]] void refuse_element(const Node& node, std::string_view cause);

double number_in(const Node& node);
/// ORE puts the day before the month, unless the year comes first.
Date date_in(const Node& node);

/// ORE's words for the values of a type.
template <class Value>
using Vocabulary = std::initializer_list<std::pair<std::string_view, Value>>;

template <class Value>
Value meaning_of(const Node& node, Vocabulary<Value> vocabulary) {
    std::vector<std::string_view> spellings;
    spellings.reserve(vocabulary.size());
    for (const auto& entry : vocabulary) spellings.push_back(entry.first);
    return vocabulary.begin()[choose(node, {node.key}, spellings)].second;
}

}  // namespace ulam::io::ore
