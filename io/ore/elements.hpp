#pragma once

#include <set>
#include <vector>

#include "io/node.hpp"
#include "io/xml.hpp"

namespace ulam::io::ore {

/// The line of each place in a text.
class LineIndex {
public:
    explicit LineIndex(std::string_view text);
    [[nodiscard]] std::size_t line_at(std::ptrdiff_t offset) const;

private:
    std::vector<std::ptrdiff_t> ends_;
};

/// The values under one element, by paths such as "OptionData/LongShort", and which of them have
/// been read. Throws `NodeError`.
class Elements {
public:
    Elements(pugi::xml_node top, const LineIndex& lines) : top_(top), lines_(lines) {}

    /// Those that are not empty. Each one's `key` is its name.
    std::vector<Node> all(const char* path);
    /// Blank if there is none.
    Node optional(const char* path);
    /// The first of `paths` that is there.
    Node required(std::initializer_list<const char*> paths);
    /// For values that do not change the price.
    void ignore(std::initializer_list<const char*> paths);
    /// Refuses a value that is given, unless it is this one.
    void expect(const char* path, std::string_view value);
    /// An unread value could change the price.
    void refuse_unread() const;

private:
    [[nodiscard]] Node node_of(pugi::xml_node element) const;

    pugi::xml_node top_;
    const LineIndex& lines_;
    std::set<pugi::xml_node> read_;
};

}  // namespace ulam::io::ore
