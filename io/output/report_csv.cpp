#include <fmt/format.h>

#include <algorithm>

#include "io/output/escape.hpp"
#include "io/output/greeks.hpp"

namespace ulam::io {
namespace {

std::vector<std::string> columns_of(const Report& report, const GreekColumns& greeks) {
    std::vector<std::string> names = {"id",    "type",      "price", "std_error", "quantity",
                                      "value", "step_bias", "paths", "steps",     "method"};
    for (std::string& title : optional_titles(report)) names.push_back(std::move(title));
    for (std::string& title : greeks.titles()) names.push_back(std::move(title));
    if (report.checks) {
        names.insert(names.end(), {"reference", "reference_std_error", "reference_bias", "allowed",
                                   "reference_method", "verdict"});
    }
    names.insert(names.end(), {"warnings", "refusal"});
    return names;
}

std::string shown_cells(const Report& report, const GreekColumns& greeks,
                        const Report::Line& line) {
    std::string text;
    const auto in_full = [](double number) { return fmt::format("{}", number); };
    for (const std::string& cell : optional_cells(report, line, in_full))
        text += csv_cell(cell) + ',';
    for (const std::string& cell : greeks.cells(line)) text += cell + ',';
    return text;
}

std::string check_cells(const cpu_ref::Check& check) {
    const cpu_ref::Reference& reference = check.reference;
    const std::string numbers =
        reference.value ? fmt::format("{},{},{},{}", *reference.value, reference.std_error,
                                      reference.bias, check.allowed)
                        : ",,,";
    return fmt::format("{},{},{},", numbers, csv_cell(reference.method), word_of(check.verdict));
}

}  // namespace

void write_csv(const Report& report, Sink& sink) {
    const GreekColumns greeks(report);
    std::vector<std::string> names = columns_of(report, greeks);
    const std::size_t own_columns = names.size();
    const std::vector<std::string>& extras = report.book.extra_columns;
    for (std::string name : extras) {
        while (std::find(names.begin(), names.end(), name) != names.end()) name.insert(0, "book_");
        names.push_back(name);
    }
    for (std::string& name : names) name = csv_cell(name);
    sink.write(fmt::format("{}\n", fmt::join(names, ",")));

    for (const Report::Line& line : report.lines) {
        std::string text = csv_cell(line.id);
        if (line.refusal) {
            text.append(own_columns - 1, ',').append(csv_cell(line.refusal->message));
        } else {
            const Price& price = *line.price;
            fmt::format_to(std::back_inserter(text), ",{},{},{},{},{},{},{},{},{},{}{}{},",
                           type_name(line.trade->terms), price.value, price.std_error,
                           line.trade->quantity, line.value(), price.step_bias, price.paths,
                           price.steps, price.method(), shown_cells(report, greeks, line),
                           line.check ? check_cells(*line.check) : "",
                           csv_cell(fmt::format("{}", fmt::join(price.warnings, " | "))));
        }
        for (std::size_t i = 0; i < extras.size(); ++i) {
            text += ',';
            if (i < line.row.extras.size()) text += csv_cell(line.row.extras[i]);
        }
        sink.write(text += '\n');
    }
}

}  // namespace ulam::io
