#pragma once

#include "engine/exposure/members.hpp"
#include "engine/exposure/rates/rate_run.hpp"

namespace ulam::exposure {

/// Measures the sets that have only members, with as many on each simulation as fit in memory.
/// `on_done` gets the number of trades that each one has settled.
void measure_rate_sets(std::span<const RateSet> sets, const RateInputs& inputs,
                       const Market& market, const Request& request, const Settings& settings,
                       const ExecutionContext& context,
                       const std::function<void(std::size_t)>& on_done, Exposure& result);

/// Throws `FieldError` unless the members' paths can be drawn apart from those of another of the
/// set's trades, which is if the two share no exchange rate and no correlation.
void require_independence(const RateSet& set, const Member& other, const std::string& id,
                          const Market& market, const RateInputs& inputs);

/// Adds the members of a set that has other trades to their `net`. Throws `FieldError`.
void add_rate_members(const DatedSet& dated, const RateInputs& inputs, const Settings& settings,
                      const ExecutionContext& context, NetValues& net,
                      std::vector<std::string>& warnings);

}  // namespace ulam::exposure
