#include "models/ir/table.hpp"

#include <cmath>

namespace ulam::ir {

double Table::at(double row, double position) const {
    const double held = std::fmin(std::fmax(position, 0), table_columns - 2);
    const int column = static_cast<int>(held);
    const float* pair = &values.at(static_cast<std::size_t>(row) * table_columns + column);
    return pair[0] + (held - column) * (double{pair[1]} - pair[0]);
}

SharedTable TableCache::find(const std::vector<double>& key, const std::function<Table()>& make) {
    constexpr std::size_t most_numbers = std::size_t{32} << 20;
    {
        const std::lock_guard lock(mutex_);
        if (const auto found = tables_.find(key); found != tables_.end()) return found->second;
    }
    auto table = std::make_shared<const Table>(make());
    const std::lock_guard lock(mutex_);
    numbers_ += table->values.size();
    if (numbers_ > most_numbers) {
        tables_.clear();
        numbers_ = table->values.size();
    }
    return tables_.emplace(key, std::move(table)).first->second;
}

}  // namespace ulam::ir
