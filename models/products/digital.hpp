#pragma once

#include <optional>
#include <string>

#include "models/payoff.hpp"

namespace ulam {

enum class DigitalPayment : std::uint8_t { cash, asset };

constexpr Words<DigitalPayment, 2> words(DigitalPayment /*tag*/) {
    return {{{"cash", DigitalPayment::cash}, {"asset", DigitalPayment::asset}}};
}

/// Pays `cash`, or one unit of the underlying, if it ends strictly in the money.
struct Digital {
    std::string underlying;
    OptionType option = OptionType::call;
    double strike = 0;
    Time expiry;
    DigitalPayment pays = DigitalPayment::cash;
    std::optional<double> cash = {};

    static constexpr std::string_view name = "digital";
    static constexpr auto fields = std::tuple{required("underlying", &Digital::underlying),
                                              required("option", &Digital::option),
                                              free_term(required("strike", &Digital::strike)),
                                              required("expiry", &Digital::expiry),
                                              defaulted("pays", &Digital::pays),
                                              defaulted("cash", &Digital::cash)};
};

inline void check(const Digital& terms) {
    require_non_negative(terms.strike, "strike");
    if (terms.pays == DigitalPayment::cash) {
        require(terms.cash.has_value(), "cash", "is missing: a cash digital needs its amount");
        require_non_negative(*terms.cash, "cash");
    } else {
        require(terms.cash.value_or(0) == 0, "cash", "cannot be given when it pays the asset");
    }
}

inline void record(const Digital& terms, Payoff& payoff) {
    const Asset stock = payoff.asset();
    const Value sign = payoff.sign(terms.option);
    // Compared as log returns, which keep their digits near today's spot.
    const Value strike = stock.log_level(payoff.term(terms.strike));
    const bool in_cash = terms.pays == DigitalPayment::cash;
    const Value amount = in_cash ? payoff.term(*terms.cash) : stock.spot();
    if (in_cash) payoff.set_size(*terms.cash);

    payoff.at(payoff.timeline().years(terms.expiry, "expiry"),
              [&] { payoff.pay(select(sign * stock.log_return() > sign * strike, amount, 0)); });
}

}  // namespace ulam
