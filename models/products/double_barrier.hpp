#pragma once

#include <string>

#include "models/knock.hpp"
#include "models/products/european.hpp"

namespace ulam {

enum class KnockType : std::uint8_t { in, out };

constexpr Words<KnockType, 2> words(KnockType /*tag*/) {
    return {{{"in", KnockType::in}, {"out", KnockType::out}}};
}

/// A European option that either of two barriers knocks in or out.
struct DoubleBarrier {
    std::string underlying;
    OptionType option = OptionType::call;
    double strike = 0;
    Time expiry;
    double lower = 0;
    double upper = 0;
    KnockType knock = KnockType::out;
    Monitoring monitoring;
    /// One of the barriers was hit before today.
    bool breached = false;

    static constexpr std::string_view name = "double_barrier";
    static constexpr auto fields = std::tuple{required("underlying", &DoubleBarrier::underlying),
                                              required("option", &DoubleBarrier::option),
                                              free_term(required("strike", &DoubleBarrier::strike)),
                                              required("expiry", &DoubleBarrier::expiry),
                                              required("lower", &DoubleBarrier::lower),
                                              required("upper", &DoubleBarrier::upper),
                                              required("knock", &DoubleBarrier::knock),
                                              required("monitoring", &DoubleBarrier::monitoring),
                                              defaulted("breached", &DoubleBarrier::breached)};
};

inline void check(const DoubleBarrier& terms) {
    require_non_negative(terms.strike, "strike");
    require_positive(terms.lower, "lower");
    require_finite(terms.upper, "upper");
    require(terms.upper > terms.lower, "upper", "must be above `lower`");
}

std::optional<European> age(DoubleBarrier& terms, History& history);

inline void record(const DoubleBarrier& terms, Payoff& payoff) {
    const Asset stock = payoff.asset();
    const double expiry = payoff.timeline().years(terms.expiry, "expiry");
    const bool in = terms.knock == KnockType::in;
    if (terms.breached && !in) return;

    const Value never_hit =
        terms.breached
            ? 0
            : survival(Corridor{terms.lower, terms.upper, terms.monitoring, expiry}, stock, payoff);
    const Value option = payoff.intrinsic(terms.option, stock.spot(), payoff.term(terms.strike));
    payoff.at(expiry, [&] { payoff.pay((in ? 1 - never_hit : never_hit) * option); });
}

}  // namespace ulam
