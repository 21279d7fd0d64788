#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "models/ir/table_layout.hpp"

namespace ulam::ir {

/// What a table was made from, so that its adjoint can be carried back.
class SurfaceQuotes;

/// The numbers behind `Op::table`, by rows. They are the same in both precisions.
struct Table {
    std::vector<float> values;
    /// Reasons to doubt prices that read it.
    std::vector<std::string> warnings = {};
    std::shared_ptr<const SurfaceQuotes> source = {};

    /// In the row that `row` rounds down to, linear between columns and flat beyond them.
    [[nodiscard]] double at(double row, double position) const;
};

using SharedTable = std::shared_ptr<const Table>;

/// Makes each table once for all the trades that need it. Safe to call from several threads.
class TableCache {
public:
    /// `key` holds every number that `make` reads.
    SharedTable find(const std::vector<double>& key, const std::function<Table()>& make);

private:
    std::mutex mutex_;
    std::map<std::vector<double>, SharedTable> tables_;
    std::size_t numbers_ = 0;
};

}  // namespace ulam::ir
