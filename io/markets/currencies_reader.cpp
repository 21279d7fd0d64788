#include "io/markets/currencies_reader.hpp"

#include <fmt/format.h>

#include "io/files/bind.hpp"
#include "io/markets/curves_reader.hpp"
#include "io/text/text.hpp"
#include "models/market/forward_points.hpp"
#include "models/market/passed_pillars.hpp"

namespace ulam::io {
namespace {

NodeError currency_error(const Node& item, const Currency& currency, const FieldError& error) {
    return {node_at_fault(item, error, currency.forward_points.size()), "currencies",
            fmt::format("{}: {}", in_quotes(currency.name), error.what())};
}

}  // namespace

const Node& node_at_fault(const Node& object, const FieldError& error, std::size_t kept) {
    const Node* field = member(object, error.field());
    const auto* of_quote = dynamic_cast<const QuoteError*>(&error);
    if (field && of_quote && field->kind == Node::Kind::list && field->items.size() >= kept)
        return field->items[field->items.size() - kept + of_quote->place()];
    return field ? *field : object;
}

void read_currencies(const Node& list, Notation notation, bool is_rolled, bool has_curves,
                     Market& market) {
    if (list.kind != Node::Kind::list) throw NodeError(list, "currencies", "must be a list");
    require(list.items.empty() || !market.currency.empty(), "currencies",
            "needs `currency`, the one to report in");
    for (Node item : list.items) {
        Currency currency;
        for (Node& part : item.items) {
            if (has_curves && same_word(part.key, "rate") && names_a_curve(part))
                currency.curve = std::exchange(part.text, "0");
        }
        convert(item, {"currencies", notation}, currency);
        convert(*member(item, "name"), {"currency"}, currency.name);
        try {
            const bool has_rate = is_given(item, "rate");
            require(has_rate == currency.forward_points.empty(), "rate",
                    has_rate ? "cannot be given beside `forward_points`" : "is missing");
            if (is_rolled) drop_passed_pillars(currency, market.timeline());
            check(currency, market.timeline());
            require(currency.name != market.currency, "name",
                    "is the reporting currency, whose rate is the market's `rate`");
            for (const Currency& earlier : market.currencies)
                require(currency.name != earlier.name, "name", "is listed twice");
            market.currencies.push_back(currency);
            if (is_rolled) drop_passed_points(market, market.currencies.size() - 1);
        } catch (const FieldError& error) {
            throw currency_error(item, currency, error);
        }
    }
}

void build_currencies(const Node& list, Market& market) {
    for (std::size_t place = 0; place < market.currencies.size(); ++place) {
        try {
            build_currency(market, place);
        } catch (const FieldError& error) {
            throw currency_error(list.items[place], market.currencies[place], error);
        }
    }
}

}  // namespace ulam::io
