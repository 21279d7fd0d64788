#pragma once

#include <string>
#include <vector>

#include "io/output/json_object.hpp"
#include "io/output/report.hpp"

/// The Greeks' part of each format. JSON has plain derivatives; the others, positions in desk
/// units.
namespace ulam::io {

void add_greeks(const Report::Line& line, JsonObject& trade);
void add_net_greeks(const Valuation& valuation, JsonObject& total);

/// CSV has a column for each Greek, summed over a trade's underlyings, pillars and nodes, and one
/// for its error. Where any trade has several parts, a third column lists them.
class GreekColumns {
public:
    explicit GreekColumns(const Report& report);

    [[nodiscard]] std::vector<std::string> titles() const;
    /// Ready for CSV.
    [[nodiscard]] std::vector<std::string> cells(const Report::Line& line) const;

private:
    struct Column {
        std::string_view name;
        bool has_parts = false;
    };

    std::vector<Column> columns_;
    bool validates_;
};

/// The book's, a line for each underlying.
std::vector<std::string> net_greek_lines(const Report& report);

void write_greek_tables(const Report& report, Sink& sink);

}  // namespace ulam::io
