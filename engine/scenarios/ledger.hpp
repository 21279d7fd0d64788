#pragma once

#include <set>

#include "engine/pricing/estimator.hpp"
#include "engine/scenarios/revalue.hpp"

namespace ulam {

/// Takes each trade's gains in all the scenarios.
class PnlSink {
public:
    /// Each replicate's gain, less the mean gain. They are noise, so floats do.
    using Deviations = std::array<float, replicates>;

    PnlSink() = default;
    PnlSink(const PnlSink&) = delete;
    PnlSink& operator=(const PnlSink&) = delete;
    virtual ~PnlSink() = default;

    /// Takes the gains of one unit of a trade, and may change them. Exact ones have no
    /// `deviations`.
    virtual void enter(std::size_t trade, std::span<double> gains,
                       std::span<const Deviations> deviations) = 0;
    /// The first refusal of a trade stands, and whatever is entered for it later is ignored.
    virtual void refuse(std::size_t trade, std::size_t scenario, const FieldError& error) = 0;
};

/// Adds up the book's P&L. A trade enters whole or not at all, so that a refusal leaves no trace.
class Ledger final : public PnlSink {
public:
    /// The arguments must outlive it. `paths` are each replicate's, for a trade that is simulated.
    Ledger(std::span<const Trade> trades, std::size_t scenarios,
           std::span<const std::uint32_t> paths, Revaluation& result, const OnTradePnl& on_trade);

    void enter(std::size_t trade, std::span<double> gains,
               std::span<const Deviations> deviations) override;
    void refuse(std::size_t trade, std::size_t scenario, const FieldError& error) override;

    /// Says that a trade with a grid is simulated to save time, which then needs no warning.
    void expect_paths(std::size_t trade) { by_choice_.insert(trade); }

    /// Sets each scenario's `pnl_error`, once all trades are entered.
    void finish();

private:
    [[nodiscard]] bool is_refused(std::size_t trade) const {
        return std::holds_alternative<FieldError>(result_.base.trades[trade]);
    }
    [[nodiscard]] double units(std::size_t trade) const;

    std::span<const Trade> trades_;
    std::span<const std::uint32_t> paths_;
    Revaluation& result_;
    const OnTradePnl& on_trade_;
    std::vector<Deviations> deviations_;
    std::set<std::size_t> by_choice_;
};

}  // namespace ulam
