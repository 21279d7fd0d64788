#include "io/output/report_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/output/escape.hpp"
#include "io/output/greeks.hpp"

namespace ulam::io {
namespace {

std::vector<std::string> cells_of(const Report& report, const Report::Line& line) {
    if (line.refusal) return {line.id, "refused"};
    const Price& price = *line.price;
    const bool tiny_and_exact = price.std_error == 0 && std::abs(price.value) < 1;
    const int decimals =
        std::max(decimals_for(tiny_and_exact ? 1e-4 * std::abs(price.value) : price.std_error),
                 price.exact_method.empty() ? 4 : 6);
    std::vector<std::string> cells = {line.id, std::string(type_name(line.trade->terms)),
                                      with_commas(price.value, decimals),
                                      with_commas(price.std_error, decimals)};
    const std::vector<std::string> shown =
        optional_cells(report, line, [&](double amount) { return with_commas(amount, decimals); });
    cells.insert(cells.end(), shown.begin(), shown.end());
    if (!line.check) {
        cells.insert(cells.end(),
                     {fmt::format("{}", line.trade->quantity), with_commas(line.value(), 2),
                      with_commas(static_cast<double>(price.paths)), std::to_string(price.steps),
                      price.step_bias > 0 ? with_commas(price.step_bias, decimals) : "",
                      std::string(price.method())});
        return cells;
    }
    const cpu_ref::Reference& reference = line.check->reference;
    if (reference.value) {
        for (const double number :
             {*reference.value, price.value - *reference.value, line.check->allowed}) {
            cells.push_back(with_commas(number, decimals));
        }
    }
    cells.resize(7 + shown.size());
    cells.insert(cells.end(), {std::string(word_of(line.check->verdict)), reference.method});
    return cells;
}

std::vector<Heading> own_headings(const Report& report) {
    std::vector<Heading> headings = {
        {"id", Align::left}, {"type", Align::left}, {"price"}, {"std_error"}};
    for (std::string& title : optional_titles(report)) headings.push_back({std::move(title)});
    if (report.checks) {
        headings.insert(headings.end(), {{"reference"},
                                         {"difference"},
                                         {"allowed"},
                                         {"verdict", Align::left},
                                         {"reference_method", Align::left}});
    } else {
        headings.insert(headings.end(), {{"quantity"},
                                         {"value"},
                                         {"paths"},
                                         {"steps"},
                                         {"step_bias"},
                                         {"method", Align::left}});
    }
    return headings;
}

}  // namespace

std::vector<Heading> trade_headings(const Report& report) {
    std::vector<Heading> headings = own_headings(report);
    for (const std::string& name : report.book.extra_columns)
        headings.push_back({name, Align::left});
    return headings;
}

std::vector<std::string> trade_cells(const Report& report, const Report::Line& line) {
    std::vector<std::string> cells = cells_of(report, line);
    if (line.refusal) cells.resize(own_headings(report).size());
    cells.insert(cells.end(), line.row.extras.begin(), line.row.extras.end());
    return cells;
}

void write_table(const Report& report, Sink& sink) {
    const auto row = [&](std::size_t index) { return trade_cells(report, report.lines[index]); };
    write_table(trade_headings(report), report.lines.size(), row, sink);
    sink.write("\n");
    write_greek_tables(report, sink);
    for (const std::string& line : report.summary()) sink.write(printable(line) + '\n');
}

}  // namespace ulam::io
