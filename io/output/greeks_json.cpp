#include <span>

#include "io/output/greeks.hpp"

namespace ulam::io {
namespace {

/// Nests numbers by name, then underlying, then the other of a pair. Pillars and nodes are lists.
/// `items` are in the order of their keys, or at least grouped as those are.
template <class Item, class ValueOf>
JsonObject nested(std::span<const Item> items, const ValueOf& value_of, int depth = 0) {
    const auto part = [](const Item& item, int level) -> std::string_view {
        if (level > 2) return {};
        return level == 0 ? item.key.name
                          : std::string_view(level == 1 ? item.key.underlying : item.key.other);
    };
    JsonObject object;
    while (!items.empty()) {
        std::size_t count = 1;
        while (count < items.size() && part(items[count], depth) == part(items[0], depth)) ++count;
        const std::span<const Item> group = items.first(count);
        const std::string_view name = part(items[0], depth);
        if (!part(items[0], depth + 1).empty()) {
            object.add(name, nested(group, value_of, depth + 1));
        } else if (items[0].key.time == 0) {
            object.add(name, value_of(items[0]));
        } else {
            std::vector<JsonObject> nodes;
            for (const Item& item : group) {
                nodes.emplace_back().add("time", item.key.time);
                if (item.key.strike > 0) nodes.back().add("strike", item.key.strike);
                nodes.back().add("value", value_of(item));
            }
            object.add(name, nodes);
        }
        items = items.subspan(count);
    }
    return object;
}

template <class Item>
void add_values_and_errors(const std::vector<Item>& items, JsonObject& object) {
    object.add("greeks", nested<Item>(items, [](const Item& item) { return item.value; }))
        .add("greek_errors", nested<Item>(items, [](const Item& item) { return item.std_error; }));
}

}  // namespace

void add_greeks(const Report::Line& line, JsonObject& trade) {
    if (!line.price->greeks) return;
    const TradeGreeks& greeks = *line.price->greeks;
    add_values_and_errors(greeks.list, trade);
    trade.add("greeks_method", word_of(greeks.method)).add("greeks_paths", greeks.paths);
    if (!line.check) return;
    struct Checked {
        SensitivityKey key;
        cpu_ref::GreekCheck check;
    };
    std::vector<Checked> checked;
    checked.reserve(line.check->greeks.size());
    for (const cpu_ref::GreekCheck& check : line.check->greeks)
        checked.push_back({greeks.list[check.place].key, check});
    trade
        .add("greek_references",
             nested<Checked>(checked, [](const Checked& one) { return one.check.reference; }))
        .add("greek_verdicts", nested<Checked>(checked, [](const Checked& one) {
                 return word_of(one.check.verdict);
             }));
    if (line.check->greeks_by_own_bumps)
        trade.add("greek_references_note", "Ulam's own bumps, which are not independent");
}

void add_net_greeks(const Valuation& valuation, JsonObject& total) {
    add_values_and_errors(valuation.greeks, total);
    total.add("greeks_complete", valuation.greeks_complete);
}

}  // namespace ulam::io
