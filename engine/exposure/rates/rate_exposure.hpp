#pragma once

#include "engine/exposure/rates/rate_run.hpp"

namespace ulam::exposure {

/// Measures the sets that have only members, with as many on each simulation as fit in memory.
/// `on_done` gets the number of trades that each one has settled.
void measure_rate_sets(std::span<const RateSet> sets, const RateInputs& inputs,
                       const Market& market, const Request& request, const Settings& settings,
                       const ExecutionContext& context,
                       const std::function<void(std::size_t)>& on_done, Exposure& result);

// The functions below are for a set that has other trades too. With the same `dated` and `settings`
// they share their paths, which are from Philox whatever the settings say. Each throws
// `FieldError`.

/// The members' sums, by date of the profile, `gaussian::Part` and path.
std::vector<float> add_rate_members(const DatedSet& dated, const RateInputs& inputs,
                                    const Settings& settings, const ExecutionContext& context,
                                    std::vector<std::string>& warnings);

/// The Brownian motions of the random short rates and exchange rates, under the reporting
/// currency's measure.
struct RateIncrements {
    /// Each is a currency, or a pair that ends in the reporting one.
    std::vector<std::string> drivers;
    /// By rows.
    std::vector<double> correlations;
    /// By step between the `joint_times`, driver and path. Each has mean 0 and variance 1.
    std::vector<float> normals;
};

RateIncrements rate_increments(const DatedSet& dated, const RateInputs& inputs,
                               const Settings& settings, const ExecutionContext& context);

/// Each member's share of CVA: the mean over paths of the sum of its parts times their `weights`.
/// Those are laid out as `add_rate_members` gives the parts, and the discount factor's are not
/// read.
std::vector<double> rate_shares(const DatedSet& dated, const RateInputs& inputs,
                                const Settings& settings, const ExecutionContext& context,
                                std::span<const float> weights);

}  // namespace ulam::exposure
