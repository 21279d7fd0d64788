#pragma once

// Netting sets on a Gaussian market, as both devices read them. GPU kernels include this file, so
// it includes no library.

#include "engine/runtime/layout.hpp"

namespace ulam::gaussian {

/// Paths are worked on in tiles. A tile has a row of this many floats for each state of each node,
/// and then one for each gate.
constexpr int tile_paths = 128;

/// The states at one time, given those at two others: left + L·normals + P·left + C·(right − left).
/// Over a day, C turns a rate's integral into the rate with a gain of hundreds. In this form, the
/// rounding of the matrices does not reach that integral's level.
struct Node {
    /// The first rows of the two, or −1 for none.
    int left;
    int right;
    /// Where L, P and C start among the matrices. Each is square, and L is lower triangular.
    unsigned matrices;
    /// The Sobol dimension of its first state. With −1, `counter` picks its normals from Philox.
    int dimension;
    unsigned counter;
};

struct Loading {
    int row;
    float size;
};

/// A constant, plus some rows times their loadings.
struct Form {
    float constant;
    unsigned first_loading;
    unsigned loadings;
};

/// A function of a form: 1 without `nodes`, the normal distribution if they are −1, its density if
/// they are −2, and otherwise the cubics through so many cells, of which the form is the position.
struct Lookup {
    Form argument;
    unsigned first_cell;
    int nodes;
};

/// A lookup that counts only on paths whose gate is above `after` and at most `until`.
struct Factor {
    Lookup lookup;
    /// −1 for none.
    int gate;
    float after;
    float until;
};

/// weight · 2^exponent · factor. Its `factor` is −1 for none.
struct Term {
    float weight;
    Form exponent;
    int factor;
};

/// A right is exercised on `day` where it has not yet been and `gain` is positive.
struct Decision {
    Lookup gain;
    float day;
};

/// A row with the day on which each path exercises a right, or `never`.
struct Gate {
    unsigned first_decision;
    unsigned decisions;
};
constexpr float never = 1e9F;

/// The sums of terms that make a netting set on one date. All are discounted along the path.
enum Part : unsigned char {
    kept,      ///< the value after the date's payments
    due,       ///< those payments
    called,    ///< the value that the collateral answers to, before them
    discount,  ///< the discount factor itself
    part_count
};

/// A netting set on one date.
struct Item {
    /// Where each part's terms start, and where the last ends.
    unsigned terms[part_count + 1];
    /// What each side may owe before it posts, and what is held for us throughout.
    float their_threshold;
    float own_threshold;
    float cushion;
    /// 1 if the collateral follows the date's payments at once, and otherwise 0.
    float follows_payments;
    /// The weights in CVA of the discounted exposure before and after the payments.
    float losses[2];
};

/// What each replicate sums for an item. Those in pairs are before and after the payments.
enum Sum : unsigned char {
    discounted_positive = 0,
    discounted_negative = 2,
    positive = 4,
    negative = 6,
    uncollateralised,
    sum_count
};

/// What is wanted of each term besides.
enum class Adjoints : unsigned char {
    none,
    /// The derivative of CVA in its weight.
    derivatives,
    /// The same where a threshold is a fixed share of each path's value, so that the terms' weights
    /// times these add up to CVA. It is type B of Pykhtin and Rosen, "Pricing counterparty risk at
    /// the trade level and CVA allocations" (2010).
    allocation,
    /// An allocation whose derivatives in the parts are `Program::seeds`. Nothing else is measured.
    given,
};

/// A source of noise Y. It moves a `state` by dx = dY − `mean_reversion`·x·dt.
struct Driver {
    int state;
    /// The state ∫x dt, or −1. Drivers that have one come first.
    int integral;
    float mean_reversion;
};

/// A term that has loadings on a step's node.
struct Use {
    unsigned term;
    /// Its item times `part_count`, plus its part.
    unsigned part;
};

/// From a node back to an earlier one.
struct Step {
    /// The first rows of the two. That of today is −1.
    int later;
    int earlier;
    unsigned first_use;
    unsigned uses;
    /// If it completes a period, where that period's sums start among its set's. Otherwise −1.
    int sums;
};

/// Takes the adjoints of some items' states back in time. They give Kᵢ(s), the derivative of CVA in
/// driver i's noise at time s. For each period, it sums ∫Kᵢ dYⱼ for every driver j ≤ i. If it ends
/// after today, it also sums the adjoint there of each state i times each state j ≤ i.
struct Sweep {
    unsigned first_step;
    unsigned steps;
    /// Where those last sums start.
    unsigned end_sums;
};

/// The arrays of a set's sweeps.
struct SweepView {
    const Step* steps;
    const Use* uses;
    const float* spans;
    const Driver* drivers;
    int driver_count;
    int states;
};

/// The arrays of one netting set.
struct SetView {
    const Item* items;
    const Term* terms;
    const Loading* loadings;
    const Factor* factors;
    const Decision* decisions;
    const float* cells;
    /// The row of its first gate.
    int gate_row;
};

}  // namespace ulam::gaussian
