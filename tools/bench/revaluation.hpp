#pragma once

#include "tools/bench/bench.hpp"

namespace ulam::bench {

/// Times a book of up to 1,000 exotics over 500 scenarios, and then its price on as many paths as
/// all the scenarios have together. The book takes in turn a daily Asian, a daily Heston barrier, a
/// note on the worst of five, a weekly lookback, a monthly cliquet and a daily variance swap, each
/// on its own underlyings. Every scenario moves each spot and volatility, and the rate.
std::vector<Row> time_revaluation(const Request& request, Engine& all_cores, Engine* gpu);

}  // namespace ulam::bench
