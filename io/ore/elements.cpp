#include "io/ore/elements.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text/encoding.hpp"
#include "io/text/text.hpp"

namespace ulam::io::ore {

LineIndex::LineIndex(std::string_view text) {
    for (std::ptrdiff_t i = 0; i < std::ssize(text); ++i) {
        if (text[i] == '\n') ends_.push_back(i);
    }
}

std::size_t LineIndex::line_at(std::ptrdiff_t offset) const {
    return std::ranges::lower_bound(ends_, offset) - ends_.begin() + 1;
}

pugi::xml_document document_in(const TextFile& file, const LineIndex& lines, const char* root) {
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(
        file.text.data(), file.text.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!parsed)
        throw InputError(located(file.name, lines.line_at(parsed.offset),
                                 fmt::format("is not valid XML: {}", parsed.description())));
    if (!document.child(root))
        throw InputError(located(file.name, 1, fmt::format("is XML, but not ORE's <{}>", root)));
    return document;
}

Node Elements::attribute(const char* name) const {
    return {.line = place().line,
            .text = valid_utf8(std::string(trim(top_.attribute(name).value()))),
            .key = name};
}

Node Elements::node_of(pugi::xml_node element) const {
    return {.line = lines_->line_at(element.offset_debug()),
            .text = valid_utf8(std::string(trim(element.text().get()))),
            .key = element.name()};
}

std::vector<Elements> Elements::sections(const char* path) const {
    std::vector<Elements> found;
    pugi::xpath_node_set elements = top_.select_nodes(path);
    elements.sort();
    for (const pugi::xpath_node& element : elements)
        found.emplace_back(*this).top_ = element.node();
    return found;
}

Elements Elements::section(const char* path) const {
    const std::vector<Elements> found = sections(path);
    if (found.empty()) throw NodeError(place(), path, "is missing");
    if (found.size() > 1) refuse_element(found[1].place(), "is given more than once");
    return found.front();
}

std::vector<Node> Elements::all(const char* path) {
    std::vector<Node> nodes;
    for (const pugi::xpath_node& found : top_.select_nodes(path)) {
        read_->insert(found.node());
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

double Elements::positive(const char* path) {
    const Node node = required({path});
    const double number = number_in(node);
    if (number <= 0) refuse_element(node, "must be positive");
    return number;
}

bool Elements::flag(const char* path, bool otherwise) {
    if (const Node node = optional(path); !node.is_blank()) convert(node, {node.key}, otherwise);
    return otherwise;
}

std::optional<double> Elements::constant(const char* path) {
    std::optional<double> first;
    for (const Node& node : all(path)) {
        const double number = number_in(node);
        if (first.value_or(number) != number)
            refuse_element(node, "changes during the trade, which is not supported");
        first = number;
    }
    return first;
}

void Elements::ignore(std::initializer_list<const char*> paths) {
    for (const char* path : paths) all(path);
}

void Elements::expect(const char* path, std::string_view value) {
    for (const Node& node : all(path)) {
        if (same_word(node.text, value)) continue;
        refuse_element(node, fmt::format("is {}, and only {} is priced here", in_quotes(node.text),
                                         in_quotes(value)));
    }
}

void Elements::expect(const char* path, double value) {
    for (const Node& node : all(path)) {
        if (number_in(node) == value) continue;
        refuse_element(
            node, fmt::format("is {}, and only {} is priced here", in_quotes(node.text), value));
    }
}

void Elements::expect_flag(const char* path, bool value) {
    if (flag(path, value) == value) return;
    refuse_element(required({path}), fmt::format("is {}, which is not supported", !value));
}

void Elements::refuse_unread() const {
    const pugi::xml_node unread = top_.find_node([&](pugi::xml_node element) {
        return element.type() == pugi::node_element && !read_->contains(element) &&
               !node_of(element).is_blank();
    });
    if (!unread) return;
    throw NodeError(node_of(unread), fmt::format("{}/{}", unread.parent().name(), unread.name()),
                    "is not supported, and could change the price");
}

void refuse_element(const Node& node, std::string_view cause) {
    throw NodeError(node, node.key, cause);
}

double number_in(const Node& node) {
    if (node.text.ends_with('%')) refuse_element(node, "is a percentage: write the amount itself");
    double number = 0;
    convert(node, {node.key}, number);
    return number;
}

Date date_in(const Node& node) {
    Node written = node;
    // 05-02-16 is 5 February 2016.
    if (written.text.size() == 8) std::ranges::replace(written.text, '-', '/');
    Date date;
    convert(written, {node.key, {.date_order = DateOrder::day_first}}, date);
    return date;
}

}  // namespace ulam::io::ore
