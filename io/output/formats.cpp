#include "io/output/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "models/base/errors.hpp"
#include "models/base/letters.hpp"

namespace ulam::io {

std::string ending_of(const std::string& path) {
    std::string ending = std::filesystem::path(path).extension().string().erase(0, 1);
    if (ending.empty() || !is_letter(ending.front())) return {};
    for (char& letter : ending)
        letter = static_cast<char>(is_letter(letter) ? letter | 0x20 : letter);
    return ending;
}

Format format_by_ending(const std::string& path, std::string_view choices) {
    static const std::set<std::string_view> of_text = {"", "log", "out", "text", "txt"};
    const std::string ending = ending_of(path);
    if (ending == "csv") return Format::csv;
    if (ending == "json") return Format::json;
    if (of_text.contains(ending)) return Format::table;
    throw InputError(
        fmt::format("-o: {}: the ending .{} names no format of this command: use {}, or for "
                    "another kind of text add --format",
                    path, ending, choices));
}

void require_true_ending(const std::string& path, std::string_view option,
                         std::string_view written) {
    static const std::set<std::string_view> never_written = {
        "arrow", "avro", "bz2",    "db",      "docx", "duckdb", "feather", "gz",   "h5",
        "hdf5",  "jpg",  "npy",    "npz",     "ods",  "orc",    "parquet", "pdf",  "pickle",
        "pkl",   "png",  "sqlite", "sqlite3", "svg",  "tsv",    "xls",     "xlsb", "xlsm",
        "xlsx",  "xml",  "xz",     "yaml",    "yml",  "zip",    "zst"};
    std::string ending = ending_of(path);
    if (ending == "htm") ending = "html";
    const bool is_table = ending == "csv" || ending == "json";
    const bool is_of_another = ending == "html" || (is_table && !written.empty());
    if (ending == written || !(is_of_another || never_written.contains(ending))) return;
    throw InputError(fmt::format(
        "{}: {}: cannot write a .{} file: use {}", option, path, ending,
        written.empty() ? ".csv, .json or .txt with --format" : fmt::format(".{}", written)));
}

}  // namespace ulam::io
