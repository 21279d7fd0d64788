#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/commands/commands.hpp"
#include "api/commands/delivery.hpp"
#include "io/results/differences.hpp"

namespace ulam::commands {
namespace {

using io::Difference;

std::optional<double> change_of(const Difference& row) {
    return row.allowed ? std::optional(*row.b_number - *row.a_number) : std::nullopt;
}

/// A key's parts are the user's names, but for the Greek in a table of those.
std::string key_in_words(const Difference& row) {
    if (!row.table.ends_with("greeks")) return row.key;
    const std::size_t comma = row.key.find(", ");
    const std::size_t start =
        row.table.ends_with("net_greeks") || comma == std::string::npos ? 0 : comma + 2;
    const std::size_t length = std::min(row.key.find(", ", start), row.key.size()) - start;
    return std::string(row.key).replace(start, length,
                                        page::in_words(row.key.substr(start, length)));
}

void draw_changes(std::span<const Difference> changes, std::size_t figures,
                  const std::string& currency, page::Page& page) {
    page::Bars values = {.title = page::with_unit("Change in value, by trade", currency),
                         .caption = "Of the trades that are in both results.",
                         .bars = {}};
    page::Bars largest = {.title = "The largest changes",
                          .caption = "Each is in its own unit.",
                          .bars = {},
                          .adds_up = false};
    std::vector<page::KeyFigure> boxes = {{"Figures compared", page::count_text(figures)}};
    std::string of_total;
    std::size_t unmatched = 0;
    for (const Difference& row : changes) {
        unmatched += row.column.empty() ? 1 : 0;
        const std::optional<double> change = change_of(row);
        if (!change) continue;
        largest.bars.push_back(
            {fmt::format("{}: {}", row.key.empty() ? page::in_words(row.table) : key_in_words(row),
                         page::in_words_if_known(row.column)),
             *change});
        if (row.column != "value") continue;
        if (row.table == "trades" || row.table == "price_trades")
            values.bars.push_back({row.key, *change});
        if (row.table.ends_with("total") && of_total.empty())
            of_total = fmt::format(" The book's value {} by {}.", *change > 0 ? "rose" : "fell",
                                   page::estimate(std::abs(*change), 0, currency));
    }
    page.finding(changes.empty()
                     ? fmt::format("None of the {} changed by more than its error.",
                                   page::count_of(figures, "figure"))
                     : fmt::format("The results have {} beyond their errors.{}",
                                   page::count_of(changes.size(), "difference"), of_total));
    boxes.push_back({"Figures changed", page::count_text(changes.size() - unmatched)});
    boxes.push_back({"Rows in one result alone", page::count_text(unmatched)});
    page.key_figures(boxes);
    for (const page::Bars* chart : {&values, &largest}) {
        if (!chart->bars.empty()) page.lead_with(*chart);
    }
}

class DiffJob final : public Request {
    void declare(Fields& fields) override {
        for (const auto& [name, path, help] :
             {std::tuple{
                  "a", &a_,
                  "A result as JSON, CSV or .xlsx, or a database's as FILE@DATE or FILE@RUN"},
              {"b", &b_, "Another, in the same format"}})
            fields.input(name, "ResultLike", *path, help).positional().required().file_in =
                [](const std::string& text) { return io::split_run(text).first; };
        outputs_.declare(fields);
        std::ranges::find(fields.options, "label", &Option::name)->help =
            "Of the runs to read from a database";
    }

    void run(Call& call) override {
        Delivery delivery(outputs_, call, call.front.prints);
        const auto label = doc::when(call.has("label"), outputs_.label);
        const io::StoredResult a = io::read_result(*a_, label);
        const io::StoredResult b = io::read_result(*b_, label);
        if (a.format != b.format)
            throw InputError(fmt::format("{} is {} and {} is {}: they must be in the same format",
                                         *a_, a.format, *b_, b.format));
        if (!a.currency.empty() && !b.currency.empty() && a.currency != b.currency)
            throw InputError(
                fmt::format("{} is in {} and {} in {}, so their amounts cannot be compared", *a_,
                            a.currency, *b_, b.currency));
        io::Comparison comparison = io::compare(a, b);

        doc::Document& document = call.document;
        document.date = io::parse_date(b.date);
        document.currency = b.currency;
        document.has_failed = !comparison.differences.empty();
        document.notes = {fmt::format(
            "{} beyond the errors, among {} figures; allowed is {:.2f} standard errors of the "
            "difference",
            document.has_failed ? fmt::format("{} changed", comparison.differences.size())
                                : "Nothing changed",
            io::with_commas(static_cast<double>(comparison.figures)), comparison.multiple)};
        if (a.date != b.date && !a.date.empty() && !b.date.empty())
            document.notes.push_back(fmt::format("A is of {}, and B of {}", a.date, b.date));
        doc::Texts inputs;
        for (const auto& [name, hash] : b.inputs) {
            if (!a.inputs.empty() &&
                std::ranges::none_of(
                    a.inputs, [&own = hash](const auto& input) { return input.second == own; }))
                inputs.push_back(name);
        }
        if (!inputs.empty())
            document.notes.push_back(
                fmt::format("Inputs of B that are not A's: {}", fmt::join(inputs, ", ")));
        doc::Table& total = document.record("total");
        total.add("changed", comparison.differences.size());
        total.add("figures", comparison.figures);
        total.add("standard_errors", comparison.multiple);
        total.add("changed_inputs", inputs);
        add_changes(std::move(comparison.differences), comparison.figures, document);
        document.subject = fmt::format("{} against {}", *b_, *a_);
        document.title = "What changed";
        delivery.deliver(1);
    }

    static void add_changes(std::vector<Difference> differences, std::size_t figures,
                            doc::Document& document) {
        const doc::Rows rows(document.table("changes"), std::move(differences));
        const auto in_brief = [](double number, std::size_t) {
            return fmt::format("{:.7g}", number);
        };
        rows.add("table", &Difference::table).of_names();
        rows.add("row", &Difference::key)
            .reworded([all = rows.rows](const std::string&, std::size_t row) {
                return key_in_words((*all)[row]);
            });
        rows.add("column", &Difference::column).reworded([](const std::string& name, std::size_t) {
            return page::in_words_if_known(name);
        });
        rows.add("a", &Difference::a_number).shown(in_brief).headed("Before");
        rows.add("b", &Difference::b_number).shown(in_brief).headed("After");
        rows.add("change", change_of).shown(in_brief);
        rows.add("allowed", &Difference::allowed).shown([](double number, std::size_t) {
            return fmt::format("{:.2g}", number);
        });
        rows.add("a_text",
                 [](const Difference& row) { return row.a_number ? std::nullopt : row.a; })
            .titled("was");
        rows.add("b_text",
                 [](const Difference& row) { return row.b_number ? std::nullopt : row.b; })
            .titled("is");
        rows.table.weight = rows.of(
            [](const Difference& row) { return std::abs(change_of(row).value_or(HUGE_VAL)); });
        document.main_table = "changes";
        document.draw = [all = rows.rows, figures, &document](page::Page& page) {
            draw_changes(*all, figures, document.currency, page);
        };
    }

    std::optional<std::string> a_;
    std::optional<std::string> b_;
    OutputOptions outputs_;
};

}  // namespace

Command diff_command() {
    return Command::of<DiffJob>("diff", "What changed between two results, beyond their errors",
                                "diff monday.json tuesday.json");
}

}  // namespace ulam::commands
