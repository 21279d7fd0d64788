#include "io/markets/curves_reader.hpp"

#include <fmt/format.h>

#include "io/files/bind.hpp"
#include "io/text/text.hpp"
#include "models/market/passed_pillars.hpp"
#include "models/rates/market_curves.hpp"
#include "models/rates/spot_variance.hpp"

namespace ulam::io {
namespace {

/// Reads a list of objects, and gives a fault that `check_one` finds the line of its item.
template <class Item, class Check>
void read_list(Record& record, std::string_view field, Notation notation, std::vector<Item>& items,
               const Check& check_one) {
    const Node* list = record.take(field);
    if (!list) return;
    if (list->kind != Node::Kind::list) throw NodeError(*list, field, "must be a list");
    for (const Node& node : list->items) {
        convert(node, {field, notation}, items.emplace_back());
        try {
            check_one(items.back(), node);
        } catch (const FieldError& error) {
            const Node* inner = member(node, error.field());
            throw NodeError(inner ? *inner : node, field, error.what());
        }
    }
}

/// A curve that nothing reads may be a misspelt index's, whose trades would then be projected on
/// the discount curve.
void check_use(const NamedCurve& curve, const Node& node, std::string_view file,
               MarketReading& reading) {
    const Market& market = reading.market;
    if (curve.name == market.curve ||
        std::ranges::count(market.currencies, curve.name, &Currency::curve) > 0 ||
        !rates::currency_of_index(market, curve.name).empty())
        return;
    for (const rates::RateIndex& index : rates::indices_of(market)) {
        if (same_word(curve.name, index.name))
            throw FieldError("name", fmt::format("{} is no index: did you mean '{}'?",
                                                 in_quotes(curve.name), index.name));
    }
    reading.warnings.push_back(located(
        file, node.line,
        fmt::format("curves: {} is neither an index nor a currency's `rate`, so it is not used",
                    in_quotes(curve.name))));
}

/// The entry of `curves` or `currencies` that a fault in building names, if any.
const Node* entry_at_fault(const Record& record, const FieldError& error) {
    const Node* list = record.find(error.field() == "curves" ? "curves" : "currencies");
    for (const Node& item : list ? std::span(list->items) : std::span<const Node>()) {
        const Node* name = member(item, "name");
        const Node* rate = member(item, "rate");
        for (const Node* said : {name, error.field() == "rate" ? rate : nullptr}) {
            if (said && error.cause().starts_with("'" + said->text + "'")) return &item;
        }
    }
    return nullptr;
}

}  // namespace

bool names_a_curve(const Node& rate) {
    return rate.kind == Node::Kind::text && !rate.is_blank() &&
           parse_number(rate.text, {Mark::decimal, Mark::thousands}).status !=
               Number::Status::valid;
}

void read_curves(Record& record, std::string_view file, Notation notation, bool is_rolled,
                 MarketReading& reading) {
    Market& market = reading.market;
    read_list(record, "indices", notation, market.indices,
              [](const Index& index, const Node&) { rates::completed(index); });
    read_list(record, "curves", notation, market.curves, [&](NamedCurve& curve, const Node& node) {
        if (is_rolled) drop_passed_pillars(curve.rate, market.timeline());
        check_use(curve, node, file, reading);
    });
    bind_field(record, notation, defaulted("hull_white", &Market::hull_white), market);
    bind_field(record, notation, defaulted("volatilities", &Market::volatilities), market);
    if (is_rolled) drop_passed_pillars(market.hull_white, market.timeline());
    const auto has_model = [](const Currency& currency) { return currency.hull_white.has_value(); };
    if (market.curves.empty() && market.curve.empty() && market.indices.empty() &&
        !market.hull_white && std::ranges::none_of(market.currencies, has_model))
        return;
    try {
        build_curves(market);
    } catch (const FieldError& error) {
        if (const Node* entry = entry_at_fault(record, error))
            throw NodeError(*entry, error.field(), error.cause());
        throw;
    }
}

void read_driver_correlations(Record& record, MarketReading& reading) {
    Market& market = reading.market;
    const auto is_of_a_bad_underlying = [&](const DriverCorrelation& entry) {
        return std::ranges::any_of(reading.bad_underlyings, [&](const BadUnderlying& bad) {
            return std::ranges::count(entry.between, bad.name) > 0;
        });
    };
    const Node* matrix = record.find("correlation");
    read_list(record, "correlations", {}, market.correlations,
              [&](const DriverCorrelation& entry, const Node&) {
                  if (is_of_a_bad_underlying(entry)) return;
                  rates::check(entry, market);
                  const auto is_listed = [&](const std::string& name) {
                      return std::ranges::count(market.underlyings, name, &Underlying::name) > 0;
                  };
                  require(!matrix || matrix->items.empty() ||
                              !std::ranges::all_of(entry.between, is_listed),
                          "between", "these two are in the `correlation` matrix already");
              });
    std::erase_if(market.correlations, is_of_a_bad_underlying);
}

}  // namespace ulam::io
