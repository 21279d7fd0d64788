#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/engine.hpp"
#include "engine/compile/kernel.hpp"

namespace ulam {

struct Estimate {
    double mean = 0;
    double std_error = 0;
};

/// What is expected of the payments fixed from `first` to `last`, which are equal unless there
/// are too many dates to show each. Times are in years.
struct CashFlow {
    double first = 0;
    double last = 0;
    Estimate amount = {};
    Estimate present_value = {};
    /// The chance that the trade is called, stopped or exercised then.
    Estimate ends = {};
};

/// How one unit of a trade is priced, and what it is expected to do. Amounts are in its currency.
struct Explanation {
    Price price;
    Timeline timeline;
    /// Without those that only the engine needs.
    std::vector<EventTimes> events = {};
    /// Today, then the end of each step.
    std::vector<double> grid = {};
    /// Null for a rate product.
    std::shared_ptr<const Kernel> kernel = {};
    /// Of its exercise rule: 0 if it needs none.
    int regressors = 0;
    std::vector<CashFlow> cash_flows = {};
    /// By the names that the product gives them, such as "autocall" and "knock_in".
    std::vector<std::pair<std::string, Estimate>> probabilities = {};
    /// Years until it is called, stopped or exercised, or else until its last event. For a rate
    /// product, until its last payment.
    Estimate life = {};
};

/// All its figures come from the paths of its price. Throws `FieldError` if it is refused, and
/// what `Engine::price` throws.
Explanation explain(const Trade& trade, const Market& market, const Settings& settings,
                    Engine& engine);

}  // namespace ulam
