#include "io/results/differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/random/quantile.hpp"
#include "models/base/errors.hpp"

namespace ulam::io {
namespace {

using ResultRow = StoredResult::Row;

/// Errors, efforts, remarks and places, which are no results, and what follows from other columns.
bool is_passed_over(std::string_view column) {
    static const std::set<std::string_view> names = {"allowed",
                                                     "coarse",
                                                     "description",
                                                     "greek_verdicts",
                                                     "greeks_method",
                                                     "greeks_paths",
                                                     "implied_vol",
                                                     "kernel",
                                                     "largest_loadings",
                                                     "left_out",
                                                     "line",
                                                     "message",
                                                     "own_worst_scenario",
                                                     "paths",
                                                     "peak_pfe_time",
                                                     "reporting_currency",
                                                     "rng",
                                                     "run",
                                                     "scenario",
                                                     "steps",
                                                     "time",
                                                     "valuation_date",
                                                     "variance_reduction",
                                                     "warnings",
                                                     "date"};
    return names.contains(column) || column.ends_with("_error") || column.ends_with(".std_error") ||
           column.ends_with("_bias") || column.ends_with("_parts") ||
           column.starts_with("greek_errors.") || column.starts_with("greek_references.");
}

/// The standard error that a row gives for one of its figures.
std::optional<double> own_error(const ResultRow& row, const std::string& column) {
    const auto in_proportion = [&](const std::string& other,
                                   const std::string& its_error) -> std::optional<double> {
        const double base = row.number(other).value_or(0);
        return base == 0 ? 0
                         : std::abs(row.number(column).value_or(0) / base) *
                               row.number(its_error).value_or(0);
    };
    if ((column == "var" || column == "es") && row.find("pricing_error")) {
        // Past scenarios are the same from run to run, so only drawn ones add their error.
        const bool is_drawn =
            row.key.starts_with("monte-carlo") || row.key.starts_with("delta-gamma");
        return std::hypot(row.number("pricing_error").value_or(0),
                          is_drawn ? row.number(column + "_error").value_or(0) : 0);
    }
    if (column.starts_with("greeks."))
        return row.number("greek_errors" + column.substr(column.find('.')));
    if (column.ends_with(".mean"))
        return row.number(column.substr(0, column.rfind('.')) + ".std_error");
    if (column == "value" && row.find("price")) return in_proportion("price", "std_error");
    if (column == "delta" && row.find("delta_cash"))
        return in_proportion("delta_cash", "delta_cash_std_error");
    for (const char* ending : {"_std_error", "_error"}) {
        if (const auto error = row.number(column + ending)) return error;
    }
    if (column == "price" || column == "value" || column == "pnl") return row.number("std_error");
    // A stress test's row of a trade has a figure for each scenario, under any name.
    if (row.find("pnl_std_error")) return row.number("pnl_std_error");
    if (!row.find("residual_std_error")) return std::nullopt;
    // The parts of a P&L have no errors of their own, but their sum and what they leave have.
    return row.number("std_error").value_or(0) + row.number("residual_std_error").value_or(0) +
           (column.ends_with("_value") || column == "cash"
                ? row.number("value_std_error").value_or(0)
                : 0);
}

/// One result's rows by table and key, and their errors.
class Indexed {
public:
    explicit Indexed(const StoredResult& result) {
        std::map<std::pair<std::string, std::string>, int> repeats;
        for (const ResultRow& row : result.rows) {
            const int count = ++repeats[{row.table, row.key}];
            order.emplace_back(row.table,
                               count == 1 ? row.key : fmt::format("{} #{}", row.key, count));
            rows.emplace(order.back(), &row);
            tables.insert(row.table);
            for (const std::string column : {"var", "es", "pnl"}) {
                if (!row.find(column)) continue;
                largest_[column] = std::max(largest_[column], own_error(row, column).value_or(0));
            }
        }
    }

    /// A contribution or a trade's P&L in a scenario has no error of its own, and takes the book's.
    [[nodiscard]] double error(const ResultRow& row, const std::string& column) const {
        if (const auto own = own_error(row, column)) return *own;
        const bool is_pnl = column.find("pnl") != std::string::npos;
        const auto of = [&](const char* name) {
            return largest_.contains(name) ? largest_.at(name) : 0;
        };
        if (is_pnl) return std::max(of("pnl"), of("var"));
        return column.ends_with("var") ? of("var") : column == "es" ? of("es") : 0;
    }

