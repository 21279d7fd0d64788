#include "io/market_reader.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "io/bind.hpp"
#include "io/text.hpp"

namespace ulam::io {
namespace {

const std::vector<std::string_view>& underlying_fields() {
    static const auto all = [] {
        std::vector<std::string_view> names;
        add_field_names<Underlying>(names);
        names.emplace_back("model");
        Alternatives<Model>::add_all_field_names(names);
        return names;
    }();
    return all;
}

/// Leaves in `record` what is needed to place an error.
Underlying read_underlying(const Node& object, const Timeline& timeline, Record& record) {
    record.reset(object.line);
    require(object.kind == Node::Kind::object, "underlyings", "each must be an object");
    Underlying underlying;
    // First, since an unknown model explains its unknown fields.
    if (const Node* model = member(object, "model"); model && !model->is_blank()) {
        Alternatives<Model>::select(*model, "model", underlying.model);
    }
    record = Record(object, underlying_fields());
    record.take("model");
    bind_fields(record, {}, underlying);
    std::visit(
        [&](auto& model) {
            bind_fields(record, {}, model);
            record.require_all_taken("model", model.name);
        },
        underlying.model);
    check(underlying, timeline);
    return underlying;
}

/// Returns the positions in `list` of the good ones.
std::vector<std::size_t> read_underlyings(const Node& list, std::string_view file,
                                          MarketReading& reading) {
    if (list.kind != Node::Kind::list) throw NodeError(list, "underlyings", "must be a list");
    const Timeline timeline(reading.market.date);
    std::unordered_map<std::string_view, std::size_t> lines_by_name(list.items.size());
    std::vector<std::size_t> good;
    reading.market.underlyings.reserve(list.items.size());
    Record record;
    for (std::size_t i = 0; i < list.items.size(); ++i) {
        const Node* name = member(list.items[i], "name");
        if (name && !name->text.empty()) {
            const auto [earlier, is_new] = lines_by_name.emplace(name->text, name->line);
            if (!is_new) {
                throw NodeError(*name, "name",
                                fmt::format("{} is a duplicate of the underlying on line {}",
                                            in_quotes(name->text), earlier->second));
            }
        }
        try {
            reading.market.underlyings.push_back(read_underlying(list.items[i], timeline, record));
            good.push_back(i);
        } catch (const FieldError& error) {
            reading.bad_underlyings.push_back(
                {name ? name->text : "", located(file, record.line_of(error), error.what())});
        }
    }
    return good;
}

/// Of the `good` ones among `count` underlyings.
Matrix read_correlation(const Node& node, std::size_t count, std::span<const std::size_t> good) {
    if (node.kind != Node::Kind::list) {
        throw NodeError(node, "correlation", "must be a matrix, with a row for each underlying");
    }
    Matrix whole;
    convert(node, {"correlation"}, whole);
    check_correlation(whole, count);
    Matrix kept(good.size());
    for (std::size_t i = 0; i < good.size(); ++i) {
        for (const std::size_t column : good) kept[i].push_back(whole[good[i]][column]);
    }
    return kept;
}

}  // namespace

MarketReading read_market(const Node& object, std::string_view file, std::optional<Date> date) {
    MarketReading reading;
    Market& market = reading.market;
    Record record;
    record.reset(object.line);
    std::vector<std::size_t> good;
    try {
        require(object.kind == Node::Kind::object, "market", "must be an object");
        record = Record(object, market_fields);
        bind_field(record, {}, defaulted("date", &Market::date), market);
        bind_field(record, {}, defaulted("rate", &Market::rate), market);
        bind_field(record, {}, defaulted("currency", &Market::currency), market);
        if (date) market.date = date;
        if (market.rate) rate_curve(*market.rate, Timeline(market.date), "rate");
        if (const Node* list = record.take("underlyings")) {
            good = read_underlyings(*list, file, reading);
        }
    } catch (const FieldError& error) {
        throw InputError(located(file, record.line_of(error), error.what()));
    }

    const Node* matrix = record.take("correlation");
    if (!matrix || (matrix->kind == Node::Kind::list && matrix->items.empty())) return reading;
    try {
        market.correlation =
            read_correlation(*matrix, good.size() + reading.bad_underlyings.size(), good);
    } catch (const FieldError& error) {
        reading.bad_correlation = located(file, record.line_of(error), error.what());
    }
    return reading;
}

}  // namespace ulam::io
