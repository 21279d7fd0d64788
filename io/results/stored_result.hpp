#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ulam::io {

/// A result that was written earlier, as rows of text, whatever its format.
struct StoredResult {
    struct Row {
        /// Nested lists of JSON have names like `netting_sets.profile`.
        std::string table;
        /// What tells it from the table's other rows, such as a trade's id.
        std::string key;
        /// Those that are not blank. Nested objects of JSON give names like `greeks.delta.ACME`.
        std::vector<std::pair<std::string, std::string>> cells;

        [[nodiscard]] const std::string* find(std::string_view column) const;
        [[nodiscard]] std::optional<double> number(std::string_view column) const;
    };

    /// "JSON", "CSV", "a workbook" or "a database".
    std::string_view format;
    std::string date;
    std::string currency;
    std::vector<Row> rows;
    /// The SHA-256 of each input by its name, where the format has them.
    std::map<std::string, std::string> inputs;
};

/// Splits `desk.sqlite@2027-01-04` into the file and what chooses its runs. Other names have none.
std::pair<std::string, std::string> split_run(const std::string& name);

/// Of a database, it reads the run with that number, or each command's latest on that date among
/// those with the `label`. Throws `InputError`.
StoredResult read_result(const std::string& name, const std::optional<std::string>& label);

}  // namespace ulam::io
