#include "io/books/book_builder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "io/books/trade_reader.hpp"
#include "io/files/convert.hpp"
#include "io/files/json.hpp"
#include "io/files/workbook.hpp"
#include "io/text/spelling.hpp"
#include "io/text/text.hpp"

namespace ulam::io {
namespace {

/// Every row of the output has a cell for each.
constexpr std::size_t most_extra_columns = 1000;

void warn_of_repeated_ids(Book& book) {
    // Open addressing: a node-based set would take as long as reading the book. A slot has a hash
    // above a trade's place, so that only equal ids lead back to the trades, which are far apart.
    constexpr std::uint64_t place_bits = UINT32_MAX;
    std::vector<std::uint64_t> hashes;
    hashes.reserve(book.trades.size());
    for (const Trade& trade : book.trades) hashes.push_back(std::hash<std::string>()(trade.id));
    std::vector<std::uint64_t> slots(std::bit_ceil(2 * book.trades.size() + 1), place_bits);
    const std::size_t mask = slots.size() - 1;
    std::size_t repeats = 0;
    std::string first;
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        const std::string& id = book.trades[i].id;
        const auto is_another = [&](std::uint64_t held) {
            return held != place_bits &&
                   ((held ^ hashes[i]) > place_bits || book.trades[held & place_bits].id != id);
        };
        std::size_t slot = hashes[i] & mask;
        while (is_another(slots[slot])) slot = (slot + 1) & mask;
        if (slots[slot] == place_bits) {
            slots[slot] = (hashes[i] & ~place_bits) | i;
        } else if (repeats++ == 0) {
            first = located(book.file, book.rows[i].line,
                            fmt::format("id: {} is a duplicate of line {}", in_quotes(id),
                                        book.rows[slots[slot] & place_bits].line));
        }
    }
    if (repeats == 0) return;
    if (repeats > 1) first += fmt::format(", and {} more trades repeat an id", repeats - 1);
    book.warnings.push_back(first + "; all are kept");
}

void require_calculated(std::span<const Column> columns, std::span<const Node> cells) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const Column& column = columns[i];
        if (cells[i].text != uncalculated_formula || column.field == "id" ||
            column.meaning == Column::Meaning::unread)
            continue;
        if (column.field.empty() && column.meaning == Column::Meaning::none &&
            !column.may_be_quantity)
            continue;
        throw NodeError(cells[i], column.name,
                        fmt::format("is {}: open the workbook in a spreadsheet, and save it",
                                    uncalculated_formula));
    }
}

void claim_rate_fields(std::span<const Column> columns, std::span<const Node> cells, Record& record,
                       std::vector<bool>& claimed) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const Column& column = columns[i];
        if (!column.rate_field.empty()) {
            record.add(column.rate_field, cells[i]);
            claimed[i] = true;
        } else if (!column.near_rate_field.empty() && !cells[i].is_blank()) {
            throw NodeError(
                cells[i], column.name,
                fmt::format("is not a field: did you mean '{}'?", column.near_rate_field));
        }
    }
}

/// Whether a column that is named like a payoff's term, as `gearing` or `knock_out`, only describes
/// this trade: a share has no payoff, a script says all of its own, and a barrier has its level.
bool only_describes(const Terms& terms, const Column& column, const Node& cell) {
    if (column.role != Column::Role::extra || !column.refused_words.empty()) return false;
    const bool has_barrier = std::visit(
        [](const auto& product) {
            return requires { product.barrier_shift; };
        },
        terms);
    return std::holds_alternative<Stock>(terms) || std::holds_alternative<Script>(terms) ||
           (has_barrier && folded(column.name).starts_with("knock") &&
            is_titled(cell.text, "true|yes|y|1"));
}

}  // namespace

void BookBuilder::reserve(std::size_t trades) {
    // A million trades fill 600 MB, and a fault for every 4 KiB would take as long as reading them.
    const auto reserve_in_large_pages = [trades]<class Item>(std::vector<Item>& items) {
        constexpr std::size_t page = std::size_t{1} << 21;
        items.reserve(trades);
        void* start = items.data();
        std::size_t bytes = trades * sizeof(Item);
        if (std::align(page, page, start, bytes))
            madvise(start, bytes / page * page, MADV_HUGEPAGE);
    };
    reserve_in_large_pages(book_.trades);
    reserve_in_large_pages(book_.rows);
}

void BookBuilder::start_table(std::span<const std::string_view> header,
                              const BrokerLayout* broker) {
    positions_.broker = broker;
    for (std::string& warning : unused_names(header, defaults().layout, book_.file))
        book_.warnings.push_back(std::move(warning));
}

void BookBuilder::settle_date_order(std::string_view text) {
    if (!defaults().date_order) positions_.defaults.date_order = date_order_shown(text);
}

