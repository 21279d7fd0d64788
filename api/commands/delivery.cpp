#include "api/commands/delivery.hpp"

#include <fmt/format.h>

#include "engine/runtime/profile.hpp"

namespace ulam::commands {

void OutputOptions::declare(Fields& fields) {
    declare_text(fields);
    fields.options.back().help =
        "Write the results here: .csv, .json, .txt, .xlsx, .parquet, or .sqlite, which adds the "
        "run";
    fields.text("table", "NAME", table, "The table that CSV or Parquet holds, if not the main one")
        .of_output();
    fields.text("label", "NAME", label, "Of the run in a database, such as its desk").of_output();
    declare_report(fields);
    declare_strict(fields);
}

void OutputOptions::declare_text(Fields& fields) {
    fields.word("format", format, "Default: by the ending of -o, or table").of_output();
    fields.text("output", "FILE", output, "Write the results here, not to standard output")
        .of_output()
        .python_type = "FilePath";
}

void OutputOptions::declare_report(Fields& fields) {
    fields.text("report", "FILE.html", report, "Write the results as one page too, with charts")
        .python_type = "FilePath";
}

void OutputOptions::declare_strict(Fields& fields) {
    fields.flag("strict", strict, "Fail on any warning, and on a risk that the figures leave out")
        .of_output();
}

void OutputOptions::declare_table_file(Fields& fields, const std::string& name,
                                       std::string table_name, std::string help) {
    fields.add(name, "FILE", "FilePath", std::move(help),
               [this, name, table_name = std::move(table_name)](const std::string& path) {
                   table_files.push_back({"--" + name, table_name, path});
               });
}

io::Format OutputOptions::text_format(std::string_view endings) const {
    if (!format) return io::format_by_ending(output, endings);
    io::require_true_ending(output, "-o", "");
    return *format;
}

PageFile::PageFile(const OutputOptions& options, Call& call) {
    if (!options.report) return;
    io::require_true_ending(*options.report, "--report", "html");
    sink_.emplace(call.claim_output(*options.report, "--report"));
}

void PageFile::write(const std::string& html) {
    if (!sink_) return;
    sink_->write(html);
    sink_->commit();
}

Delivery::Delivery(const OutputOptions& options, Call& call, bool prints)
    : options_(options), call_(call), page_(options, call) {
    const std::string& output = options.output;
    if (!options.format && io::Database::is_named_so(output)) {
        kind_ = Kind::database;
    } else if (!options.format && io::ending_of(output) == "xlsx") {
        kind_ = Kind::workbook;
    } else if (!options.format && io::ending_of(output) == "parquet") {
        kind_ = kind_of_table_file(output, "-o");
    } else if (prints || !output.empty()) {
        const io::Format format =
            options.text_format(".csv, .json, .txt, .xlsx, .parquet or .sqlite");
        kind_ = format == io::Format::csv    ? Kind::csv
                : format == io::Format::json ? Kind::json
                                             : Kind::text;
    }
    if (options.table && kind_ != Kind::csv && kind_ != Kind::parquet)
        throw InputError(
            "--table: goes with CSV or Parquet, since the other formats have every table");
    if (kind_ != Kind::none) {
        const std::string path = call.claim_output(output, "-o");
        if (kind_ != Kind::database) sink_.emplace(path);
        if (kind_ == Kind::database && call.is_first_rank())
            database_.emplace(path, io::Database::Use::add);
    }
    for (const auto& [option, table, path] : options.table_files)
        table_files_.push_back({table, kind_of_table_file(path, option),
                                std::make_unique<io::Sink>(call.claim_output(path, option))});
}

Delivery::Kind Delivery::kind_of_table_file(const std::string& path,
                                            std::string_view option) const {
    if (io::ending_of(path) != "parquet") {
        io::require_true_ending(path, option, "csv");
        return Kind::csv;
    }
    if (call_.front.parquet_of) return Kind::parquet;
    throw InputError(fmt::format("{}: {}: Parquet is written by the `ulam` of the Python package",
                                 option, path));
}

void Delivery::write(Kind kind, const std::string& table, unsigned threads, io::Sink& sink) const {
    const doc::Document& document = call_.document;
    switch (kind) {
        case Kind::csv: write_csv(document, document.find(table), threads, sink); break;
        case Kind::parquet:
            sink.write(call_.front.parquet_of(document, document.find(table)));
            break;
        case Kind::json: write_json(document, sink); break;
        case Kind::workbook: write_workbook(document, sink); break;
        default: write_text(document, sink);
    }
    sink.commit();
}

void Delivery::deliver(unsigned threads) {
    const InPhase writing(Phase::write);
    doc::Document& document = call_.document;
    const std::size_t warnings = document.warnings.size() + document.trade_warnings.size();
    if (options_.strict && warnings + document.omissions.size() > 0) {
        call_.result->strict_failure = fmt::format(
            "--strict: the run has {} warning(s) and leaves out {} risk(s), the first being: {}",
            warnings, document.omissions.size(),
            (!document.omissions.empty()  ? document.omissions
             : !document.warnings.empty() ? document.warnings
                                          : document.trade_warnings)[0]);
        document.has_failed = true;
    }
    document.run.add("exit_status", static_cast<int>(call_.result->status())).only(doc::flat);
    document.finish(call_.provenance());
    if (call_.front.spell) document.respell(call_.front.spell);

    const std::string table = options_.table.value_or(document.main_table);
    if (sink_) write(kind_, table, threads, *sink_);
    if (database_) database_->add(document, options_.label);
    for (const TableSink& file : table_files_) write(file.kind, file.table, threads, *file.sink);
    if (page_.is_wanted()) page_.write(html_of(document));
    if (call_.front.prints) say_the_rest(table);
}

void Delivery::say_the_rest(const std::string& table) const {
    const doc::Document& document = call_.document;
    const auto& say = call_.front.say;
    const bool has_one_table = kind_ == Kind::csv || kind_ == Kind::parquet;
    const bool holds_warnings =
        has_one_table
            ? std::ranges::count(document.find(table).columns, "warnings", &doc::Column::name) > 0
            : kind_ != Kind::text;
    const std::size_t count = document.trade_warnings.size();
    const std::size_t said = holds_warnings ? std::min<std::size_t>(count, 10) : count;
    for (std::size_t i = 0; i < said; ++i) say("warning", document.trade_warnings[i]);
    if (said < count) say("warning", fmt::format("{} more are in the results", count - said));
    for (const doc::Refusal& refusal : document.refusals)
        say("refused " + refusal.id, refusal.message);
    if (has_one_table || kind_ == Kind::none) {
        for (const doc::Texts* lines : {&document.digest, &document.notes}) {
            for (const std::string& line : *lines) say("note", line);
        }
    }
    if (!call_.result->strict_failure.empty()) say("error", call_.result->strict_failure);
}

}  // namespace ulam::commands
