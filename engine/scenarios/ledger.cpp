#include "engine/scenarios/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ulam {

Ledger::Ledger(std::span<const Trade> trades, std::size_t scenarios,
               std::span<const std::uint32_t> paths, Revaluation& result,
               const OnTradePnl& on_trade)
    : trades_(trades), paths_(paths), result_(result), on_trade_(on_trade) {
    result.pnl.assign(scenarios, 0);
    result.pnl_error.assign(scenarios, 0);
    result.trade_errors.assign(trades.size(), 0);
}

double Ledger::units(std::size_t trade) const {
    return trades_[trade].quantity * std::get<Price>(result_.base.trades[trade]).fx;
}

void Ledger::enter(std::size_t trade, std::span<double> gains,
                   std::span<const Deviations> deviations) {
    if (is_refused(trade)) return;
    const double scale = units(trade);
    for (std::size_t i = 0; i < gains.size(); ++i) {
        gains[i] = scale * gains[i] + 0.0;
        if (std::abs(gains[i]) < 1e30) continue;
        return refuse(
            trade, i,
            FieldError("price", "overflows, has no forward left, or its method does not converge"));
    }
    for (std::size_t i = 0; i < gains.size(); ++i) result_.pnl[i] += gains[i];
    if (on_trade_) on_trade_(trade, gains);
    auto& price = std::get<Price>(result_.base.trades[trade]);
    if (!deviations.empty() && price.method() != "deterministic")
        result_.paths = std::max(result_.paths, std::uint64_t{replicates} * paths_[trade]);
    if (!deviations.empty() && !price.exact_method.empty() && !by_choice_.contains(trade))
        price.warnings.emplace_back(
            "its scenarios are simulated, since its grid is too rough in some");
    if (deviations_.empty()) deviations_.resize(deviations.size());
    for (std::size_t i = 0; i < deviations.size(); ++i) {
        double squares = 0;
        for (unsigned r = 0; r < replicates; ++r) {
            deviations_[i][r] += static_cast<float>(scale) * deviations[i][r];
            squares += deviations[i][r] * deviations[i][r];
        }
        double& largest = result_.trade_errors[trade];
        largest = std::max(largest,
                           std::abs(scale) * std::sqrt(squares / (replicates * (replicates - 1))));
    }
}

void Ledger::refuse(std::size_t trade, std::size_t scenario, const FieldError& error) {
    if (is_refused(trade)) return;
    Outcome& outcome = result_.base.trades[trade];
    result_.base.total -= units(trade) * std::get<Price>(outcome).value;
    outcome =
        FieldError(error.field(), fmt::format("in scenario {}, {}", scenario + 1, error.cause()));
}

void Ledger::finish() {
    for (std::size_t i = 0; i < deviations_.size(); ++i) {
        ReplicateMeans means;
        std::copy(deviations_[i].begin(), deviations_[i].end(), means.begin());
        result_.pnl_error[i] = standard_error_of(means);
    }
}

}  // namespace ulam
