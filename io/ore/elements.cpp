#include "io/ore/elements.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/convert.hpp"
#include "io/encoding.hpp"
#include "io/text.hpp"

namespace ulam::io::ore {

LineIndex::LineIndex(std::string_view text) {
    for (std::ptrdiff_t i = 0; i < std::ssize(text); ++i) {
        if (text[i] == '\n') ends_.push_back(i);
    }
}

std::size_t LineIndex::line_at(std::ptrdiff_t offset) const {
    return std::ranges::lower_bound(ends_, offset) - ends_.begin() + 1;
}

Node Elements::node_of(pugi::xml_node element) const {
    return {.line = lines_.line_at(element.offset_debug()),
            .text = valid_utf8(std::string(trim(element.text().get()))),
            .key = element.name()};
}

std::vector<Node> Elements::all(const char* path) {
    std::vector<Node> nodes;
    for (const pugi::xpath_node& found : top_.select_nodes(path)) {
        read_.insert(found.node());
        if (Node node = node_of(found.node()); !node.is_blank()) nodes.push_back(std::move(node));
    }
    return nodes;
}

Node Elements::optional(const char* path) {
    const std::vector<Node> nodes = all(path);
    if (nodes.size() > 1) throw NodeError(nodes[1], nodes[1].key, "is given more than once");
    return nodes.empty() ? Node{.line = node_of(top_).line} : nodes.front();
}

Node Elements::required(std::initializer_list<const char*> paths) {
    for (const char* path : paths) {
        if (Node node = optional(path); !node.is_blank()) return node;
    }
    throw NodeError(node_of(top_), *paths.begin(), "is missing");
}

void Elements::ignore(std::initializer_list<const char*> paths) {
    for (const char* path : paths) all(path);
}

void Elements::expect(const char* path, std::string_view value) {
    const Node node = optional(path);
    if (node.is_blank() || same_word(node.text, value)) return;
    throw NodeError(
        node, node.key,
        fmt::format("is {}, and only {} is priced here", in_quotes(node.text), in_quotes(value)));
}

void Elements::refuse_unread() const {
    const pugi::xml_node unread = top_.find_node([&](pugi::xml_node element) {
        return element.type() == pugi::node_element && !read_.contains(element) &&
               !says_nothing(node_of(element));
    });
    if (!unread) return;
    throw NodeError(node_of(unread), fmt::format("{}/{}", unread.parent().name(), unread.name()),
                    "is not supported, and could change the price");
}

}  // namespace ulam::io::ore
