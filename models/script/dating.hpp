#pragma once

#include <map>
#include <vector>

#include "models/products/script.hpp"
#include "models/script/syntax_tree.hpp"

namespace ulam::script {

/// The times of some dates, in years from today, the past included.
struct Times {
    /// Whether monitoring is continuous. If so, `times` are its two ends.
    bool continuous = false;
    std::vector<double> times = {};
};

/// Works out the dates that a script names, for one trade.
class Dating {
public:
    Dating(const Script& terms, const Timeline& timeline, double expiry)
        : terms_(terms), timeline_(timeline), expiry_(expiry) {}

    /// The times of the tree's `dates`. This and the functions below throw `FieldError`.
    const Times& of(Index dates);
    /// As `of`, but refuses `continuous`.
    const std::vector<double>& listed(Index dates);
    double single(Index dates);
    /// As `single`, but a date that is written out may come after the expiry.
    double maturity(Index dates);
    double start();
    /// Whether anything asked for so far would change with the start.
    [[nodiscard]] bool depends_on_start() const { return depends_on_start_; }

private:
    Times work_out(const Dates& dates);
    Times of_parameter(const Dates& dates);
    Times joined(const Dates& dates);
    Times resolved(const Monitoring& monitoring, std::string_view field);

    const Script& terms_;
    const Timeline& timeline_;
    double expiry_;
    std::map<Index, Times> known_;
    int depth_ = 0;
    bool depends_on_start_ = false;
};

/// The position of `time` among `times`, which are in order.
std::optional<std::size_t> find_time(const std::vector<double>& times, double time);

}  // namespace ulam::script
