#pragma once

#include <map>
#include <mutex>

#include "models/rates/rate_market.hpp"

namespace ulam {

/// The Hull–White models of one market after moves, as rate products see them. A fit to swaptions
/// is slow, and every trade of a book asks for the same ones, so they are kept. Safe to call from
/// several threads.
class Refits {
public:
    /// The model of the currency at `place`, after moves of the kinds that `TradeRates` names.
    ShortRateState moved(const rates::RateMarket& market, std::size_t place,
                         std::span<const FactorMove> moves);

private:
    std::mutex mutex_;
    std::map<std::vector<double>, ShortRateState> known_;
};

}  // namespace ulam
