#include <fmt/format.h>

#include <algorithm>

#include "io/output/escape.hpp"
#include "io/output/greeks.hpp"

namespace ulam::io {
namespace {

std::vector<std::string> columns_of(const Report& report, const GreekColumns& greeks) {
    std::vector<std::string> names = {"price",     "std_error", "quantity", "value",
                                      "step_bias", "paths",     "steps",    "method"};
    for (std::string& title : optional_titles(report)) names.push_back(std::move(title));
    for (std::string& title : greeks.titles()) names.push_back(std::move(title));
    if (report.checks) {
        names.insert(names.end(), {"reference", "reference_std_error", "reference_bias", "allowed",
                                   "reference_method", "verdict"});
    }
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

void write_book_csv(const Report& report, std::vector<std::string> titles,
                    const std::function<std::string(const Report::Line&)>& cells, Sink& sink) {
    titles.insert(titles.begin(), {"id", "type"});
    titles.insert(titles.end(), {"warnings", "refusal"});
    const std::size_t own_columns = titles.size();
    const std::vector<std::string>& extras = report.book.extra_columns;
    for (std::string title : extras) {
        while (std::ranges::count(titles, title) > 0) title.insert(0, "book_");
        titles.push_back(title);
    }
    for (std::string& title : titles) title = csv_cell(title);
    sink.write(fmt::format("{}\n", fmt::join(titles, ",")));

    for (const Report::Line& line : report.lines) {
        std::string text = csv_cell(line.id);
        if (line.refusal) {
            text.append(own_columns - 1, ',').append(csv_cell(line.refusal->message));
        } else {
            fmt::format_to(std::back_inserter(text), ",{},{}{},", type_name(line.trade->terms),
                           cells(line),
                           csv_cell(fmt::format("{}", fmt::join(line.price->warnings, " | "))));
        }
        for (std::size_t i = 0; i < extras.size(); ++i) {
            text += ',';
            if (i < line.row.extras.size()) text += csv_cell(line.row.extras[i]);
        }
        sink.write(text += '\n');
    }
}

void write_csv(const Report& report, Sink& sink) {
    const GreekColumns greeks(report);
    const auto cells = [&](const Report::Line& line) {
        const Price& price = *line.price;
        return fmt::format("{},{},{},{},{},{},{},{},{}{}", price.value, price.std_error,
                           line.trade->quantity, line.value(), price.step_bias, price.paths,
                           price.steps, price.method(), shown_cells(report, greeks, line),
                           line.check ? check_cells(*line.check) : "");
    };
    write_book_csv(report, columns_of(report, greeks), cells, sink);
}

}  // namespace ulam::io
