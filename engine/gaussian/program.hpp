#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/gaussian/records.hpp"

namespace ulam::gaussian {

/// How a path's states are drawn. Each node comes after the two that it depends on.
struct Tree {
    int states = 0;
    std::vector<Node> nodes;
    std::vector<float> matrices;
    /// Where each level of `nodes` ends. Nodes of one level do not depend on each other.
    std::vector<unsigned> level_ends;
};

/// One netting set. Its records' positions are within its own arrays.
struct Set {
    std::vector<Item> items;
    std::vector<Term> terms;
    std::vector<Loading> loadings;
    std::vector<Factor> factors;
    std::vector<Gate> gates;
    std::vector<Decision> decisions;
    std::vector<float> cells;

    /// These are run only for `Adjoints::derivatives`.
    std::vector<Sweep> sweeps;
    std::vector<Step> steps;
    std::vector<Use> uses;
    /// By step and driver: (1 − exp(−aτ)) / a, for its mean reversion a and the step's years τ.
    std::vector<float> spans;
    /// How many sums all its sweeps make.
    unsigned sweep_sums = 0;
};

struct Wanted {
    /// The confidence of the exposure's quantiles, or 0 for none.
    double confidence = 0;
    Adjoints adjoints = Adjoints::none;
    /// Each item's parts on every path.
    bool parts = false;

    [[nodiscard]] bool is_allocation() const { return adjoint_copies() == 1; }
    /// Derivatives are kept for each replicate, and an allocation is summed over them.
    [[nodiscard]] unsigned adjoint_copies() const {
        return adjoints == Adjoints::derivatives ? replicates : adjoints == Adjoints::none ? 0 : 1;
    }
};

/// Netting sets on the same paths. A set's results do not depend on the others.
struct Program {
    Tree tree;
    std::vector<Set> sets;
    /// Only if some set has sweeps.
    std::vector<Driver> drivers;
    /// Of each replicate.
    std::uint32_t tiles = 0;
    Wanted wanted;
    /// For `Adjoints::given`, laid out as `Results::parts`. Those of `discount` are not read.
    std::span<const float> seeds;
    /// Forms that belong to no set, and are wanted on every path.
    std::vector<Form> forms;
    std::vector<Loading> loadings;

    /// Where each set starts among all the items, terms, rows of gates and sums of sweeps. A last
    /// entry has the ends.
    struct Start {
        std::size_t item;
        std::size_t term;
        std::size_t gate_row;
        std::size_t sweep_sum;
    };
    [[nodiscard]] std::vector<Start> starts() const;
    [[nodiscard]] std::size_t paths() const { return std::size_t{replicates} * tiles * tile_paths; }
    [[nodiscard]] bool runs_sweeps() const { return wanted.adjoints == Adjoints::derivatives; }
    /// The rank of the quantile among so many paths, from 1.
    [[nodiscard]] unsigned rank_among(std::size_t count) const;
};

/// Items and terms are those of all the sets in turn.
struct Results {
    /// Zeros of the sizes that `program` needs.
    explicit Results(const Program& program);

    /// By replicate, item and `Sum`.
    std::vector<double> sums;
    /// By item: each replicate's quantile, then that of all the paths.
    std::vector<float> quantiles;
    /// Sums over paths, by `Wanted::adjoint_copies` and term.
    std::vector<float> adjoints;
    /// The sweeps' sums over paths: by replicate and set.
    std::vector<float> sweep_sums;
    /// By item, `Part` and path.
    std::vector<float> parts;
    /// By `Program::forms` and path.
    std::vector<float> forms;
};

}  // namespace ulam::gaussian
