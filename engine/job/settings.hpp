#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "models/market/sticky.hpp"

namespace ulam {

enum class Rng : std::uint8_t { sobol, philox };

constexpr Words<Rng, 2> words(Rng /*tag*/) {
    return {{{"sobol", Rng::sobol}, {"philox", Rng::philox}}};
}

enum class Precision : std::uint8_t {
    mixed,  ///< paths in float; sums and everything on the host in double
    full,   ///< double throughout
};

constexpr Words<Precision, 2> words(Precision /*tag*/) {
    return {{{"mixed", Precision::mixed}, {"double", Precision::full}}};
}

enum class Greeks : std::uint8_t {
    none,
    usual,  ///< delta, gamma and vega by underlying, rho and theta
    first,  ///< every first-order sensitivity
    all,    ///< those, and gamma, cross-gamma, vanna and volga
    cross,  ///< all but vanna and volga
};

constexpr Words<Greeks, 4> words(Greeks /*tag*/) {
    return {{{"usual", Greeks::usual},
             {"first", Greeks::first},
             {"cross", Greeks::cross},
             {"all", Greeks::all}}};
}

enum class GreeksMethod : std::uint8_t { adjoint, bump };

constexpr Words<GreeksMethod, 2> words(GreeksMethod /*tag*/) {
    return {{{"adjoint", GreeksMethod::adjoint}, {"bump", GreeksMethod::bump}}};
}

/// The standard error to reach, for one unit of a trade.
struct Tolerance {
    double value = usual;
    /// If so, `value` is a share of the price, or of `spot_share` of the spot if that is larger.
    bool relative = true;
    /// Set in the default of `Settings` alone.
    bool is_unasked = false;

    /// Whether the share is of a scale that suits the trade, in place of its price.
    [[nodiscard]] bool is_default() const { return is_unasked && relative && value == usual; }

    static constexpr double usual = 1e-3;
    static constexpr double spot_share = 0.01;
};

struct Settings {
    /// Paths for every trade, rounded up to whole replicates. Without it, `tolerance` decides.
    std::optional<std::uint64_t> paths = {};
    Tolerance tolerance = {.is_unasked = true};
    /// The paths at which the search for `tolerance` gives up, with a warning.
    std::uint64_t max_paths = std::uint64_t{1} << 30;
    /// Time steps a year, for models without an exact step. Without it, each model chooses.
    std::optional<double> steps_per_year = {};
    std::uint64_t seed = 1;
    Rng rng = Rng::sobol;
    Precision precision = Precision::mixed;
    /// Adds the dual bound to each trade that can be exercised early.
    bool upper_bound = false;
    Greeks greeks = Greeks::none;
    GreeksMethod greeks_method = GreeksMethod::adjoint;
    /// Control variates, conditioning and importance sampling, where they help. Philox is always
    /// plain.
    bool reduce_variance = true;
    /// Plain trades are valued by formula or on a grid, whatever other settings say of paths.
    bool exact = false;
    /// The standard error to reach for each Greek, as a share of its `GreekScale`. With it, `paths`
    /// is only a limit for Greeks. Without it, they aim at the usual one, within a limit on work.
    std::optional<double> greeks_tolerance = {};
    /// What the Greeks' moves of the spot hold fixed on a surface.
    Sticky sticky = Sticky::strike;
    /// Every trade is simulated, unless `exact` is set.
    bool simulate = false;

    /// Whether each trade takes its best method. A setting that only paths have asks for paths.
    [[nodiscard]] bool prefers_exact() const {
        return exact ||
               !(simulate || paths || steps_per_year || upper_bound || !reduces_variance());
    }
    [[nodiscard]] bool reduces_variance() const { return reduce_variance && rng == Rng::sobol; }
    [[nodiscard]] bool fixes_greeks_paths() const { return paths && !greeks_tolerance; }
    /// The bias of bumps and bandwidths as a share of the usual: they shrink with the tolerance.
    [[nodiscard]] double greeks_bias_factor() const {
        return std::min(greeks_tolerance.value_or(1) / usual_greeks_tolerance, 1.0);
    }

    static constexpr double usual_greeks_tolerance = 0.01;
    static constexpr std::uint64_t most_paths = std::uint64_t{1} << 36;
};

/// Throws `InputError`.
void check(const Settings& settings);

}  // namespace ulam
