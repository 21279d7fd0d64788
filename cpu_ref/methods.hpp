#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "cpu_ref/reference.hpp"

/// Choosing among the ways to value a trade.
namespace ulam::cpu_ref {

/// Gives a value, or throws or returns the reason that it cannot.
using Method = std::function<Reference()>;

Reference no_reference(std::string reason);

/// Turns an exception or a non-finite result into an absent value with its cause.
Reference attempt(const Method& method);

/// The error at which refinement stops. `size` is the scale of the payoff, such as the spot.
double error_goal(double value, double size, const Effort& effort);

/// What the least work that gives an estimate of its error may take.
double stretched_budget(const Effort& effort);

/// The first method that comes near the goal, or else the one with the least error, unless that
/// error is too large to be of use.
Reference best_reference(const std::vector<Method>& methods, double size, const Effort& effort);

constexpr double sign(OptionType option) { return option == OptionType::call ? 1 : -1; }

constexpr double intrinsic(OptionType option, double level, double strike) {
    return std::max(sign(option) * (level - strike), 0.0);
}

}  // namespace ulam::cpu_ref
