#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "io/output/json_object.hpp"
#include "io/page/charts.hpp"
#include "models/dates/time.hpp"

/// A command's results as typed tables, which every format renders. A cell is worked out when a
/// format asks for it, so a table refers to the results and copies none.
namespace ulam::doc {

using Texts = std::vector<std::string>;
/// A value that only JSON can nest, as its text.
struct Json {
    std::string text;
};

using Cell =
    std::variant<std::monostate, bool, std::int64_t, double, Date, std::string, Texts, Json>;
/// In the order of `Cell`'s alternatives.
enum class Kind : std::uint8_t { blank, flag, count, number, date, text, texts, json };

template <class T>
Cell cell_of(const T& value) {
    if constexpr (requires { value.has_value(); }) {
        return value ? cell_of(*value) : Cell();
    } else if constexpr (std::is_enum_v<T>) {
        return std::string(word_of(value));
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
        return static_cast<std::int64_t>(value);
    } else if constexpr (std::is_floating_point_v<T>) {
        // Adding zero turns −0 into 0.
        return std::isfinite(value) ? Cell(value + 0.0) : Cell();
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
        return std::string(value);
    } else if constexpr (std::is_same_v<T, io::JsonObject>) {
        return Json{value.text()};
    } else if constexpr (std::is_same_v<T, std::vector<double>>) {
        return Json{io::JsonObject::text_of(value)};
    } else {
        return value;
    }
}

template <class T>
Kind kind_of() {
    if constexpr (requires(T value) { value.has_value(); }) {
        return kind_of<typename T::value_type>();
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
        return Kind::text;
    } else {
        return static_cast<Kind>(cell_of(T()).index());
    }
}

template <class T>
std::optional<T> when(bool holds, T value) {
    return holds ? std::optional(std::move(value)) : std::nullopt;
}

/// Who reads a table or a column. `flat` formats have rows and columns alone: CSV, workbooks,
/// databases and Arrow.
enum Readers : std::uint8_t {
    nobody = 0,
    people = 1,
    json = 2,
    flat = 4,
    people_and_json = people | json,
    people_and_flat = people | flat,
    programs = json | flat,
    all = people | programs
};

struct Column {
    using Format = std::function<std::string(double value, std::size_t row)>;
    using Rewording = std::function<std::string(const std::string& text, std::size_t row)>;

    Column& only(Readers who) { return readers = who, *this; }
    /// A column of which every cell is blank is then left out of flat formats too.
    Column& if_any() { return is_optional = true, *this; }
    /// Only flat formats show a 0.
    Column& unless_zero() { return hides_zero = true, *this; }
    /// JSON has `null` for a blank, where it would have no member.
    Column& or_null() { return keeps_null = true, *this; }
    /// Its texts may name options, which Python spells in its own way.
    Column& of_messages() { return has_messages = true, *this; }
    Column& titled(std::string text) { return title = std::move(text), *this; }
    /// A page's heading, where the words for its title would not do.
    Column& headed(std::string text) { return heading = std::move(text), *this; }
    /// Its texts are Ulam's own names, such as `monte_carlo`, which a page puts in words.
    Column& of_names();
    /// What a page makes of each cell's text.
    Column& reworded(Rewording function) { return reword = std::move(function), *this; }
    /// In JSON it is the member `name` of the object `outer`, or else of its row.
    Column& in_json(std::string name_there, std::string outer = {}) {
        return key = std::move(name_there), group = std::move(outer), *this;
    }
    /// How people see its numbers: by a function, with so many decimals, or with those that suit
    /// amounts as large as `scale`.
    Column& shown(Format function) { return format = std::move(function), *this; }
    Column& decimals(int count, double factor = 1, const std::string& unit = {});
    Column& amounts(double scale);

    [[nodiscard]] bool is_blank(const Cell& value, Readers reader) const;
    /// A cell for people.
    [[nodiscard]] std::string text(std::size_t row) const;

