#include "io/trade_reader.hpp"

#include "io/bind.hpp"
#include "io/text.hpp"

namespace ulam::io {
namespace {

constexpr auto common_fields =
    std::tuple{defaulted("id", &Trade::id), defaulted("currency", &Trade::currency)};

template <class Product>
void read_terms(Record& record, Notation notation, Product& terms) {
    if constexpr (requires { terms.underlyings; }) {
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

}  // namespace

void read_type(Record& record, Trade& trade) {
    const Node* type = record.take("type");
    require(type != nullptr, "type", "is missing");
    Alternatives<Terms>::select(*type, "type", trade.terms);
}

void read_fields(Record& record, Notation notation, Trade& trade) {
    std::apply([&](const auto&... field) { (bind_field(record, notation, field, trade), ...); },
               common_fields);
    std::visit([&](auto& terms) { read_terms(record, notation, terms); }, trade.terms);
    if (record.find("quantity")) {
        bind_field(record, notation, required("quantity", &Trade::quantity), trade);
    }
    bind_fields(record, notation, trade.quotes);
    bind_fields(record, notation, trade.conventions);
    record.require_all_taken("type", type_name(trade.terms));
    check(trade);
}

}  // namespace ulam::io
