#pragma once

#include "io/results/stored_result.hpp"

namespace ulam::io {

/// A figure or a word that differs between two results, or a row that only one has.
struct Difference {
    std::string table;
    std::string key;
    /// Empty for a whole row.
    std::string column;
    /// Nothing on the side that lacks it. A row that is there is "present".
    std::optional<std::string> a;
    std::optional<std::string> b;
    /// Where both are numbers: the two, and the largest difference that their errors explain.
    std::optional<double> a_number = {};
    std::optional<double> b_number = {};
    std::optional<double> allowed = {};
};

struct Comparison {
    std::vector<Difference> differences;
    std::size_t figures = 0;
    /// The standard errors in each `allowed`, which give equal results a 1% chance of any alarm.
    double multiple = 0;
};

/// Throws `InputError` if the results have no table in common.
Comparison compare(const StoredResult& a, const StoredResult& b);

}  // namespace ulam::io