    std::string name;
    Kind kind;
    std::function<Cell(std::size_t)> cell;
    Readers readers = all;
    std::string title = name;
    std::string key = name;
    std::string group = {};
    Format format = nullptr;
    std::string heading = {};
    Rewording reword = nullptr;
    /// People see it aligned to the right.
    bool is_figure = kind == Kind::number || kind == Kind::count;
    bool is_optional = false;
    bool hides_zero = false;
    bool keeps_null = false;
    bool has_messages = false;
    /// It is the user's own, from the book.
    bool is_carried = false;
    /// If it is carried: a row's text as a number, where nothing of the text is lost in that.
    std::function<std::optional<double>(std::size_t)> number = nullptr;
};

struct Table {
    /// `get` gives a row's value from its number, or is the value of every row.
    template <class Get>
    Column& add(std::string column, Get get) {
        if constexpr (std::is_invocable_v<Get, std::size_t>) {
            using Value = std::decay_t<std::invoke_result_t<Get, std::size_t>>;
            return add(std::move(column), kind_of<Value>(),
                       [get = std::move(get)](std::size_t row) { return cell_of(get(row)); });
        } else {
            return add(std::move(column), kind_of<Get>(), cell_of(get));
        }
    }
    Column& add(std::string column, Kind kind, std::function<Cell(std::size_t)> cell);
    Column& add(std::string column, Kind kind, Cell constant);
    /// In JSON, each row then lists under `key` the rows of `child` that name it as their parent.
    void nest(const std::string& key, Table& child,
              const std::function<std::size_t(std::size_t)>& parent_of);

    /// Those that a reader gets, in order.
    [[nodiscard]] std::vector<Column> columns_for(Readers reader) const;

    std::string name;
    std::size_t rows = 1;
    Readers readers = all;
    /// A record has one row, and is an object in JSON. Without a `json_name`, its columns are
    /// members of the whole result.
    bool is_record = false;
    /// Flat formats end its rows with the date and the currency. A square matrix has neither.
    bool has_stamps = true;
    std::string json_name = name;
    std::vector<Column> columns = {};

    /// For people. With `has_total`, the columns have one more row, for them alone.
    std::string title = {};
    std::string caption = {};
    /// A page titles every table: by this, or else by its title or the words for its name.
    std::string page_title = {};
    bool has_total = false;
    /// A page has a chart in its place.
    bool is_drawn = false;
    /// JSON lists a refused trade apart.
    std::function<bool(std::size_t)> is_refused = nullptr;
    std::function<page::Tone(std::size_t)> tone = nullptr;
    /// Where a page has no room for all the rows, it shows the heaviest, which `order` names.
    std::function<double(std::size_t)> weight = nullptr;
    std::string order = "largest";
    /// If its rows are the book's: each one's line there.
    std::function<std::size_t(std::size_t)> line = nullptr;
};

/// Adds columns to a table whose rows are values of one type, which the columns then keep.
template <class Row>
class Rows {
public:
    Rows(Table& to_fill, std::vector<Row> all)
        : table(to_fill), rows(std::make_shared<const std::vector<Row>>(std::move(all))) {
        table.rows = rows->size() - (table.has_total ? 1 : 0);
    }

    /// `get` is a function of a row, or a member.
    template <class Get>
    Column& add(std::string name, Get get) const {
        return table.add(std::move(name), of(std::move(get)));
    }
    /// The same function, of a row's number.
    template <class Get>
    [[nodiscard]] auto of(Get get) const {
        return [all = rows, get = std::move(get)](std::size_t i) {
            return std::invoke(get, (*all)[i]);
        };
    }

    Table& table;
    std::shared_ptr<const std::vector<Row>> rows;
};

/// A cell as flat formats spell it where they need text. Numbers read back to the same bits.
std::string text_of(const Cell& cell);
/// One row as a JSON object. `columns` are the table's for `json`.
std::string json_of_row(const std::vector<Column>& columns, std::size_t row);

/// As many decimals as an error of this size leaves meaningful.
int decimals_for(double error);

}  // namespace ulam::doc
