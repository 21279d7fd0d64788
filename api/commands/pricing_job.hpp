#pragma once

#include "api/commands/book_job.hpp"
#include "api/commands/trade_rows.hpp"

namespace ulam::commands {

/// What `price`, `validate` and `explain` share.
class PricingJob : public BookJob {
protected:
    void declare_pricing(Fields& fields);

    /// Does `work` on each trade in turn, or on that of --trade, and adds the record of the run. A
    /// `FieldError` refuses that trade. A line's place counts the trades that were not refused.
    std::vector<Line> work_on_each(Call& call, Engine& engine, const std::string& stage,
                                   const std::function<const Price&(std::size_t)>& work);

    std::optional<std::string> trade_;
};

}  // namespace ulam::commands
