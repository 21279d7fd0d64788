#pragma once

#include <deque>

#include "io/document/table.hpp"
#include "io/output/sink.hpp"
#include "io/page/page.hpp"
#include "models/base/provenance.hpp"

namespace ulam::doc {

struct Refusal {
    std::string id;
    /// "FILE:LINE: field: cause".
    std::string message;
    std::optional<io::JsonObject> extras = {};
};

/// All that one run of a command gives. Its tables refer to it, so it stays where it is.
struct Document {
    explicit Document(std::string command_name);
    Document(const Document&) = delete;
    Document& operator=(const Document&) = delete;
    ~Document() = default;

    /// `heading` is its title for people.
    Table& table(std::string name, Readers readers = all, std::string heading = {});
    Table& record(std::string name);
    /// Throws `InputError`, with the names that there are.
    [[nodiscard]] const Table& find(std::string_view name) const;
    /// The table's for flat formats, ending with the date and the currency, so that days stack.
    [[nodiscard]] std::vector<Column> flat_columns(const Table& of) const;
    /// The same, for formats that have types: a carried column of numbers alone is no text.
    [[nodiscard]] std::vector<Column> typed_columns(const Table& of) const;

    /// Adds what every result ends with: its provenance, refusals and messages.
    void finish(const Provenance& provenance);
    /// Rewrites every message.
    void respell(const std::function<std::string(const std::string&)>& spell);

    std::string command;
    /// A page's title, and the file that the results are of.
    std::string title;
    std::string subject;
    std::optional<Date> date;
    std::string currency;

    std::deque<Table> tables;
    /// The record of how the results were made.
    Table& run;
    /// The table that CSV holds unless it is asked for another.
    std::string main_table;
    /// Gives a page its finding, key figures and charts, which come before its tables.
    std::function<void(page::Page&)> draw;

    std::vector<Refusal> refusals;
    /// Of the run and its files, and of single trades. The second are in their rows too.
    Texts warnings;
    Texts trade_warnings;
    /// What the figures leave out, which every format says beside them.
    Texts omissions;
    /// The closing lines for people: totals, the run, and the conventions that apply to it.
    Texts notes;
    /// Those of the notes that give the version, the command and the inputs' hashes.
    Texts provenance_notes;
    /// What other tables say, for a format that has room for only one.
    Texts digest;
    /// Ulam's own text, to follow the tables on a terminal.
    std::string appendix;
    /// A check that the command made did not pass.
    bool has_failed = false;
};

/// The version, the command and the inputs' hashes, for people.
Texts provenance_lines(const Provenance& provenance);

void write_text(const Document& document, io::Sink& sink);
void write_json(const Document& document, io::Sink& sink);
void write_csv(const Document& document, const Table& table, unsigned threads, io::Sink& sink);
std::string html_of(const Document& document);
/// A sheet for each table. Throws `MachineError`.
void write_workbook(const Document& document, io::Sink& sink);

}  // namespace ulam::doc
