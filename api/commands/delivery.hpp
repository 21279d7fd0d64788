#pragma once

#include "api/commands/call.hpp"
#include "io/output/formats.hpp"
#include "io/results/database.hpp"

namespace ulam::commands {

/// Where a command's results go.
struct OutputOptions {
    /// All of those below.
    void declare(Fields& fields);
    /// --format and -o, for a command that writes text of its own.
    void declare_text(Fields& fields);
    void declare_report(Fields& fields);
    void declare_strict(Fields& fields);
    /// An option that writes one more table, as CSV or Parquet.
    void declare_table_file(Fields& fields, const std::string& name, std::string table,
                            std::string help);

    /// As asked, or else by the ending of the output file. Throws `InputError`.
    [[nodiscard]] io::Format text_format(std::string_view endings = ".csv, .json or .txt") const;

    struct TableFile {
        std::string option;
        std::string table;
        std::string path;
    };

    std::optional<io::Format> format;
    std::string output;
    std::optional<std::string> table;
    std::string label;
    std::optional<std::string> report;
    std::vector<TableFile> table_files;
    bool strict = false;
};

/// Where --report goes. Make it before the work, so that a bad path costs none.
class PageFile {
public:
    /// Throws `InputError`.
    PageFile(const OutputOptions& options, Call& call);

    [[nodiscard]] bool is_wanted() const { return sink_.has_value(); }
    /// Does nothing unless a page `is_wanted`.
    void write(const std::string& html);

private:
    std::optional<io::Sink> sink_;
};

/// Writes a call's document to each of its outputs. Make it before the work, too.
class Delivery {
public:
    /// Unless it `prints`, results that go to no file are only said in brief. Throws `InputError`.
    Delivery(const OutputOptions& options, Call& call, bool prints);

    /// Finishes and writes the document, then says what its format has no place for.
    void deliver(unsigned threads);

private:
    enum class Kind : std::uint8_t { none, text, csv, json, parquet, workbook, database };
    struct TableSink {
        std::string table;
        Kind kind;
        std::unique_ptr<io::Sink> sink;
    };

    [[nodiscard]] Kind kind_of_table_file(const std::string& path, std::string_view option) const;
    void write(Kind kind, const std::string& table, unsigned threads, io::Sink& sink) const;
    void say_the_rest(const std::string& table) const;

    const OutputOptions& options_;
    Call& call_;
    Kind kind_ = Kind::none;
    std::optional<io::Sink> sink_;
    std::optional<io::Database> database_;
    PageFile page_;
    std::vector<TableSink> table_files_;
};

}  // namespace ulam::commands
