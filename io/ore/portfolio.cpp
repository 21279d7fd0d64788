#include "io/ore/portfolio.hpp"

#include <fmt/format.h>

#include "io/encoding.hpp"
#include "io/ore/trade.hpp"

namespace ulam::io::ore {
namespace {

void add_trade(pugi::xml_node trade, const LineIndex& lines, BookBuilder& builder) {
    const std::size_t line = lines.line_at(trade.offset_debug());
    const std::string id = valid_utf8(trade.attribute("id").value());
    try {
        Elements whole(trade, lines);
        const Node type = whole.required({"TradeType"});
        const pugi::xml_node terms = trade.child((type.text + "Data").c_str());
        Elements data(terms ? terms : trade, lines);
        std::vector<Node> cells = fields_of_trade(type, data);
        cells.push_back({.line = line, .text = id, .key = "id"});
        for (const auto& [key, path] : {std::pair{"counterparty", "Envelope/CounterParty"},
                                        {"netting_set", "Envelope/NettingSetId"}})
            cells.emplace_back(whole.optional(path)).key = key;
        std::vector<std::string_view> names;
        names.reserve(cells.size());
        for (const Node& cell : cells) names.emplace_back(cell.key);
        std::vector<Column> columns = classify_columns(names);
        // They are the user's own, and mean nothing here whatever their names.
        for (const Node& field : whole.all("Envelope/AdditionalFields/*")) {
            columns.push_back({field.key});
            cells.push_back(field);
        }
        builder.add(line, columns, cells, {});
    } catch (const NodeError& error) {
        builder.refuse(error.line(), id, error.what());
    }
}

}  // namespace

bool looks_like_xml(std::string_view text) {
    text = trim(text);
    return text.starts_with("<?xml") || text.starts_with("<!--") || text.starts_with("<Portfolio");
}

void read_portfolio(const TextFile& file, BookBuilder& builder) {
    const LineIndex lines(file.text);
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(
        file.text.data(), file.text.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!parsed)
        throw InputError(located(file.name, lines.line_at(parsed.offset),
                                 fmt::format("is not valid XML: {}", parsed.description())));
    if (!document.child("Portfolio"))
        throw InputError(located(file.name, 1, "is XML, but not ORE's <Portfolio>"));
    for (const pugi::xpath_node& element : document.select_nodes("/Portfolio/*"))
        add_trade(element.node(), lines, builder);
}

void watch_from_today(Book& book) {
    for (std::size_t i = 0; i < book.trades.size() && book.market.date; ++i) {
        std::optional<Time>& start = book.trades[i].conventions.start;
        const Date* date = start ? std::get_if<Date>(&*start) : nullptr;
        if (!date || *date <= *book.market.date) continue;
        book.warnings.push_back(located(
            book.file, book.rows[i].line,
            fmt::format("StartDate: {} is to come, but as in ORE the barrier is watched from today",
                        to_string(*date))));
        start.reset();
    }
}

}  // namespace ulam::io::ore
