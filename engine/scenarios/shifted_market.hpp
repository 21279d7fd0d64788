#pragma once

#include "engine/scenarios/stress.hpp"

namespace ulam {

/// A whole market after a scenario's shocks, for a user to keep. They may be to spots, exchange
/// rates, volatilities, rates, dividend yields and correlations, with no tenor. Rates and yields
/// move as they are written, in their own day count. Throws `InputError`.
Market shifted(Market market, const NamedScenario& scenario, Sticky sticky);

}  // namespace ulam
