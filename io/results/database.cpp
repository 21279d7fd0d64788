#include "io/results/database.hpp"

#include <fmt/ranges.h>
#include <sqlite3.h>

#include <algorithm>
#include <filesystem>

#include "io/files/format_version.hpp"
#include "io/output/formats.hpp"
#include "models/base/errors.hpp"

namespace ulam::io {
namespace {

/// "Ulam", in the file's header.
constexpr int application_id = 0x556C616D;
constexpr int patience_milliseconds = 120'000;

/// A column's name may be the user's, so it is always quoted.
std::string identifier(std::string_view name) {
    std::string text = "\"";
    for (const char letter : printable(name)) text.append(letter == '"' ? 2 : 1, letter);
    return text + '"';
}

std::string_view type_of(doc::Kind kind) {
    return kind == doc::Kind::number ? "REAL" : kind < doc::Kind::number ? "INTEGER" : "TEXT";
}

}  // namespace

class Database::Statement {
public:
    Statement(Database& database, const std::string& sql) : database_(database) {
        require_ok(
            sqlite3_prepare_v2(database.connection_.get(), sql.c_str(), -1, &statement_, nullptr));
    }
    Statement(const Statement&) = delete;
    Statement& operator=(const Statement&) = delete;
    ~Statement() { sqlite3_finalize(statement_); }

    void insert(const doc::Cell& run, const std::vector<doc::Column>& columns, std::size_t row) {
        bind(1, run);
        for (int i = 0; i < std::ssize(columns); ++i) bind(i + 2, columns[i].cell(row));
        step();
        sqlite3_reset(statement_);
    }

    std::vector<Row> rows() {
        std::vector<Row> all;
        while (step()) {
            Row& row = all.emplace_back();
            for (int i = 0; i < sqlite3_column_count(statement_); ++i) {
                const int type = sqlite3_column_type(statement_, i);
                if (type == SQLITE_NULL) continue;
                std::string& text = row[sqlite3_column_name(statement_, i)];
                // SQLite's own spelling of a number drops its last digits.
                if (type == SQLITE_FLOAT) {
                    text = fmt::to_string(sqlite3_column_double(statement_, i));
                } else if (const auto* letters = sqlite3_column_text(statement_, i)) {
                    text.assign(letters, letters + sqlite3_column_bytes(statement_, i));
                }
            }
        }
        return all;
    }

private:
    void bind(int place, const doc::Cell& cell) {
        if (cell.index() == 0) return require_ok(sqlite3_bind_null(statement_, place));
        if (const auto* flag = std::get_if<bool>(&cell))
            return require_ok(sqlite3_bind_int(statement_, place, *flag ? 1 : 0));
        if (const auto* count = std::get_if<std::int64_t>(&cell))
            return require_ok(sqlite3_bind_int64(statement_, place, *count));
        if (const auto* number = std::get_if<double>(&cell))
            return require_ok(sqlite3_bind_double(statement_, place, *number));
        const std::string text = doc::text_of(cell);
        require_ok(sqlite3_bind_text64(statement_, place, text.data(), text.size(),
                                       SQLITE_TRANSIENT, SQLITE_UTF8));
    }

    bool step() {
        const int status = sqlite3_step(statement_);
        if (status != SQLITE_ROW && status != SQLITE_DONE) require_ok(status);
        return status == SQLITE_ROW;
    }

    void require_ok(int status) const {
        if (status == SQLITE_OK) return;
        const char* cause = sqlite3_errmsg(database_.connection_.get());
        if (database_.is_adding_)
            throw MachineError(
                fmt::format("{}: the run was not added: {}", database_.path_, cause));
        throw InputError(fmt::format("{}: cannot be read: {}", database_.path_, cause));
    }

    Database& database_;
    sqlite3_stmt* statement_ = nullptr;
};

bool Database::is_named_so(const std::string& path) {
    const std::string ending = ending_of(path);
    return ending == "sqlite" || ending == "sqlite3" || ending == "db";
}

Database::Database(std::string path, Use use)
    : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
    std::error_code absent;
    if (use == Use::add) {
        const Sink trial(path_);
        if (!std::filesystem::exists(path_, absent)) return;
    }
    open(false);
}

