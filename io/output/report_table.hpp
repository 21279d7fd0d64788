#pragma once

#include <string>
#include <vector>

#include "io/output/report.hpp"
#include "io/output/text_table.hpp"

/// The tables for people, which the terminal and the page share.
namespace ulam::io {

std::vector<Heading> trade_headings(const Report& report);
std::vector<std::string> trade_cells(const Report& report, const Report::Line& line);

struct FilledTable {
    std::vector<Heading> headings;
    std::vector<std::vector<std::string>> rows;
};

/// The usual Greeks have a row for each underlying, and the others one each.
struct GreekTables {
    FilledTable usual;
    FilledTable others;
};

GreekTables greeks_of_trades(const Report& report);
GreekTables greeks_of_book(const Report& report);
/// Each Greek beside its reference. The last cell is the verdict.
FilledTable greek_checks(const Report& report);

}  // namespace ulam::io
