#pragma once

#include <span>

#include "engine/calibration/chain.hpp"

namespace ulam::calibration {

/// Gatheral's raw SVI: w(k) = floor + tilt·(k − centre) + bend·√((k − centre)² + width²).
struct Svi {
    double floor = 0;
    double tilt = 0;
    double bend = 0;
    double centre = 0;
    double width = 0;

    [[nodiscard]] Smiles::Point at(double k) const;
};

/// One for each slice, as far within the spreads as it can be. From `lowest` to `highest` in
/// log-moneyness, each has a positive density and lies above the one before.
std::vector<Svi> fit_svi(std::span<const Slice> slices, double lowest, double highest);

}  // namespace ulam::calibration
