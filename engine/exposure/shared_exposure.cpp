#include "engine/exposure/shared_exposure.hpp"

#include "engine/workers/messages.hpp"
#include "engine/workers/worker_group.hpp"

namespace ulam::exposure {

ULAM_SENDS(Figure, number, std_error)
ULAM_SENDS(Point, time, ee, ene, discounted_ee, discounted_ene, pfe, uncollateralised_ee)
ULAM_SENDS(CvaSensitivity, name, of, other, time, means)
ULAM_SENDS(SetExposure, profile, today, epe, effective_epe, peak, cva, dva, cva_less_dva, fca, fba,
           sensitivities, has_all_sensitivities, has_random_rates, steps, rng, warnings)
ULAM_SENDS(TradeValue, today, method, warnings, cva)

namespace {

/// A regression costs about as much as ten formulas, and so do the set's own measures.
Cost cost_of_set(const NettingSet& set, std::span<const Trade> trades) {
    Cost cost = {10};
    for (const std::size_t trade : set.trades) {
        const std::string_view type = type_name(trades[trade].terms);
        const bool has_formula = type == European::name || type == Forward::name ||
                                 type == Stock::name || is_rate_product(trades[trade].terms);
        cost.own += has_formula ? 1 : 10;
    }
    return cost;
}

}  // namespace

Exposure measure_on_workers(std::span<const Trade> trades, const Market& market,
                            const Request& request, const Settings& settings,
                            const ExecutionContext& context) {
    std::vector<Cost> costs;
    costs.reserve(request.sets.size());
    for (const NettingSet& set : request.sets) costs.push_back(cost_of_set(set, trades));
    const auto measure_shard = [&](std::span<const std::size_t> sets, const ExecutionContext& own) {
        Request shard = request;
        shard.sets.clear();
        for (const std::size_t set : sets) shard.sets.push_back(request.sets[set]);
        const Exposure part = measure(trades, market, shard, settings, own);
        std::vector<std::string> replies;
        for (std::size_t i = 0; i < sets.size(); ++i) {
            std::vector<TradeOutcome> outcomes;
            for (const std::size_t trade : shard.sets[i].trades)
                outcomes.push_back(part.trades[trade]);
            replies.push_back(packed(part.sets[i], outcomes));
        }
        return replies;
    };
    std::vector<std::string> messages = share_out(costs, trades.size(), context, measure_shard);

    Exposure result = measure(trades, market, {}, settings, context);
    for (std::size_t set = 0; set < messages.size(); ++set) {
        std::vector<TradeOutcome> outcomes;
        unpack(std::move(messages[set]), result.sets.emplace_back(), outcomes);
        for (std::size_t i = 0; i < outcomes.size(); ++i)
            result.trades[request.sets[set].trades[i]] = std::move(outcomes[i]);
    }
    return result;
}

}  // namespace ulam::exposure
