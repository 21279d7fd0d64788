#pragma once

#include <string>

#include "models/payoff.hpp"

namespace ulam {

/// One unit of the underlying, held today.
struct Stock {
    std::string underlying;

    static constexpr std::string_view name = "stock";
    static constexpr auto fields = std::tuple{required("underlying", &Stock::underlying)};
};

inline void check(const Stock& /*terms*/) {}

inline void record(const Stock& /*terms*/, Payoff& payoff) {
    payoff.at(0, [&] { payoff.pay(payoff.asset().spot()); });
}

}  // namespace ulam
