#pragma once

#include "engine/estimator.hpp"
#include "engine/scenarios/revalue.hpp"

namespace ulam {

/// Adds up the book's P&L. A trade enters whole or not at all, so that a refusal leaves no trace.
class Ledger {
public:
    /// The arguments must outlive it.
    Ledger(std::span<const Trade> trades, std::size_t scenarios, Revaluation& result,
           const OnTradePnl& on_trade);

    /// One scenario of the trade that is next to be entered: one unit's gain in each replicate.
    void note(std::size_t scenario, const ReplicateMeans& gains);
    void enter_noted(std::size_t trade);
    /// It scales `gains`, which are one unit's. Returns whether they were all numbers.
    bool enter(std::size_t trade, std::span<double> gains);
    void refuse(std::size_t trade, std::size_t scenario, const FieldError& error);
    [[nodiscard]] bool is_refused(std::size_t trade) const {
        return std::holds_alternative<FieldError>(result_.base.trades[trade]);
    }

    /// Sets the errors.
    void finish();

private:
    /// Of each replicate from the mean. They are noise, so floats do.
    using Deviations = std::array<float, replicates>;

    [[nodiscard]] double units(std::size_t trade) const;

    std::span<const Trade> trades_;
    Revaluation& result_;
    const OnTradePnl& on_trade_;
    std::vector<double> noted_;
    std::vector<Deviations> noted_deviations_;
    std::vector<Deviations> deviations_;
};

}  // namespace ulam
