#pragma once

#include <string>
#include <vector>

#include "models/products/rate_terms.hpp"

namespace ulam {

/// A fixed rate against an index plus `spread`, which is added after any compounding.
struct Swap : FloatingTerms {
    std::string index;
    /// One number, or one for each fixed period.
    std::vector<double> notional;
    PayOrReceive fixed = PayOrReceive::pay;
    double fixed_rate = 0;
    /// A tenor counts from the start.
    DateOrTenor expiry = {};
    /// By default, the index's `spot_lag` after today. A tenor counts from there.
    std::optional<DateOrTenor> start = {};
    double spread = 0;
    Tenor fixed_frequency = Tenor::years(1);
    std::optional<DayCount> fixed_day_count = {};

    static constexpr std::string_view name = "swap";
    /// All but its dates, which a swaption names otherwise.
    static constexpr auto leg_fields = std::tuple_cat(
        std::tuple{required("index", &Swap::index), required("notional", &Swap::notional),
                   required("fixed", &Swap::fixed), required("fixed_rate", &Swap::fixed_rate),
                   defaulted("spread", &Swap::spread),
                   defaulted("fixed_frequency", &Swap::fixed_frequency),
                   defaulted("fixed_day_count", &Swap::fixed_day_count)},
        FloatingTerms::fields);
    static constexpr auto fields = std::tuple_cat(
        leg_fields,
        std::tuple{required("expiry", &Swap::expiry), defaulted("start", &Swap::start)});
};

inline void check_legs(const Swap& terms) {
    check_floating_terms(terms);
    check_notionals(terms.notional, "notional");
    check_rate(terms.fixed_rate, "fixed_rate");
    check_rate(terms.spread, "spread");
    check(terms.fixed_frequency, "fixed_frequency");
}

inline void check(const Swap& terms) {
    check_legs(terms);
    check_date_or_tenor(terms.expiry, "expiry");
    if (terms.start) check_date_or_tenor(*terms.start, "start");
}

}  // namespace ulam
