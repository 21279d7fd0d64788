#include "io/books/like_rows.hpp"

#include <algorithm>

#include "io/files/convert.hpp"
#include "io/files/json.hpp"
#include "models/base/limits.hpp"

namespace ulam::io {
namespace {

constexpr std::size_t most_remembered = 1 << 15;

}  // namespace

LikeRows::LikeRows(std::span<const Column> columns, std::span<const ArrowCells> readers,
                   BookBuilder& builder)
    : columns_(columns), readers_(readers), builder_(builder) {
    static const std::unordered_map<std::string_view, Varying> numbers = {
        {"strike", Varying::strike}, {"quantity", Varying::quantity},
        {"spot", Varying::spot},     {"vol", Varying::vol},
        {"rate", Varying::rate},     {"dividend_yield", Varying::dividend_yield}};
    if (!builder.takes_cells_as_written()) return;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        using enum Column::Meaning;
        const Column& column = columns[i];
        const Column::Meaning meaning = column.meaning;
        const bool is_only_carried = column.role == Column::Role::extra && column.cause.empty() &&
                                     column.extra_position &&
                                     (meaning == none || meaning == unread ||
                                      meaning == netting_set || meaning == trade_price);
        // These make a row's quantity depend on other cells, or on other rows.
        const bool sizes = column.field == "notional" || column.may_be_quantity ||
                           column.needs_multiplier ||
                           (meaning != none && meaning != style && !is_only_carried);
        if (sizes || (!is_only_carried && !readers[i].is_flat())) {
            varying_.clear();
            return;
        }
        varying_.push_back(is_only_carried            ? Varying::carried
                           : column.field == "id"     ? Varying::id
                           : column.field == "expiry" ? Varying::expiry
                           : numbers.contains(column.field) && readers[i].is_plain_number()
                               ? numbers.at(column.field)
                               : Varying::no);
    }
}

bool LikeRows::set_number(Varying field, double number, Trade& trade) {
    const auto set_quote = [&](std::vector<double>& quotes) {
        return quotes.size() == 1 && (quotes[0] = number, true);
    };
    if (!std::isfinite(number)) return false;
    switch (field) {
        case Varying::quantity: return trade.quantity = number, true;
        case Varying::rate: return trade.quotes.rate = number, true;
        case Varying::spot: return set_quote(trade.quotes.spot);
        case Varying::vol: return set_quote(trade.quotes.vol);
        case Varying::dividend_yield: return set_quote(trade.quotes.dividend_yield);
        default:
            return std::visit(
                [&](auto& terms) {
                    if constexpr (requires { terms.strike = number; })
                        return terms.strike = number, true;
                    return false;
                },
                trade.terms);
    }
}

bool LikeRows::set_expiry(std::size_t column, const arrow::Array& array, std::int64_t index,
                          Trade& trade) {
    const ArrowCells& reader = readers_[column];
    Time expiry = reader.is_plain_number() ? reader.number(array, index) : HUGE_VAL;
    if (!(std::abs(std::get<double>(expiry)) <= limits::years)) {
        const std::string_view bytes = reader.bytes(array, index);
        if (const auto known = expiries_.find(bytes); known != expiries_.end()) {
            expiry = known->second;
        } else {
            reader.read(array, index, cell_);
            convert(cell_, {"expiry", {.date_order = builder_.defaults().date_order}}, expiry);
            if (expiries_.size() < most_remembered) expiries_.emplace(bytes, expiry);
        }
    }
    return std::visit(
        [&](auto& terms) {
            if constexpr (requires { terms.expiry = expiry; }) return terms.expiry = expiry, true;
            return false;
        },
        trade.terms);
}

bool LikeRows::add(const arrow::Array& batch, std::int64_t row, std::size_t line) {
    const std::int64_t index = batch.offset + row;
    key_.clear();
    for (std::size_t i = 0; i < varying_.size(); ++i) {
        if (varying_[i] == Varying::carried) continue;
        const std::string_view bytes = readers_[i].bytes(*batch.children[i], index);
        const auto size = static_cast<std::uint32_t>(varying_[i] == Varying::no ? bytes.size()
                                                     : bytes.empty()            ? 0
                                                                                : 1);
        key_.append(reinterpret_cast<const char*>(&size), sizeof size);
        if (varying_[i] == Varying::no) key_ += bytes;
    }
    const auto found = earlier_.find(key_);
    if (found == earlier_.end()) return false;

    return builder_.add_copy(
        line, found->second, [&](Trade& trade, std::vector<std::string>& extras) {
            trade.id.clear();
            for (std::size_t i = 0; i < varying_.size(); ++i) {
                const arrow::Array& array = *batch.children[i];
                const Varying field = varying_[i];
                // A column that is checked, and so does not vary, may be carried too.
                const bool is_carried = columns_[i].extra_position.has_value();
                if (field == Varying::no && !is_carried) continue;
                if (field == Varying::id || is_carried) {
                    readers_[i].read(array, index, cell_);
                    if (field == Varying::id) std::swap(trade.id, cell_.text);
                    if (field == Varying::id || cell_.is_blank()) continue;
                    extras.resize(std::max(extras.size(), *columns_[i].extra_position + 1));
                    extras[*columns_[i].extra_position] = to_text(cell_);
                } else if (!readers_[i].bytes(array, index).empty() &&
                           !(field == Varying::expiry
                                 ? set_expiry(i, array, index, trade)
                                 : set_number(field, readers_[i].number(array, index), trade))) {
                    return false;
                }
            }
            return true;
        });
}

void LikeRows::learn(std::span<const Node> cells, std::size_t line) {
    const Trade* trade = builder_.trade_of(line);
    if (varying_.empty() || !trade || earlier_.size() == most_remembered ||
        std::holds_alternative<Script>(trade->terms) || is_rate_product(trade->terms))
        return;
    const auto has_cell = [&](std::string_view field, std::string_view text) {
        const auto column = std::ranges::find(columns_, field, &Column::field);
        return column != columns_.end() && cells[column - columns_.begin()].text == text;
    };
    // A word like `call` for a type, or an option's symbol for a name, implies other cells.
    if (has_cell("type", type_name(trade->terms)) &&
        has_cell("underlying", underlying_names(trade->terms).front()) &&
        std::ranges::none_of(cells, is_placeholder))
        earlier_.emplace(key_, *trade);
}

}  // namespace ulam::io
