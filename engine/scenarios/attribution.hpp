#pragma once

#include <array>
#include <span>
#include <string_view>

#include "engine/device/replicates.hpp"
#include "engine/pricing/pricer.hpp"

namespace ulam {

/// A change in value, times quantities and in the book's currency.
struct PnlParts {
    /// The parts' names. The residual is what the others leave of `pnl`.
    static constexpr std::array<std::string_view, 10> names = {
        "delta", "gamma",     "vega",        "vanna", "rho",
        "theta", "dividends", "correlation", "fx",    "residual"};

    /// `pnl` is `to_value` + `cash` − `from_value`.
    double from_value = 0;
    double to_value = 0;
    double cash = 0;
    double pnl = 0;
    std::array<double, names.size()> parts = {};
    /// Standard errors of the simulation.
    double pnl_error = 0;
    double residual_error = 0;
    /// What those errors are of, so that a sum over trades can count their covariance.
    ReplicateMeans pnl_means = {};
    ReplicateMeans residual_means = {};
};

struct Attribution {
    /// The book on the first market, with `Settings::exact`. It has the refusals and the warnings.
    Valuation base;
    /// Each trade's parts. Those of a refused trade are all zeros.
    std::vector<PnlParts> trades;
    PnlParts total;
    /// Days between the two markets.
    double days = 0;
    /// The most paths that any trade took on each market. 0 if none is simulated.
    std::uint64_t paths = 0;
};

/// Explains the change in value of trades that are held from one market to another, on common
/// random numbers. Closes in between come from the fixings of `to`. `days` is for markets without
/// dates. `settings` must have been checked. Throws `InputError` and `MachineError`.
Attribution attribute_pnl(std::span<const Trade> trades, const Market& from, const Market& to,
                          std::optional<double> days, const Settings& settings,
                          const ExecutionContext& context);

}  // namespace ulam
