#pragma once

#include <map>

#include "engine/greeks/study.hpp"
#include "engine/pricer.hpp"

namespace ulam {

/// Works out the sensitivities of priced trades, batch by batch, and nets them over the book.
class BookGreeks {
public:
    struct Item {
        const Trade& trade;
        const Plan& plan;
        Price& price;
        /// If set, it gets what is netted.
        std::vector<Study::Estimate>* netted = nullptr;
    };

    BookGreeks(const MarketIndex& index, const Settings& settings, const Workshop& workshop)
        : index_(index), settings_(settings), workshop_(workshop) {}

    /// Sets each price's `greeks`. Those that cannot be had are left out, with a warning.
    void add(std::span<const Item> items);
    /// Tells the device of the adjoint kernels that these will need. Their plans need no rules yet.
    void announce(std::span<const std::pair<const Trade*, const Plan*>> trades);
    /// Nets what another has worked out.
    void net(const Study::Estimate& estimate, double quantity, double fx) {
        nets_[estimate.key].add(estimate, quantity, fx);
    }
    void finish(Valuation& valuation) const;

private:
    struct Net {
        ReplicateMeans plain = {};
        ReplicateMeans desk = {};
        /// What the floors on trades' errors add to the spread of the replicates.
        double floored_plain = 0;
        double floored_desk = 0;

        void add(const Study::Estimate& estimate, double units, double fx);
        [[nodiscard]] NetSensitivity result(const SensitivityKey& key) const;
    };

    /// Plans items from the first until they take too much memory. One that fails, or was valued
    /// exactly, has no study.
    std::vector<std::unique_ptr<Study>> plan(std::span<const Item> items);
    void run(std::span<const Item> items, std::span<const std::unique_ptr<Study>> studies);
    void report(const Item& item, std::span<const Study::Estimate> estimates);

    const MarketIndex& index_;
    const Settings& settings_;
    const Workshop& workshop_;
    std::map<SensitivityKey, Net> nets_;
    bool complete_ = true;
    double path_steps_ = 0;
};

}  // namespace ulam
