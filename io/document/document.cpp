#include "io/document/document.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "io/files/format_version.hpp"
#include "io/text/text.hpp"
#include "models/base/errors.hpp"
#include "models/base/letters.hpp"

namespace ulam::doc {

Document::Document(std::string command_name)
    : command(std::move(command_name)), run(record("run")) {
    run.add("version", std::string(ULAM_VERSION));
    run.add("format_version", io::format_version);
    run.add("valuation_date", [this](std::size_t) { return date; }).only(json);
    run.add("currency", [this](std::size_t) { return when(!currency.empty(), currency); })
        .only(json);
}

Table& Document::table(std::string name, Readers readers, std::string heading) {
    tables.push_back({.name = std::move(name), .readers = readers, .title = std::move(heading)});
    return tables.back();
}

Table& Document::record(std::string name) {
    Table& result = table(std::move(name), programs);
    result.is_record = true;
    return result;
}

const Table& Document::find(std::string_view name) const {
    Texts names;
    for (const Table& one : tables) {
        if (one.name.empty()) continue;
        if (one.name == name) return one;
        names.push_back(one.name);
    }
    throw InputError(fmt::format("--table: this result has no {}, but {}", io::in_quotes(name),
                                 fmt::join(names, ", ")));
}

std::vector<Column> Document::flat_columns(const Table& of) const {
    Table stamps;
    stamps.add("valuation_date", date);
    stamps.add("reporting_currency", when(!currency.empty(), currency));
    std::vector<Column> columns = of.columns_for(flat);
    if (of.has_stamps) columns.insert(columns.end(), stamps.columns.begin(), stamps.columns.end());
    // A database takes `Desk` and `desk` for one name, and has a column `run` of its own.
    std::set<std::string> taken = {"run"};
    const auto take = [&](std::string name) {
        for (char& letter : name)
            letter = is_letter(letter) ? static_cast<char>(letter | 0x20) : letter;
        return taken.insert(std::move(name)).second;
    };
    for (const Column& column : columns) {
        if (!column.is_carried) take(column.name);
    }
    for (Column& column : columns) {
        while (column.is_carried && !take(column.name)) column.name.insert(0, "book_");
    }
    return columns;
}

std::vector<Column> Document::typed_columns(const Table& of) const {
    std::vector<Column> columns = flat_columns(of);
    for (Column& column : columns) {
        if (!column.number) continue;
        Kind kind = Kind::blank;
        for (std::size_t row = 0; row < of.rows && kind != Kind::text; ++row) {
            const std::optional<double> number = column.number(row);
            kind = std::max(kind, !number ? static_cast<Kind>(column.cell(row).index())
                                  : *number == std::floor(*number) ? Kind::count
                                                                   : Kind::number);
        }
        if (kind != Kind::count && kind != Kind::number) continue;
        column.kind = kind;
        column.cell = [kind, number = column.number](std::size_t row) {
            const std::optional<double> value = number(row);
            return value && kind == Kind::count ? Cell(static_cast<std::int64_t>(*value))
                                                : cell_of(value);
        };
    }
    return columns;
}

void Document::finish(const Provenance& provenance) {
    run.add("command", when(!provenance.command.empty(), provenance.command));
    const Rows inputs(table("inputs", programs), provenance.inputs);
    inputs.add("file", &InputFile::name);
    inputs.add("sha256", &InputFile::sha256);
    run.nest("inputs", inputs.table, [](std::size_t) { return 0; });
    run.add("warnings", [this](std::size_t) { return warnings; }).only(json);
    provenance_notes = provenance_lines(provenance);
    notes.insert(notes.end(), provenance_notes.begin(), provenance_notes.end());

    Table& refused = table("refused", programs);
    refused.rows = refusals.size();
    refused.add("id", [this](std::size_t i) { return refusals[i].id; });
    refused.add("message", [this](std::size_t i) { return refusals[i].message; });
    refused.add("extras", [this](std::size_t i) { return refusals[i].extras; });

    using Message = std::pair<std::string_view, const std::string*>;
    std::vector<Message> list;
    for (const auto& [level, texts] : {std::pair{"left_out", &omissions},
                                       {"warning", &warnings},
                                       {"warning", &trade_warnings},
                                       {"note", &notes}}) {
        for (const std::string& text : *texts) list.emplace_back(level, &text);
    }
    const Rows messages(table("messages", flat), std::move(list));
    messages.add("level", &Message::first);
    messages.add("text", [](const Message& message) { return *message.second; });
}

void Document::respell(const std::function<std::string(const std::string&)>& spell) {
    for (Texts* texts : {&warnings, &trade_warnings, &omissions, &notes, &provenance_notes}) {
        for (std::string& text : *texts) text = spell(text);
    }
    for (Refusal& refusal : refusals) refusal.message = spell(refusal.message);
    for (Table& one : tables) {
        for (Column& column : one.columns) {
            if (!column.has_messages) continue;
            column.cell = [spell, written = column.cell](std::size_t row) {
                Cell cell = written(row);
                if (auto* text = std::get_if<std::string>(&cell)) *text = spell(*text);
                if (auto* texts = std::get_if<Texts>(&cell))
                    std::ranges::transform(*texts, texts->begin(), spell);
                return cell;
            };
        }
    }
}

Texts provenance_lines(const Provenance& provenance) {
    // A book may have a script for each trade.
    constexpr std::size_t most = 20;
    const auto& [command, inputs] = provenance;
    Texts lines = {"Made by Ulam " ULAM_VERSION + (command.empty() ? "" : ": " + command)};
    for (std::size_t i = 0; i < std::min(inputs.size(), most); ++i)
        lines.push_back(fmt::format("SHA-256 of {}: {}", inputs[i].name, inputs[i].sha256));
    if (inputs.size() > most)
        lines.push_back(fmt::format("{} more inputs are in --format json", inputs.size() - most));
    return lines;
}

}  // namespace ulam::doc
