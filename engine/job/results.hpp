#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/job/sensitivity.hpp"
#include "models/base/errors.hpp"
#include "models/base/provenance.hpp"
#include "models/joint/measure_change.hpp"

namespace ulam {

/// With the price, it brackets the true value of a trade that can be exercised early.
struct DualBound {
    /// Where the holder decides it is an upper bound, and where the issuer does a lower one.
    bool is_upper = true;
    double value = 0;
    double std_error = 0;
};

/// How a trade's paths are drawn and valued.
struct PathScheme {
    /// The measure for markets other than today's. A drift or a focus would starve one in which the
    /// payments lie elsewhere.
    [[nodiscard]] MeasureChange for_moved_markets() const {
        return measure.kind == MeasureChange::Kind::share_mixture ? measure : MeasureChange();
    }

    MeasureChange measure = {};
    /// Whether one normal is integrated out.
    bool is_conditioned = false;

    bool operator==(const PathScheme&) const = default;
};

/// The price of one unit of a trade.
struct Price {
    double value = 0;
    double std_error = 0;
    /// What time steps may add to the error, which `std_error` does not see. 0 if they are exact.
    double step_bias = 0;
    /// What an exercise rule and its dates may add to the error, by falling short of the best.
    double exercise_bias = 0;
    std::uint64_t paths = 0;
    int steps = 0;
    std::vector<std::string> warnings = {};
    std::optional<DualBound> bound = {};
    /// The trade's currency, which all these amounts are in, and its price in the book's currency.
    std::string currency = {};
    double fx = 1;
    std::optional<TradeGreeks> greeks = {};
    /// The first that applies of "share_mixture", "importance_sampling", "conditioning" and
    /// "control_variate", or nothing.
    std::string_view variance_reduction = {};
    /// The method of an exact price: see `ExactValue`, whose bound is then the `step_bias`.
    std::string_view exact_method = {};
    PathScheme scheme = {};

    [[nodiscard]] std::string_view method() const {
        if (!exact_method.empty()) return exact_method;
        return steps > 0 ? "monte_carlo" : "deterministic";
    }
};

/// A price, or why the trade was refused.
using Outcome = std::variant<Price, FieldError>;

struct Valuation {
    /// An outcome for each trade, in the book's order.
    std::vector<Outcome> trades;
    /// The sum of the priced trades' values times their quantities, in the book's currency.
    double total = 0;
    /// The standard error of `total`, with the covariance of trades that share random numbers.
    double total_error = 0;
    /// Path-steps simulated, pilots included. A shared path counts once.
    double path_steps = 0;
    std::vector<NetSensitivity> greeks = {};
    /// Whether every priced trade has all the Greeks that it should have.
    bool greeks_complete = true;
};

/// Where a book was priced, and how long that took.
struct RunInfo {
    /// "cpu" or "gpu".
    std::string device;
    std::string hardware;
    /// Why that device, if the choice was left to Ulam.
    std::string reason;
    /// Elapsed time, with the device's start-up and any compilation.
    double seconds = 0;
    /// The number of ranks, under MPI.
    std::optional<unsigned> ranks = {};
    /// The command and input files, which whoever read the inputs fills in.
    Provenance provenance = {};
};

}  // namespace ulam
