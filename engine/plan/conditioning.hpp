#pragma once

#include <optional>

#include "engine/plan/grid.hpp"

namespace ulam {

/// A recording with one normal, Z, integrated out.
///
/// Each log spot is a + b·Z, where Z ends the Brownian motion that the assets have in common and
/// that no stochastic variance depends on. So the models run once, and the payoff alone at 16
/// stratified values of Z. A running extreme that is compared with a level needs no copies: it
/// becomes the value of Z at which it crosses.
struct Conditioned {
    Recording recording;
    /// The share of each spot's variance at the end that is Z's.
    double explained = 0;

    /// The most weight that one value of Z has.
    static constexpr double largest_weight = 0.09;
};

/// Nothing if a model has no `LinearDirection`, or the trade has a right or a change of measure.
/// The result's inputs start with those of `recording`.
std::optional<Conditioned> integrate_out_a_normal(const Recording& recording, const Grid& grid);

}  // namespace ulam
