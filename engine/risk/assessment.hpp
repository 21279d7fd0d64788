#pragma once

#include "engine/job/results.hpp"
#include "engine/risk/backtest.hpp"
#include "engine/risk/covariance.hpp"
#include "engine/risk/history.hpp"
#include "engine/risk/measures.hpp"

/// What is asked of a risk run, and what it gives. Amounts are in the book's currency.
namespace ulam::risk {

enum class Method : std::uint8_t {
    historical,   ///< past moves, fully revalued
    monte_carlo,  ///< drawn moves, fully revalued
    delta_gamma,  ///< the same drawn moves, through the Greeks
    filtered,     ///< past moves, each scaled from its day's volatility to today's
    stressed,     ///< the past moves of the twelve months that give the highest VaR
};

constexpr bool draws_moves(Method method) {
    return method == Method::monte_carlo || method == Method::delta_gamma;
}

constexpr Words<Method, 5> words(Method /*tag*/) {
    return {{{"historical", Method::historical},
             {"monte-carlo", Method::monte_carlo},
             {"delta-gamma", Method::delta_gamma},
             {"filtered", Method::filtered},
             {"stressed", Method::stressed}}};
}

/// How a horizon of h days is reached.
enum class Scaling : std::uint8_t {
    sqrt,     ///< one day's measures times √h
    overlap,  ///< overlapping moves of h days, or drawn ones times √h, are valued
};

constexpr Words<Scaling, 2> words(Scaling /*tag*/) {
    return {{{"sqrt", Scaling::sqrt}, {"overlap", Scaling::overlap}}};
}

/// For each trade of a book, the number of its group, from 0.
using Partition = std::vector<std::size_t>;

struct Request {
    /// Settings for simulated trades. Their seed and precision serve the scenarios too. Without
    /// `paths`, the scenarios in the tail take as many as the VaR needs, and the rest fewer.
    Settings settings = {};
    std::vector<Method> methods = {Method::historical};
    std::vector<double> confidences = {0.99};
    /// The horizons, in days of the history.
    std::vector<std::size_t> horizons = {1};
    Scaling scaling = Scaling::overlap;
    Quantile quantile = Quantile::ceiling;
    Sticky sticky = Sticky::strike;

    /// The moves that end from `from` to `to` are used, or the latest `window` of them. `stressed`
    /// searches them all, whatever the window.
    std::optional<Date> from = {};
    std::optional<Date> to = {};
    std::optional<std::size_t> window = {};
    Gaps gaps = Gaps::common;

    /// Its `decay` is that of the volatilities of `filtered` too.
    CovarianceSettings covariance = {};
    /// Estimates the covariance even if no method needs it.
    bool wants_covariance = false;
    /// Forms the covariance matrix too, which takes memory for the square of the factors.
    bool wants_covariance_matrix = false;
    /// Scenarios to draw. By default 100,000, or fewer for `monte_carlo` where revaluing is costly.
    std::optional<std::size_t> scenarios = {};
    /// Degrees of freedom of Student's t. Without them, drawn moves are normal.
    std::optional<double> degrees = {};
    bool tf32 = false;

    std::size_t worst = 10;
    /// The most days to backtest, or 0.
    std::size_t backtest_days = 0;
    /// The groups whose stand-alone and incremental VaRs are wanted.
    std::vector<Partition> partitions = {};
    /// Keeps each trade's profit in each scenario.
    bool by_trade = false;