void Database::open(bool may_create) {
    sqlite3* connection = nullptr;
    // Even a reader must be able to roll back a run that a kill cut short. An absolute path cannot
    // pass for one of SQLite's special names.
    const int status =
        sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), &connection,
                        SQLITE_OPEN_READWRITE | (may_create ? SQLITE_OPEN_CREATE : 0), nullptr);
    connection_.reset(connection);
    if (status != SQLITE_OK)
        throw InputError(fmt::format("{}: cannot be opened: {}", path_, sqlite3_errstr(status)));
    sqlite3_busy_timeout(connection, patience_milliseconds);
    const Row header =
        query(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) AS tables "
            "FROM pragma_application_id, pragma_user_version")
            .at(0);
    if (header.at("application_id") != std::to_string(application_id) && header.at("tables") != "0")
        throw InputError(path_ + ": is a database, but not one of Ulam's runs");
    if (std::stoi(header.at("user_version")) > format_version)
        throw InputError(path_ + ": needs a later Ulam");
}

std::vector<Database::Row> Database::query(const std::string& sql) {
    return Statement(*this, sql).rows();
}

std::string Database::prepare_table(const std::string& name,
                                    const std::vector<doc::Column>& columns) {
    const std::string table = identifier(name);
    if (name == "runs") {
        query(
            "CREATE TABLE IF NOT EXISTS runs (run INTEGER PRIMARY KEY AUTOINCREMENT, "
            "added TEXT DEFAULT CURRENT_TIMESTAMP)");
    } else {
        query(
            fmt::format("CREATE TABLE IF NOT EXISTS {} (run INTEGER NOT NULL REFERENCES runs ON "
                        "DELETE CASCADE)",
                        table));
        query(fmt::format("CREATE INDEX IF NOT EXISTS {} ON {} (run)", identifier(name + "_by_run"),
                          table));
    }
    const std::vector<Row> known = query(fmt::format("PRAGMA table_info({})", table));
    std::string names = "run";
    std::string places = "?";
    for (const doc::Column& column : columns) {
        const auto is_it = [&](const Row& row) {
            return sqlite3_stricmp(row.at("name").c_str(), printable(column.name).c_str()) == 0;
        };
        if (std::ranges::none_of(known, is_it))
            query(fmt::format("ALTER TABLE {} ADD COLUMN {} {}", table, identifier(column.name),
                              type_of(column.kind)));
        names += ", " + identifier(column.name);
        places += ", ?";
    }
    return fmt::format("INSERT INTO {} ({}) VALUES ({})", table, names, places);
}

void Database::add(const doc::Document& document, const std::string& label) {
    if (!connection_) open(true);
    is_adding_ = true;
    // If anything throws, closing the connection rolls this back.
    query("BEGIN IMMEDIATE");
    query(fmt::format("PRAGMA application_id = {}", application_id));
    query(fmt::format("PRAGMA user_version = {}", format_version));
    doc::Table record;
    record.add("job", document.command);
    record.add("label", label);
    record.add("book", document.subject);
    record.add("refusals", document.refusals.size());
    record.columns.insert(record.columns.end(), document.run.columns.begin(),
                          document.run.columns.end());
    std::vector<doc::Column> columns = document.flat_columns(record);
    Statement(*this, prepare_table("runs", columns)).insert({}, columns, 0);
    const doc::Cell run = static_cast<std::int64_t>(sqlite3_last_insert_rowid(connection_.get()));

    for (const doc::Table& table : document.tables) {
        if ((table.readers & doc::flat) == 0 || &table == &document.run) continue;
        const bool is_shared =
            table.name == "inputs" || table.name == "messages" || table.name == "refused";
        columns = document.typed_columns(table);
        Statement statement(
            *this,
            prepare_table(is_shared ? table.name : document.command + '_' + table.name, columns));
        for (std::size_t row = 0; row < table.rows; ++row) statement.insert(run, columns, row);
    }
    query("COMMIT");
}

std::vector<std::string> Database::tables() {
    std::vector<std::string> names;
    for (const Row& row : query("SELECT name FROM sqlite_master WHERE type = 'table'"))
        names.push_back(row.at("name"));
    return names;
}

std::vector<Database::Row> Database::rows(const std::string& table,
                                          std::optional<std::int64_t> run) {
    if (std::ranges::count(tables(), table) == 0) return {};
    return query(fmt::format("SELECT * FROM {} {} ORDER BY rowid", identifier(table),
                             run ? fmt::format("WHERE run = {}", *run) : ""));
}

}  // namespace ulam::io
