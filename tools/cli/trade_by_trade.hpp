#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/output/json_object.hpp"
#include "tools/cli/book_job.hpp"

namespace ulam::cli {

/// What `explain` and `price --solve` share: work on one trade at a time, and no total.
class TradeByTrade {
public:
    /// Throws `InputError` if --trade names none of the book's.
    explicit TradeByTrade(const Options& options);

    /// A `FieldError` from `work` refuses that trade.
    void for_each(const std::string& label, const std::function<void(const Trade&)>& work);
    void write_json(const std::vector<io::JsonObject>& trades);
    /// Commits the results, and says the refusals.
    ExitStatus finish();

    BookJob job;
    std::vector<io::Refusal> refusals;

private:
    std::vector<std::size_t> chosen_;
    RunInfo run_;
};

void say_warnings(const std::string& id, const Price& price);

}  // namespace ulam::cli
