#pragma once

#include "models/rates/cash_flows.hpp"
#include "models/rates/short_rate.hpp"

namespace ulam::rates {

/// Values on evenly spaced states, which lie evenly about zero.
struct StateGrid {
    [[nodiscard]] double state(std::size_t node) const {
        return spacing * (static_cast<double>(node) - static_cast<double>(values.size() - 1) / 2);
    }

    double spacing = 0;
    std::vector<double> values = {};
};

/// A right, in units of the bond that matures with its last payment, times that bond's price today.
/// Each payment is then weight·exp(−h·z − ½·h²·ζ), where the weight is its value today, and the
/// state z = exp(at)·(x + B(T − t)·y) is a Brownian motion of variance ζ = exp(2at)·y. This is
/// Hagan's linear Gauss–Markov form. As on the curves alone, lags and averages get no convexity.
class Deflated {
public:
    /// The right and the model must outlive it. Exercises before `elapsed` are gone, but for our
    /// own last.
    Deflated(const Right& right, const DiscountCurve& discount, const DiscountCurve& projection,
             const ShortRate& model);

    /// The holder's value today.
    [[nodiscard]] double value() const;
    /// The same, if only that exercise is open and has this ζ. It is Jamshidian's formula, for any
    /// number of roots.
    [[nodiscard]] double european(std::size_t exercise, double variance) const;

    /// What a simulation needs of the right.
    struct Tables {
        /// For each exercise: its value, less that of holding on.
        std::vector<StateGrid> gains;
        /// For each time asked for: the value of the exercises on later days.
        std::vector<StateGrid> held;
    };
    /// `times` rise. Each of `held` has so many `nodes`, or none after the last exercise.
    [[nodiscard]] Tables tables(std::span<const double> times, std::size_t nodes) const;

    /// The maturity of the unit, in years.
    [[nodiscard]] double horizon() const { return horizon_; }
    [[nodiscard]] double state_variance(double time) const;

private:
    struct Term {
        double weight;
        double h;
        Day entry;
    };

    /// Rolls back through the exercises, and calls `visit(exercise, gains, values, ζ)` at each. The
    /// `values` carry the weights of a quadrature. Before each, it resolves a step as short as
    /// `shortest_steps` says.
    template <class Visit>
    void roll_back(double nodes_a_deviation, std::span<const double> shortest_steps,
                   const Visit& visit) const;
    void add_exercise_values(std::size_t exercise, double variance, StateGrid& grid) const;
    [[nodiscard]] std::vector<Term> terms_of(std::size_t exercise) const;
    /// How far from zero the state matters.
    [[nodiscard]] double reach(double variance) const;

    const ShortRate& model_;
    std::span<const Right::Exercise> exercises_;
    double horizon_ = 0;
    std::vector<Term> terms_;
    std::vector<Term> fees_;
};

}  // namespace ulam::rates
