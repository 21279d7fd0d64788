#pragma once

#include <map>

#include "engine/exposure/rates/dynamics.hpp"
#include "engine/gaussian/program.hpp"

namespace ulam::exposure {

/// Some Gaussians, as `slopes` times as many others plus the lower triangular `noise` times
/// normals.
struct Regression {
    Dynamics::Square noise;
    Dynamics::Square slopes;
};

/// `joint` is the covariance of so many that are given, and then of those that depend on them.
Regression regression_of(const std::vector<double>& joint, std::size_t size);

/// Lévy's construction of the states, by halving the days until a power of two. A day's states
/// depend on its number and not on which other days are wanted, so netting sets that share paths
/// cannot change each other's results. The first halvings take Sobol points.
class StateTree {
public:
    /// What a set's loadings have for a row until `place` is called. A `day` that is not whole is
    /// that of a margin call, and all of a set's have the same fraction.
    static int provisional_row(double day, int state, int states) {
        const auto whole = static_cast<int>(day);
        return (2 * whole + (day > whole ? 1 : 0)) * states + state;
    }

    /// The inverse, for one state. A node's `counter` is such a day.
    static double day_of(unsigned provisional_day, double fraction) {
        const unsigned whole = provisional_day / 2;
        return whole + (provisional_day % 2 == 0 ? 0 : fraction);
    }

    /// `root` is a power of two, and no day is after it.
    StateTree(const Dynamics& dynamics, rates::Day root);

    /// Notes the days that a set needs. `fraction` is that of its margin calls.
    void want(std::span<const int> provisional_days, double fraction);
    /// The distinct days of a set's loadings, as `want` takes them. Safe on any thread.
    [[nodiscard]] std::vector<int> days_of(const gaussian::Set& set) const;
    /// To be called once, after every `want`.
    gaussian::Tree grow(bool with_sobol);
    /// The first row in the grown tree of a day that was wanted.
    [[nodiscard]] int row_of(int provisional_day, double fraction) const;
    /// Gives a set's loadings their rows in the grown tree. Safe on any thread.
    void place(gaussian::Set& set, double fraction) const;

private:
    /// Appends a node between two days, and returns its first row. A `right` of 0 is none.
    int add_node(double day, rates::Day left, rates::Day right, int dimension,
                 gaussian::Tree& tree);

    const Dynamics& dynamics_;
    rates::Day root_;
    /// The first row of each day: −1 if it is not wanted, and 0 if it is but has none yet.
    std::vector<int> rows_;
    /// The same for margin calls, by their fraction.
    std::map<double, std::vector<int>> call_rows_;
    /// Where the matrices of a kind of step are, by its days before and after the node.
    std::map<std::tuple<int, double, double>, unsigned> known_matrices_;
};

}  // namespace ulam::exposure
