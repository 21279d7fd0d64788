#pragma once

#include <array>
#include <span>

#include "engine/device/replicates.hpp"
#include "engine/exposure/netting.hpp"
#include "engine/exposure/results.hpp"

namespace ulam::exposure {

/// A mean over paths. Its replicates count any regressions' residuals too, so that their spread
/// sees the noise in the fitted values, which all replicates share.
struct PathMean {
    double value = 0;
    ReplicateMeans means{};

    void add(double factor, const PathMean& other) {
        value += factor * other.value;
        for (unsigned r = 0; r < replicates; ++r) means[r] += factor * other.means[r];
    }
    [[nodiscard]] Figure figure() const { return {value, standard_error_of(means)}; }
};

/// A netting set's exposures on one date of its profile. Those in pairs are just before and just
/// after the date's payments, so that integrals do not smear them.
struct DateMeans {
    double time = 0;
    std::array<PathMean, 2> discounted_positive;
    std::array<PathMean, 2> discounted_negative;
    std::array<PathMean, 2> positive;
    PathMean negative;
    PathMean uncollateralised;
    Figure pfe;
    /// Discounted, and without collateral. Sets of rate products alone leave it out.
    Figure value = {};
};

PathMean cva_of(std::span<const DateMeans> dates, const Credit& credit);

/// Fills in the profile and the figures made from it, which with `Request::greeks` include CVA's
/// sensitivities to the credit curve.
void summarise(std::span<const DateMeans> dates, const NettingSet& set, const Request& request,
               SetExposure& result);

}  // namespace ulam::exposure
