#pragma once

#include <map>

#include "engine/greeks/estimate.hpp"
#include "engine/pricing/pricer.hpp"

namespace ulam {

class ExactGreeks;
class GreeksEstimator;
class QuoteGreeks;
struct RatePosition;

/// Works out the sensitivities of priced trades, batch by batch, and nets them over the book.
class BookGreeks {
public:
    struct Item {
        const Trade& trade;
        const Plan& plan;
        Price& price;
        /// If set, it gets the trade's estimates that are netted.
        std::vector<GreekEstimate>* netted = nullptr;
    };

    BookGreeks(const MarketIndex& index, const Settings& settings, const ExecutionContext& context)
        : index_(index), settings_(settings), context_(context) {}

    /// Sets each price's `greeks`. Those that cannot be had are left out, with a warning.
    void add(std::span<const Item> items);
    /// Tells the device of the adjoint kernels that these trades need. No rule need be trained yet.
    void announce(std::span<const std::pair<const Trade*, const Plan*>> trades);
    /// Nets a Greek, which another member of the worker group may have worked out.
    void net(const GreekEstimate& estimate, double quantity, const Price& price);
    void finish(Valuation& valuation) const;

private:
    struct Net {
        ReplicateMeans raw = {};
        ReplicateMeans desk = {};
        /// What the floors on trades' errors add to the spread of the replicates.
        double floored_raw = 0;
        double floored_desk = 0;
        double raw_bias = 0;
        double desk_bias = 0;

        void add(const GreekEstimate& estimate, double units, double fx);
        [[nodiscard]] NetSensitivity result(const SensitivityKey& key) const;
    };

    /// One item's way to its Greeks: by paths, exactly, or on curves. One that has failed has none.
    struct Method {
        std::unique_ptr<GreeksEstimator> simulated;
        std::unique_ptr<ExactGreeks> exact;
        std::unique_ptr<RatePosition> on_curves;
    };
    using Methods = std::vector<Method>;

    /// Plans items from the first until they take `most_bytes`.
    Methods plan(std::span<const Item> items, std::size_t most_bytes);
    void run(const Methods& methods);
    void retrain(std::span<GreeksEstimator* const> estimators, std::uint64_t seed);
    void collect(std::span<const Item> items, const Methods& methods);
    void report(const Item& item, std::span<const GreekEstimate> estimates);

    const MarketIndex& index_;
    const Settings& settings_;
    const ExecutionContext& context_;
    /// Null until a trade needs it.
    std::shared_ptr<const QuoteGreeks> to_quotes_;
    std::map<SensitivityKey, Net> nets_;
    bool complete_ = true;
    double path_steps_ = 0;
};

}  // namespace ulam