bool BookBuilder::leaves_out(std::size_t line, std::span<const Column> columns,
                             std::span<const Node> cells, Notation notation) {
    return summaries_.leaves_out(line, columns, cells, notation, positions_.broker != nullptr);
}

std::span<const Node> BookBuilder::without_placeholders(std::span<const Column> columns,
                                                        std::span<const Node> cells) {
    if (std::ranges::none_of(cells, is_placeholder)) return cells;
    blanked_.assign(cells.begin(), cells.end());
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (columns[i].field != "id" && is_placeholder(cells[i])) blanked_[i].text.clear();
    }
    return blanked_;
}

void BookBuilder::carry(Column& column) {
    if (column.extra_position) return;
    const auto [entry, is_new] = extra_positions_.emplace(column.name, extra_positions_.size());
    if (is_new) book_.extra_columns.push_back(column.name);
    column.extra_position = entry->second;
    uses_.resize(extra_positions_.size());
    uses_[entry->second].has_meaning = column.meaning != Column::Meaning::none;
    if (extra_positions_.size() > most_extra_columns) {
        throw InputError(located(book_.file, std::max<std::size_t>(last_line_, 1),
                                 fmt::format("more than {} unknown columns", most_extra_columns)));
    }
}

std::vector<std::string> BookBuilder::extras_of(std::span<Column> columns,
                                                std::span<const Node> cells) {
    std::vector<std::string> extras;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (claimed_[i] && columns[i].extra_position)
            uses_[*columns[i].extra_position].parameter = true;
        if (claimed_[i] || columns[i].role != Column::Role::extra || cells[i].is_blank()) continue;
        carry(columns[i]);
        const std::size_t position = *columns[i].extra_position;
        uses_[position].extra = true;
        if (position >= extras.size()) extras.resize(position + 1);
        extras[position] = to_text(cells[i]);
    }
    return extras;
}

bool BookBuilder::is_exercised(std::size_t line, std::span<const Column> columns,
                               std::span<const Node> cells) {
    static const std::vector<std::string_view> alive = {"live", "open", "active",
                                                        "held", "new",  "amended"};
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (columns[i].meaning != Column::Meaning::status || claimed_[i] || cells[i].is_blank())
            continue;
        const std::string& word = cells[i].text;
        if (same_word(word, "exercised") || same_word(word, "assigned")) return true;
        if (!is_among(word, alive) && !std::exchange(has_strange_status_, true))
            warn(line, fmt::format("{}: {} is taken to be a trade that is held, as is any word but "
                                   "`exercised` and `assigned`",
                                   columns[i].name, in_quotes(word)));
    }
    return false;
}

void BookBuilder::add(std::size_t line, std::span<Column> columns, std::span<const Node> written,
                      Notation notation) {
    count_row(line);
    const std::span<const Node> cells = without_placeholders(columns, written);
    claimed_.assign(columns.size(), false);
    record_.reset(line);
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (columns[i].role == Column::Role::field) record_.add(columns[i].field, cells[i]);
    }
    Trade& trade = book_.trades.emplace_back();
    notation.date_order = defaults().date_order;
    book_.notation = notation;
    try {
        require_calculated(columns, cells);
        positions_.complete(record_, columns, cells, notation);
        // An unknown type explains its strange fields, and a misspelt field explains a missing one.
        if (record_.find("type")) read_type(record_, trade);
        if (auto* script = std::get_if<Script>(&trade.terms))
            scripts_.read(record_, columns, cells, notation, *script, claimed_);
        if (is_rate_product(trade.terms)) claim_rate_fields(columns, cells, record_, claimed_);
        for (std::size_t i = 0; i < columns.size(); ++i) {
            if (claimed_[i] && columns[i].role != Column::Role::duplicate) continue;
            if (!columns[i].cause.empty() && columns[i].refuses(cells[i]) &&
                !only_describes(trade.terms, columns[i], cells[i])) {
                throw NodeError(cells[i], columns[i].name, columns[i].cause);
            }
        }
        require(record_.find("type") != nullptr, "type", "is missing");
        read_fields(record_, notation, trade);
        for (std::size_t i = 0; i < columns.size(); ++i) {
            if (columns[i].meaning == Column::Meaning::style)
                check_style(cells[i], columns[i].name, trade);
        }
        positions_.size(trade, columns, cells, claimed_, notation);
        for (std::size_t i = 0; i < columns.size() && stray_quantity_.empty(); ++i) {
            if (!columns[i].may_be_quantity || claimed_[i] || record_.find("quantity") ||
                !columns[i].looks_like_quantity(cells[i]))
                continue;
            stray_quantity_ = located(
                book_.file, line,
                fmt::format("quantity: there is no such column, and {} under {} looks like one: "
                            "rename it, or say in --layout whether it is `quantity` or `none`",
                            in_quotes(cells[i].text), in_quotes(columns[i].name)));
        }
        if (trade.id.empty()) trade.id = id_or_place({}, line);
        book_.rows.push_back({line, extras_of(columns, written), positions_.last_price});
        blanks_.note(book_, positions_.sizing);
        if (is_exercised(line, columns, cells))
            book_.rows.back().exercised = std::exchange(trade.quantity, 0);
    } catch (const FieldError& error) {
        book_.trades.pop_back();
        const Node* id = record_.find("id");
        book_.refused.push_back({id_or_place(id ? id->text : "", line),
                                 {line, extras_of(columns, written)},
                                 located(book_.file, record_.line_of(error), error.what())});
    }
}