    /// The paths for today's values, and for a scenario of a small book, unless `settings` ask for
    /// others.
    static constexpr std::uint64_t usual_paths = 16'384;
    static constexpr std::size_t most_scenarios = 100'000'000;
    /// The most profits of groups or trades that are kept for one distribution: 1 GiB.
    static constexpr std::size_t most_kept_profits = std::size_t{1} << 27;
    /// Without a `window`, the backtest starts once the VaR has so many moves.
    static constexpr std::size_t fewest_backtest_moves = 250;
    /// The most scenarios for each forecast of a backtest, which takes the first of those drawn.
    static constexpr std::size_t most_backtest_scenarios = 10'000;
};

struct GroupVar {
    /// The VaR of the group's trades alone.
    double standalone = 0;
    /// The book's VaR, less that of the book without them.
    double incremental = 0;
};

/// VaR and expected shortfall at one confidence and horizon. Losses are positive.
struct Measure {
    double confidence = 0;
    std::size_t horizon = 1;
    std::size_t scenarios = 0;
    double var = 0;
    double es = 0;
    /// Standard errors from the finite number of scenarios.
    double var_error = 0;
    double es_error = 0;
    /// At most what the paths of simulated trades add, as a standard error of the VaR.
    double pricing_error = 0;
    /// Each trade's contribution, 0 if it is refused. They add up to the measures.
    std::vector<double> var_by_trade = {};
    std::vector<double> es_by_trade = {};
    /// By partition, then group. A partition that is too fine to keep has none.
    std::vector<std::vector<GroupVar>> groups = {};
};

struct BadScenario {
    std::size_t scenario = 0;
    /// The trade that loses most in the scenario, and that trade's profit.
    std::size_t trade = 0;
    double trade_pnl = 0;
};

/// The book's profit in each scenario of one horizon.
struct Distribution {
    std::size_t horizon = 1;
    std::vector<double> pnl = {};
    /// The dates between which each move was seen. Empty for drawn moves.
    std::vector<std::pair<Date, Date>> dates = {};
    std::vector<BadScenario> worst = {};
    /// If asked for: a row for each trade of the book, and a column for each scenario.
    Dense by_trade = {};
};

/// The backtest of one measure, over periods of its horizon that do not overlap.
struct Forecasts {
    double confidence = 0;
    std::size_t horizon = 1;
    /// For each period: its last day, and what today's book would have made over it.
    std::vector<Date> dates = {};
    std::vector<double> pnl = {};
    /// The VaR that the request gives on the history up to the period's start.
    std::vector<double> var = {};
    std::vector<bool> exceeded = {};
    Coverage coverage = {};
};

struct MethodResult {
    Method method = Method::historical;
    /// The measures, by horizon, then confidence.
    std::vector<Measure> measures = {};
    std::vector<Distribution> distributions = {};
    /// The backtests, if any, by horizon, then confidence.
    std::vector<Forecasts> forecasts = {};
};

/// A risk that the book has and no scenario moves, since the history lacks its factors.
struct LeftOut {
    /// `vol`, `relative_vol` for options on rates, `rate`, or `spot` for exchange rates.
    Factor::Kind kind;
    std::vector<std::string> names = {};
    /// The move of all those factors: a volatility point, a basis point, or 1%.
    double shock = 0;
    /// The book's profit from it, and the sum of its trades' profits without their signs.
    double net = 0;
    double gross = 0;
    /// The standard error of `net`, and a bound on that of `gross`.
    double net_error = 0;
    double gross_error = 0;
};

struct Assessment {
    /// Today's values, and the trades that were refused and are in no measure.
    Valuation base;
    std::vector<Factor> factors;
    /// The dates of the moves used, the first move's start included.
    std::vector<Date> dates;
    std::vector<MethodResult> methods;
    std::vector<LeftOut> left_out;
    /// The paths of each simulated trade in the scenarios that decide the VaR, and the fewest in
    /// any. Both are 0 if no scenario was simulated.
    std::uint64_t paths = 0;
    std::uint64_t fewest_paths = 0;

    /// The shrinkage, components and matrix of the covariance, if one was estimated.
    std::optional<double> shrinkage;
    std::vector<Component> components;
    Dense covariance_matrix;
    Arithmetic arithmetic = Arithmetic::fp32;

    /// The first and the last day tested, if there was a backtest.
    std::optional<std::pair<Date, Date>> backtest_dates;

    /// Sentences on what was done with the history and what is left out, and on what looks wrong.
    std::vector<std::string> notes;
    std::vector<std::string> warnings;
};

}  // namespace ulam::risk
