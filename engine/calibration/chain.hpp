#pragma once

#include <string>
#include <vector>

#include "models/market.hpp"
#include "models/payoff.hpp"

/// From option quotes to a market.
namespace ulam::calibration {

struct Quote {
    /// In its file.
    std::size_t line = 0;
    Time expiry;
    OptionType option = OptionType::call;
    double strike = 0;
    /// 0 where there is none.
    double bid = 0;
    double ask = 0;
};

/// The options on one underlying, at one moment.
struct Chain {
    std::string name;
    std::vector<Quote> quotes;
    /// Without it, the first forward implies one.
    std::optional<double> spot = {};
    /// The user gave it, so it stays even if the options disagree.
    bool is_spot_firm = false;
    bool is_american = false;
    /// Known amounts. The forwards decide whatever else is paid out.
    std::vector<Dividend> dividends = {};
    std::optional<Calendar> calendar = {};
};

/// What became of a quote. Those after `in_the_money` are dropped.
enum class Use : std::uint8_t {
    fitted,
    in_the_money,
    expired,
    no_bid,
    no_ask,
    crossed,
    repeated,
    no_volatility,
    stale,
    too_few
};

constexpr Words<Use, 10> words(Use /*tag*/) {
    return {{{"fitted", Use::fitted},
             {"in_the_money", Use::in_the_money},
             {"expired", Use::expired},
             {"no_bid", Use::no_bid},
             {"no_ask", Use::no_ask},
             {"crossed", Use::crossed},
             {"repeated", Use::repeated},
             {"no_volatility", Use::no_volatility},
             {"stale", Use::stale},
             {"too_few", Use::too_few}}};
}

/// A quote out of the money, as Black volatilities.
struct VolQuote {
    /// Its place in the chain.
    std::size_t quote = 0;
    /// log(strike / forward).
    double k = 0;
    double bid = 0;
    double mid = 0;
    double ask = 0;
    /// The size of its forward delta, at the mid.
    double delta = 0;
    /// NaN where the model's price has none.
    double model = 0;

    [[nodiscard]] bool is_inside() const { return model >= bid && model <= ask; }
};

/// One expiry.
struct Slice {
    Time expiry;
    double years = 0;
    /// The places of its quotes that have a bid and an ask, by strike and with calls first.
    std::vector<std::size_t> quotes = {};
    double discount = 1;
    double forward = 0;
    /// By strike.
    std::vector<VolQuote> smile = {};

    /// Of the mid at the forward, roughly. The smile must not be empty.
    [[nodiscard]] double variance_at_the_money() const;
};

/// The fit is judged on the quotes above this delta.
inline constexpr double judged_delta = 0.05;
/// Beyond it, an expiry counts in a chain's figures and in the fit of a model.
inline constexpr double one_week = 7.0 / 365 + same_time;

}  // namespace ulam::calibration
