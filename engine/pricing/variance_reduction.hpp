#pragma once

#include <span>

#include "engine/plan/execution_context.hpp"
#include "engine/pricing/estimator.hpp"

/// Other schemes than the planner's first choice. They are tried on pilot paths of the trade's own,
/// which are then discarded, so none adds bias.
namespace ulam {

/// A trade whose plan may be replaced.
struct Candidate {
    Position position;
    Plan* plan;
    /// About the paths of each replicate that its plan needs.
    double paths_needed = 0;
    bool is_replaced = false;
};

/// Each of these replaces the plans that it can better.
using SchemeSearch = void(std::span<Candidate> candidates, const Settings& settings,
                          const ExecutionContext& context);

/// For trained plans with a mixture. A payoff that is no larger under the share measure, as a put
/// is not, does better without.
SchemeSearch drop_needless_mixtures;

/// For trades on one asset where few paths matter: the drift that makes most paths matter, if there
/// is one, and if no payment lies the other way.
SchemeSearch shift_drift_towards_payments;

/// Whether a search could repay a trade that needs so many paths of each replicate.
bool repays_a_search(const Plan& plan, double paths_needed);
/// For such trades: conditioning at a higher cost, or else a focus.
SchemeSearch search_cheaper_schemes;

}  // namespace ulam
