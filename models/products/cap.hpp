#pragma once

#include <string>
#include <vector>

#include "models/products/rate_terms.hpp"

namespace ulam {

/// For every period, the first too, pays notional·accrual·max(sign·(rate − strike), 0). An
/// overnight rate is that of the whole period.
template <int Sign>
struct CapOrFloor : FloatingTerms {
    std::string index;
    /// One number, or one for each period.
    std::vector<double> notional;
    double strike = 0;
    /// As a swap's.
    DateOrTenor expiry = {};
    std::optional<DateOrTenor> start = {};

    static constexpr std::string_view name = Sign > 0 ? "cap" : "floor";
    static constexpr auto fields = std::tuple_cat(
        std::tuple{required("index", &CapOrFloor::index),
                   required("notional", &CapOrFloor::notional),
                   required("strike", &CapOrFloor::strike), required("expiry", &CapOrFloor::expiry),
                   defaulted("start", &CapOrFloor::start)},
        FloatingTerms::fields);
};

using Cap = CapOrFloor<1>;
using Floor = CapOrFloor<-1>;

template <int Sign>
void check(const CapOrFloor<Sign>& terms) {
    check_floating_terms(terms);
    check_notionals(terms.notional, "notional");
    check_rate(terms.strike, "strike");
    check_date_or_tenor(terms.expiry, "expiry");
    if (terms.start) check_date_or_tenor(*terms.start, "start");
}

}  // namespace ulam
