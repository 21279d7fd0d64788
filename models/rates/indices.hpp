#pragma once

#include <map>

#include "models/market.hpp"

namespace ulam::rates {

/// An index with all its conventions. `Index` describes them.
struct RateIndex {
    std::string name;
    std::string currency;
    Tenor tenor;
    DayCount day_count;
    Calendar calendar;
    int spot_lag;
    int payment_lag;
    DayCount fixed_day_count;
    /// Those that the market lists.
    std::map<Date, double> fixings = {};
    /// Where the others are looked for.
    std::shared_ptr<const Fixings> closes = {};

    [[nodiscard]] bool is_overnight() const { return tenor == Tenor::days(1); }
    /// When a deal of this day starts.
    [[nodiscard]] Date spot(Date deal) const {
        return calendar.advanced(calendar.rolled(deal, Roll::following), spot_lag);
    }
    [[nodiscard]] std::optional<double> find_fixing(Date date) const;
    /// Throws `FieldError` if it is not given.
    [[nodiscard]] double fixing(Date date) const;
};

/// The market's indices, then the built-in ones that it does not list. Throws `FieldError`.
std::vector<RateIndex> indices_of(const Market& market);

/// The built-in index of this name, or the market's entry for it, completed. Throws `FieldError`.
RateIndex completed(const Index& given);

/// The currency of an index, or nothing if there is no such index.
std::string currency_of_index(const Market& market, std::string_view name);

}  // namespace ulam::rates
