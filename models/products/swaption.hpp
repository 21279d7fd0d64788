#pragma once

#include "models/products/swap.hpp"

namespace ulam {

enum class Settlement : std::uint8_t { physical, cash };

constexpr Words<Settlement, 2> words(Settlement /*tag*/) {
    return {{{"physical", Settlement::physical}, {"cash", Settlement::cash}}};
}

/// The right to enter those periods of a swap that start on or after the day of exercise. As for
/// any option, its `expiry` is the last exercise, and a tenor counts from today. Its `start` is the
/// swap's: by default, the index's `spot_lag` after the first exercise.
struct Swaption : Swap {
    /// A tenor counts from the swap's start.
    DateOrTenor swap_end = {};
    /// Earlier days of exercise, which make it Bermudan.
    std::vector<Date> exercises = {};
    /// Cash settlement pays the swap's value, so only exposure differs.
    Settlement settlement = Settlement::physical;

    static constexpr std::string_view name = "swaption";
    static constexpr auto fields =
        std::tuple_cat(leg_fields, std::tuple{required("expiry", &Swap::expiry),
                                              required("swap_end", &Swaption::swap_end),
                                              defaulted("swap_start", &Swap::start),
                                              defaulted("exercises", &Swaption::exercises),
                                              defaulted("settlement", &Swaption::settlement)});
};

inline void check(const Swaption& terms) {
    check_legs(terms);
    check_date_or_tenor(terms.expiry, "expiry");
    check_date_or_tenor(terms.swap_end, "swap_end");
    if (terms.start) check_date_or_tenor(*terms.start, "swap_start");
    check_rising(terms.exercises, "exercises");
}

}  // namespace ulam
