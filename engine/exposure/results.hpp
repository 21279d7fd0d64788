#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/device/replicates.hpp"
#include "engine/job/settings.hpp"
#include "models/base/errors.hpp"

/// An amount and its standard error. All amounts are in the reporting currency.
namespace ulam::exposure {

struct Figure {
    double value = 0;
    double std_error = 0;
};

/// A netting set just before the payments of one date, net of collateral.
struct Point {
    double time = 0;
    /// The mean of what the counterparty owes us, and of what we owe, which is positive too.
    Figure ee = {};
    Figure ene = {};
    Figure discounted_ee = {};
    Figure discounted_ene = {};
    Figure pfe = {};
    Figure uncollateralised_ee = {};
};

/// A derivative of a set's CVA, with the name and the raw unit of a price's `Sensitivity`. A
/// `delta` is per 1.0 of relative move.
struct CvaSensitivity {
    std::string_view name;
    /// An underlying, a curve, a currency, a pair or a counterparty. A correlation has two.
    std::string of = {};
    std::string other = {};
    /// The time of a pillar, or else 0.
    double time = 0;
    /// Its estimate on each replicate, so that sums over sets have errors too.
    ReplicateMeans means = {};

    [[nodiscard]] Figure figure() const { return {mean_of(means), standard_error_of(means)}; }
};

struct SetExposure {
    /// The exposure at each date. Empty if all the set's trades were refused.
    std::vector<Point> profile;
    Figure value;
    /// The mean of `ee` over the profile's time.
    Figure epe;
    /// The mean over the first year of the highest `ee` so far.
    Figure effective_epe;
    /// The position in `profile` of the highest `pfe`.
    std::size_t peak = 0;
    /// CVA and DVA are each positive, and ignore that the other party may default first.
    std::optional<Figure> cva;
    std::optional<Figure> dva;
    std::optional<Figure> cva_less_dva;
    /// The cost of funding what is owed to us, and the benefit of what we owe.
    std::optional<Figure> fca;
    std::optional<Figure> fba;
    /// Only with `Request::greeks`, and a credit curve. A warning says why any are missing.
    std::vector<CvaSensitivity> sensitivities;
    bool has_all_sensitivities = false;

    bool has_random_rates = false;
    int steps = 0;
    Rng rng = Rng::philox;
    std::vector<std::string> warnings;
};

struct TradeValue {
    /// The trade's value today, times its quantity, on the paths of its netting set.
    Figure value;
    /// How its future values were found: "formula", "grid" or "regression".
    std::string_view method;
    std::vector<std::string> warnings = {};
    /// Its share of its set's CVA, if that has one.
    std::optional<double> cva = {};
};

using TradeOutcome = std::variant<TradeValue, FieldError>;

struct Exposure {
    /// The sets in the order of the request, and the trades in that of the book.
    std::vector<SetExposure> sets;
    std::vector<TradeOutcome> trades;
    std::uint64_t paths = 0;
};

}  // namespace ulam::exposure
