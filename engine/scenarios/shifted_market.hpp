#pragma once

#include "engine/scenarios/stress.hpp"

namespace ulam {

/// Moves the spot and the volatilities of one of a market's underlyings, with the floors of a
/// stress test. Each move's `asset` is 0. Throws `FieldError`.
void move_underlying(const Market& market, std::vector<FactorMove> moves, Sticky sticky,
                     Underlying& underlying);

/// A whole market after a scenario's shocks, for a user to keep. They may be to spots, exchange
/// rates, volatilities, rates, dividend yields and correlations, with no tenor. Rates and yields
/// move as they are written, in their own day count. A shock to all spots moves exchange rates if
/// `book`, or without one the market, is on nothing else. Throws `InputError`.
Market shifted(Market market, const NamedScenario& scenario, Sticky sticky,
               std::span<const Trade> book = {});

}  // namespace ulam
