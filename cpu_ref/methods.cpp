#include "cpu_ref/methods.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <utility>

namespace ulam::cpu_ref {
namespace {

double total_error(const Reference& result) { return result.std_error + result.bias; }

}  // namespace

Reference no_reference(std::string reason) {
    return {.value = std::nullopt, .method = std::move(reason)};
}

Reference attempt(const Method& method) {
    try {
        Reference result = method();
        if (!result.value || std::isfinite(*result.value + total_error(result))) return result;
        return no_reference(result.method + " gave no finite value");
    } catch (const std::exception& error) {
        return no_reference(error.what());
    }
}

double error_goal(double value, double size, const Effort& effort) {
    return std::max({effort.target_error, 2e-4 * std::abs(value), 1e-8 * size});
}

double stretched_budget(const Effort& effort) {
    return std::max(effort.budget, std::clamp(10 * effort.budget, 0.05, 1.0));
}

Reference best_reference(const std::vector<Method>& methods, double size, const Effort& effort) {
    // So near the goal, a slower method would seldom do better.
    constexpr double near_enough = 5;
    Reference best;
    std::string failures;
    for (const Method& method : methods) {
        Reference result = attempt(method);
        if (!result.value) {
            failures += (failures.empty() ? "" : "; ") + result.method;
        } else if (total_error(result) <= near_enough * error_goal(*result.value, size, effort)) {
            return result;
        } else if (!best.value || total_error(result) < total_error(best)) {
            best = std::move(result);
        }
    }
    if (!best.value) return no_reference(failures);
    // Nearly any price would agree with it.
    if (total_error(best) >
        std::max({effort.target_error, 0.02 * std::abs(*best.value), 1e-4 * size})) {
        return no_reference(best.method + " is too uncertain to judge by");
    }
    return best;
}

}  // namespace ulam::cpu_ref