void BookBuilder::add(std::size_t line, Trade trade, std::span<Column> columns,
                      std::span<const Node> cells) {
    count_row(line);
    claimed_.assign(columns.size(), false);
    trade.id = id_or_place(trade.id, line);
    book_.trades.push_back(std::move(trade));
    book_.rows.push_back({line, extras_of(columns, cells)});
}

void BookBuilder::keep_copy(std::size_t line, std::vector<std::string> extras) {
    Trade& trade = book_.trades.back();
    check(trade);
    count_row(line);
    if (trade.id.empty()) trade.id = id_or_place({}, line);
    for (std::size_t i = 0; i < extras.size(); ++i)
        uses_[i].extra = uses_[i].extra || !extras[i].empty();
    summaries_.count(trade.quantity);
    book_.rows.push_back({line, std::move(extras)});
}

void BookBuilder::refuse(std::size_t line, std::string_view id, std::string_view cause,
                         std::span<Column> columns, std::span<const Node> cells) {
    count_row(line);
    claimed_.assign(columns.size(), false);
    book_.refused.push_back({id_or_place(id, line),
                             {line, extras_of(columns, cells)},
                             located(book_.file, line, cause)});
}

void BookBuilder::warn(std::size_t line, std::string_view warning) {
    book_.warnings.push_back(located(book_.file, line, warning));
}

void BookBuilder::count_row(std::size_t line) {
    rows_on_last_line_ = line == last_line_ ? rows_on_last_line_ + 1 : 1;
    last_line_ = line;
}

std::string BookBuilder::id_or_place(std::string_view id, std::size_t line) const {
    if (!id.empty()) return std::string(id);
    if (rows_on_last_line_ == 1) return fmt::format("line {}", line);
    return fmt::format("line {} #{}", line, rows_on_last_line_);
}

/// A header cannot tell a script's parameter, or a rate product's field, from an unknown column,
/// but the rows do.
void BookBuilder::drop_parameter_columns() {
    const auto is_dropped = [](const Uses& uses) { return uses.parameter && !uses.extra; };
    if (std::none_of(uses_.begin(), uses_.end(), is_dropped)) return;
    const auto drop_from = [&](std::vector<std::string>& cells) {
        for (std::size_t i = cells.size(); i-- > 0;) {
            if (is_dropped(uses_[i])) cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(i));
        }
    };
    drop_from(book_.extra_columns);
    for (Row& row : book_.rows) drop_from(row.extras);
    for (Refusal& refusal : book_.refused) drop_from(refusal.row.extras);
}

Book BookBuilder::finish() && {
    if (book_.trades.empty() && book_.refused.empty()) {
        throw InputError(located(book_.file, 1, "the book has no trades"));
    }
    if (!stray_quantity_.empty()) throw InputError(stray_quantity_);
    blanks_.judge(book_);
    if (auto& rows = summaries_.left_out; !rows.empty()) {
        constexpr std::size_t most_named = 10;
        if (const std::size_t count = rows.size(); count > most_named) {
            rows.resize(most_named);
            rows.push_back(fmt::format("and {} more", count - most_named));
        }
        book_.warnings.push_back(
            fmt::format("{}: totals and cash are no trades, and are left out: {}", book_.file,
                        fmt::join(rows, "; ")));
    }
    std::vector<std::string> names;
    for (std::size_t i = 0; i < uses_.size(); ++i) {
        const auto names_it = [&](const std::string& name) {
            return same_word(name, book_.extra_columns[i]);
        };
        const bool is_read = uses_[i].has_meaning || (uses_[i].parameter && !uses_[i].extra) ||
                             std::ranges::any_of(defaults().read_columns, names_it);
        if (!is_read) names.push_back(in_quotes(book_.extra_columns[i]));
    }
    drop_parameter_columns();
    for (const std::string_view assumption : positions_.assumptions)
        book_.warnings.push_back(fmt::format("{}: {}", book_.file, assumption));
    if (!names.empty()) {
        book_.warnings.push_back(
            fmt::format("{}: unknown columns are carried through and do not affect prices: {}",
                        book_.file, fmt::join(names, ", ")));
    }
    warn_of_repeated_ids(book_);
    return std::move(book_);
}

}  // namespace ulam::io
