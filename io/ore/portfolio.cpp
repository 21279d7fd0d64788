#include "io/ore/portfolio.hpp"

#include <fmt/format.h>

#include "io/books/book_builder.hpp"
#include "io/ore/envelope.hpp"
#include "io/ore/trade.hpp"
#include "io/text/encoding.hpp"

namespace ulam::io::ore {
namespace {

void add_trade(Elements& trade, std::string id, const Envelopes& envelopes, Subjects& subjects,
               BookBuilder& builder) {
    const std::size_t line = trade.place().line;
    const std::vector<Node> cells = envelopes.cells_of(trade);
    std::vector<Column> columns;
    columns.reserve(cells.size());
    for (const Node& cell : cells) {
        const bool is_known = cell.key == "counterparty" || cell.key == "netting_set";
        columns.push_back(
            {.name = cell.key,
             .meaning = is_known ? Column::Meaning::netting_set : Column::Meaning::none});
    }
    try {
        Translation translation = translate_trade(trade, subjects);
        check_envelope(trade);
        trade.refuse_unread();
        if (id.empty() && translation.trades.size() > 1) id = fmt::format("line {}", line);
        for (const std::string& warning : translation.warnings) builder.warn(line, warning);
        for (Trade& part : translation.trades) {
            if (part.id.starts_with("/premium"))
                builder.warn(line, fmt::format("Premium: is still to be paid, so it is valued as "
                                               "a trade of its own, {}",
                                               in_quotes(id + part.id)));
            part.id.insert(0, id);
            builder.add(line, std::move(part), columns, cells);
        }
    } catch (const NodeError& error) {
        builder.refuse(error.line(), id, error.what(), columns, cells);
    } catch (const FieldError& error) {
        builder.refuse(line, id, error.what(), columns, cells);
    }
}

}  // namespace

bool looks_like_xml(std::string_view text) {
    text = trim(text);
    return text.starts_with("<?xml") || text.starts_with("<!--") || text.starts_with("<Portfolio");
}

void read_portfolio(const TextFile& file, Book& book) {
    const LineIndex lines(file.text);
    const pugi::xml_document document = document_in(file, lines, "Portfolio");
    std::vector<Elements> trades;
    std::vector<std::string> ids;
    for (const pugi::xpath_node& element : document.select_nodes("/Portfolio/*")) {
        trades.emplace_back(element.node(), lines);
        ids.push_back(valid_utf8(std::string(trim(element.node().attribute("id").value()))));
    }

    const Envelopes envelopes(trades);
    Subjects subjects(book.market);
    BookBuilder builder(file.name);
    for (std::size_t i = 0; i < trades.size(); ++i) {
        Elements trade = std::move(trades[i]);
        add_trade(trade, ids[i], envelopes, subjects, builder);
    }
    std::move(subjects).add_converters(book.market);

    Book read = std::move(builder).finish();
    read.market = std::move(book.market);
    read.warnings.insert(read.warnings.end(), book.warnings.begin(), book.warnings.end());
    book = std::move(read);
}

}  // namespace ulam::io::ore
