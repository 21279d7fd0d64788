#pragma once

#include <map>

#include "io/document/document.hpp"

struct sqlite3;

namespace ulam::io {

/// A SQLite file of runs. `runs` has a row for each, and a command's table T is `COMMAND_T`.
class Database {
public:
    enum class Use : std::uint8_t { read, add };
    /// A row by the names of its columns, without its nulls.
    using Row = std::map<std::string, std::string, std::less<>>;

    /// Whether it ends in .sqlite, .sqlite3 or .db.
    static bool is_named_so(const std::string& path);

    /// Throws `InputError` if the file is no database of Ulam's, or cannot be used so. For `add` it
    /// may be absent, and is made by the first run.
    Database(std::string path, Use use);

    /// Adds all of a run, or nothing. Throws `MachineError`.
    void add(const doc::Document& document, const std::string& label);

    /// These throw `InputError`.
    [[nodiscard]] std::vector<std::string> tables();
    /// The rows of a table, or of one run in it, in the order in which they were added. A table
    /// that is absent has none.
    [[nodiscard]] std::vector<Row> rows(const std::string& table,
                                        std::optional<std::int64_t> run = {});

private:
    class Statement;

    void open(bool may_create);
    std::vector<Row> query(const std::string& sql);
    /// Makes the table or the columns that are missing, and returns the statement that adds a row.
    std::string prepare_table(const std::string& name, const std::vector<doc::Column>& columns);

    std::string path_;
    bool is_adding_ = false;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace ulam::io