    std::vector<std::pair<std::string, std::string>> order;
    std::map<std::pair<std::string, std::string>, const ResultRow*> rows;
    std::set<std::string> tables;

private:
    std::map<std::string, double> largest_;
};

/// What a price's steps and exercise rule may add. Equal steps have an equal bias.
double bias_of(const ResultRow& row, const ResultRow& other, const std::string& column) {
    const double price = row.number("price").value_or(0);
    if (price == 0 || (column != "price" && column != "value")) return 0;
    const bool steps_differ = row.number("steps") != other.number("steps");
    return std::abs(row.number(column).value_or(0) / price) *
           (row.number("exercise_bias").value_or(0) +
            (steps_differ ? row.number("step_bias").value_or(0) : 0));
}

std::optional<std::string> cell_in(const ResultRow& row, const std::string& column) {
    const std::string* text = row.find(column);
    return text ? std::optional(*text) : std::nullopt;
}

}  // namespace

Comparison compare(const StoredResult& a, const StoredResult& b) {
    constexpr double false_alarms = 0.01;
    const Indexed first(a);
    const Indexed second(b);
    // A column that no row of one result has was not asked for, or is of a later release.
    std::array<std::set<std::pair<std::string, std::string>>, 2> columns;
    Comparison result;
    for (const StoredResult* side : {&a, &b}) {
        for (const ResultRow& row : side->rows) {
            for (const auto& cell : row.cells) {
                columns[side == &a ? 0 : 1].emplace(row.table,
                                                    cell.first.substr(0, cell.first.find('.')));
                result.figures +=
                    side == &a && !is_passed_over(cell.first) && row.number(cell.first) ? 1 : 0;
            }
        }
    }
    const auto is_shared = [&](const std::string& table, const std::string& column) {
        const std::pair key(table, column.substr(0, column.find('.')));
        // A trade's share of CVA has no error, and follows from its set's figures.
        if (table == "trades" && column == "cva") return false;
        return !is_passed_over(column) && columns[0].contains(key) && columns[1].contains(key);
    };
    const auto shares_a_figure = [&](const ResultRow& row) {
        return row.table != "total" && std::ranges::any_of(row.cells, [&](const auto& cell) {
                   return is_shared(row.table, cell.first) && row.number(cell.first);
               });
    };
    if (std::ranges::none_of(a.rows, shares_a_figure))
        throw InputError(
            "the two results have no figures in common: they must be of the same command");
    result.multiple = error_multiple(false_alarms / static_cast<double>(result.figures));

    for (const auto& place : first.order) {
        const auto& [table, key] = place;
        const auto found = second.rows.find(place);
        if (found == second.rows.end()) {
            if (second.tables.contains(table) || table == "refused")
                result.differences.push_back({table, key, {}, "present", {}});
            continue;
        }
        const ResultRow& one = *first.rows.at(place);
        const ResultRow& other = *found->second;
        std::vector<std::string> names;
        for (const auto& cell : one.cells) names.push_back(cell.first);
        for (const auto& cell : other.cells) {
            if (!one.find(cell.first)) names.push_back(cell.first);
        }
        for (const std::string& column : names) {
            Difference difference = {table,
                                     key,
                                     column,
                                     cell_in(one, column),
                                     cell_in(other, column),
                                     one.number(column),
                                     other.number(column)};
            if (difference.a == difference.b || !is_shared(table, column)) continue;
            if (difference.a_number && difference.b_number) {
                const double rounding = 1e-9 * std::max(std::abs(*difference.a_number),
                                                        std::abs(*difference.b_number)) +
                                        1e-12;
                difference.allowed =
                    result.multiple *
                        std::hypot(first.error(one, column), second.error(other, column)) +
                    bias_of(one, other, column) + bias_of(other, one, column) + rounding;
                if (std::abs(*difference.b_number - *difference.a_number) <= *difference.allowed)
                    continue;
            }
            result.differences.push_back(std::move(difference));
        }
    }
    for (const auto& place : second.order) {
        if (!first.rows.contains(place) &&
            (first.tables.contains(place.first) || place.first == "refused"))
            result.differences.push_back({place.first, place.second, {}, {}, "present"});
    }
    return result;
}

}  // namespace ulam::io
