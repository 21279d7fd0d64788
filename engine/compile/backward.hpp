#pragma once

#include <map>
#include <set>
#include <vector>

#include "engine/compile/graph.hpp"

namespace ulam {

/// Which of a graph's formulas have a derivative in the market or in time.
class Activity {
public:
    /// If `quotes` is given, only the quotes that it marks move.
    Activity(const Graph& graph, bool correlations, std::vector<bool> quotes = {})
        : graph_(graph), correlations_(correlations), quotes_(std::move(quotes)) {}

    bool operator()(ir::Id id);
    /// Marks a state's leaf, or some normals, as having a derivative. Returns whether it was not
    /// marked before.
    bool activate(ir::Id id);

private:
    const Graph& graph_;
    bool correlations_;
    std::vector<bool> quotes_;
    std::set<ir::Id> marked_;
    std::vector<bool> known_;
};

/// Reverse-mode differentiation of one block. It adds the adjoints' formulas to the graph, and
/// stops at states and at whatever the prepare program works out.
class Backward {
public:
    /// `start_of` gives the formula that a stopping point's adjoint is added to, or `ir::none`.
    Backward(Graph& graph, Activity& active, std::function<ir::Id(ir::Id)> start_of)
        : graph_(graph), active_(active), start_of_(std::move(start_of)) {}

    /// Adds to the adjoint of `id`.
    void add(ir::Id id, ir::Id adjoint);
    /// Sweeps backwards. Table adjoints are multiplied by `table_unit` before they are rounded.
    void run(ir::Id table_unit);

    /// If set, the normals whose adjoint is wanted, and after `run` that adjoint, if they have one.
    ir::Id normals = ir::none;
    ir::Id adjoint_of_normals = ir::none;
    /// The adjoints of the stopping points that were reached.
    std::map<ir::Id, ir::Id> adjoints;
    /// The `table_add`s, which run for their effect alone.
    std::vector<ir::Id> effects;

private:
    ir::Id make(ir::Op op, ir::Id a, ir::Id b = ir::none, ir::Id c = ir::none);
    ir::Id number(double value) { return graph_.add({.constant = value}); }
    ir::Id negated(ir::Id a) { return make(ir::Op::multiply, number(-1), a); }
    ir::Id where(ir::Id condition, ir::Id a) {
        return make(ir::Op::select, condition, a, number(0));
    }
    ir::Id widened(ir::Id a, int width);
    void find_arms();
    [[nodiscard]] ir::Id arm_of(ir::Id id) const;
    void leave_arm();
    ir::Id& sum_of(ir::Id id);
    [[nodiscard]] bool is_stop(ir::Id id) const;
    [[nodiscard]] ir::Id knee_of(const ir::Instruction& instruction) const;
    bool may_be_infinite(ir::Id id);
    void add_product(ir::Id id, ir::Id adjoint, ir::Id partial);
    void pass_lanewise(ir::Id id, ir::Id adjoint);
    void pass_across_lanes(ir::Id id, ir::Id adjoint);

    Graph& graph_;
    Activity& active_;
    std::function<ir::Id(ir::Id)> start_of_;
    std::map<ir::Id, ir::Id> pending_;
    /// For what only the first arms of one condition's branches use, that condition. Its adjoint
    /// means nothing on other paths, so they may skip it as they skip the arm.
    std::vector<ir::Id> arms_;
    /// The current arm, and what it has added so far to the adjoints of formulas outside it.
    ir::Id arm_ = ir::none;
    std::map<ir::Id, ir::Id> leaving_;
    std::vector<bool> may_be_infinite_;
    ir::Id table_unit_ = ir::none;
};

}  // namespace ulam
