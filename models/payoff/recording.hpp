#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/joint/assets.hpp"
#include "models/payoff/decisions.hpp"
#include "models/payoff/statistic.hpp"

namespace ulam {

enum class Side : std::uint8_t { holder, issuer };

/// When one of a program's events runs, and what it is for.
struct EventTimes {
    enum class Kind : std::uint8_t {
        listed,      ///< at `times`
        continuous,  ///< after every step
        periodic,    ///< every few hundred steps, whatever their times
    };
    enum class Role : std::uint8_t { observes, pays, decides, drops_dividends, internal };

    Kind kind = Kind::listed;
    std::vector<double> times = {};
    Role role = Role::observes;
    /// The statistics that the event notes, besides those of `Statistic`.
    std::vector<std::string> notes = {};
    /// Its times came from `Payoff::any_time`, so they are no dates of the contract.
    bool any_time = false;
};

/// What a recording depends on, besides the trade and its market.
struct RecordingOptions {
    Pass pass = Pass::pricing;
    /// Exercise dates a year, for a right that holds at any time. Without it, the market decides.
    std::optional<double> exercises_per_year = {};
    std::optional<Statistic> statistic = {};
    /// The cache of local volatility tables. If null, tables are made afresh.
    ir::TableCache* tables = nullptr;
    /// Gives the inputs the labels by which a moved market is bound to them.
    bool labelled = false;
    Passing passing = Passing::none;
    /// Asks for `Recording::controls` and `Recording::probes`.
    bool controlled = false;
    MeasureChange measure = {};
};

/// How fast what a payoff's jump is worth may change beside its level.
enum class Steepness : std::uint8_t {
    gentle,   ///< over the spot's move between dates, as in the built-in products
    unknown,  ///< perhaps faster, as where each date turns the sign of a state
    steep,    ///< over any distance, as an exponential may
};

/// A trade as the engine takes it.
struct Recording {
    ir::Program program;
    ir::Inputs inputs;
    /// When each of the program's events runs.
    std::vector<EventTimes> events;
    std::vector<std::uint32_t> streams;
    Stepping stepping;
    /// The first streams are the spots': these are their positions among the trade's underlyings.
    std::vector<std::size_t> spot_order = {};
    /// One for each random short rate, in the order of `TradeRates::short_rates`.
    std::vector<RateDriver> rate_drivers = {};
    /// If it has `Excursions` and a continuous event: the least distance in logarithms from the
    /// forward to a level that is watched, or infinity.
    std::optional<double> nearest_level = {};
    /// The size of a typical large payment, in the trade's currency.
    double size = 0;
    /// What all its payments are written on: `size`, or more if they recur.
    double notional = 0;
    /// Who decides, for each event that `decides`.
    std::vector<Side> sides = {};
    /// The number of regressors of each decision.
    int regressors = 0;
    /// What an American loses, as a share of its price, because its dates are limited in number.
    double lost_between_dates = 0;
    std::vector<std::string> warnings = {};
    /// The terms that say how much of each control variate the result has, at first none.
    std::vector<std::size_t> controls = {};
    /// Whether one of those has a mean that the product worked out from its terms.
    bool has_own_control = false;
    MeasureChange measure = {};
    /// The terms that make the result what a pilot asks for. In a mixture: the path's value without
    /// its weight, and `Measure::gauge`. Under a focus: the value within each bin, and 0 outside.
    std::vector<std::size_t> probes = {};
    /// See `Assets::linear_shocks`.
    std::vector<LinearShock> linear_shocks = {};
    /// Whether one normal is integrated out.
    bool is_conditioned = false;
    /// See `Payoff::on_failure`.
    std::string failure = {};
    Steepness steepness = Steepness::gentle;
    /// For sensitivities, if it differs by path. In an event: the least of the assets' variances
    /// over the step just taken, as a yearly rate. It comes before all the payoff's code.
    ir::Id variance_rate = ir::none;
};

}  // namespace ulam
