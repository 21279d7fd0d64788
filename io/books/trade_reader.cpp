#include "io/books/trade_reader.hpp"

#include <fmt/format.h>

#include "io/files/bind.hpp"
#include "io/text/text.hpp"

namespace ulam::io {
namespace {

constexpr auto common_fields =
    std::tuple{defaulted("id", &Trade::id), defaulted("currency", &Trade::currency)};

template <class Product>
void read_terms(Record& record, Notation notation, Product& terms) {
    if constexpr (RateProduct<Product>) {
        // A book of many products has one column for what each is on, and one for coupons.
        if constexpr (std::derived_from<Product, FloatingTerms>)
            record.substitute("underlying", "index");
        if constexpr (std::is_same_v<Product, Bond>) record.take("underlying");
        if constexpr (requires { terms.fixed_frequency; })
            record.substitute("coupon", "fixed_rate");
        const Node* rate = record.find("rate");
        require(!rate || rate->is_blank(), "rate",
                "is not a field of a rate product: did you mean 'fixed_rate'?");
        bind_fields(record, notation, terms);
    } else if constexpr (requires { terms.underlyings; }) {
        record.substitute("underlying", "underlyings");
        bind_fields(record, notation, terms);
    } else {
        record.substitute("underlyings", "underlying");
        bind_fields(record, notation, terms);
        if (terms.underlying.find('|') != std::string::npos) {
            throw FieldError("underlying",
                             in_quotes(terms.underlying) + " is a list, but this type takes one");
        }
    }
}

/// Empty for a script, which says for itself, and where there is no such thing.
std::string_view style_of(const Terms& terms) {
    return std::visit(
        []<class Product>(const Product& product) -> std::string_view {
            if constexpr (std::is_same_v<Product, Swaption>) {
                return product.exercises.size() > 1 ? Bermudan::name : European::name;
            } else if constexpr (std::is_same_v<Product, Script> || RateProduct<Product>) {
                return {};
            } else if constexpr (requires { product.exercises.has_value(); }) {
                return product.exercises ? Bermudan::name : European::name;
            } else {
                const bool is_early =
                    product.name == American::name || product.name == Bermudan::name;
                return is_early ? product.name : European::name;
            }
        },
        terms);
}

}  // namespace

void check_style(const Node& cell, std::string_view name, const Trade& trade) {
    const std::string_view own = style_of(trade.terms);
    for (const std::string_view style : {European::name, American::name, Bermudan::name}) {
        const bool says = same_word(cell.text, style) || same_word(cell.text, style.substr(0, 1));
        if (!says || own.empty() || style == own) continue;
        throw NodeError(cell, name,
                        fmt::format("is {}, but this trade's exercise is {}: the `type` and "
                                    "`exercises` decide that",
                                    in_quotes(cell.text), own));
    }
}

void read_type(Record& record, Trade& trade) {
    const Node* type = record.take("type");
    require(type != nullptr, "type", "is missing");
    Alternatives<Terms>::select(*type, "type", trade.terms);
}

void read_fields(Record& record, Notation notation, Trade& trade) {
    std::apply([&](const auto&... field) { (bind_field(record, notation, field, trade), ...); },
               common_fields);
    std::visit([&](auto& terms) { read_terms(record, notation, terms); }, trade.terms);
    if (is_rate_product(trade.terms)) {
        // Its notional sizes it, so a mixed book leaves this cell empty.
        bind_field(record, notation, defaulted("quantity", &Trade::quantity), trade);
    } else if (record.find("quantity")) {
        bind_field(record, notation, required("quantity", &Trade::quantity), trade);
    }
    bind_fields(record, notation, trade.quotes);
    bind_fields(record, notation, trade.conventions);
    record.require_all_taken("type", type_name(trade.terms));
    check(trade);
}

}  // namespace ulam::io
