#include "engine/risk/assess.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/risk/left_out.hpp"
#include "engine/risk/method_run.hpp"

namespace ulam::risk {
namespace {

constexpr std::size_t usual_scenarios = 100'000;

/// A method's scenario count. It depends on the book alone, so that every machine draws the same.
std::size_t scenario_count(Method method, const Request& request, const Scope& scope,
                           const Valuation& base) {
    if (method == Method::stressed) return scope.first + scope.count - scope.earliest;
    if (!draws_moves(method)) return scope.count;
    if (request.scenarios) return *request.scenarios;
    double formulas = 0;
    for (std::size_t i = 0; i < scope.trades.size(); ++i) {
        const auto& price = std::get<Price>(base.trades[scope.places[i]]);
        const bool is_solved = std::holds_alternative<American>(scope.trades[i].terms) ||
                               price.exact_method == "finite_differences";
        formulas += price.steps > 0 ? 1e4 : is_solved ? 300 : 1;
    }
    if (method == Method::delta_gamma) return usual_scenarios;
    return std::clamp<std::size_t>(1000 * static_cast<std::size_t>(1e5 / formulas), 2000,
                                   usual_scenarios);
}

double matrix_operations(const Request& request, const Scope& scope, const Valuation& base) {
    const auto factors = static_cast<double>(scope.panel->factors.size());
    const auto cost = [&](std::size_t moves, std::size_t scenarios) {
        const auto days = static_cast<double>(moves);
        const double rank = std::min(factors, days);
        // An eigensolver's operations are slow ones, and a normal costs about 200.
        return 4 * factors * days * rank + 50 * std::pow(rank, 3) +
               static_cast<double>(scenarios) * factors * (2 * rank + 200);
    };
    double total = cost(scope.count, 0);
    for (const Method method : request.methods) {
        if (!draws_moves(method)) continue;
        const std::size_t count = scenario_count(method, request, scope, base);
        total +=
            cost(scope.count, count) + static_cast<double>(scope.tested) *
                                           cost(scope.test_window.value_or(scope.count),
                                                std::min(count, Request::most_backtest_scenarios));
    }
    return total;
}

void add_covariance(Workings& workings, const ChooseMatrices& choose_matrices, Assessment& result) {
    const Request& request = workings.request;
    const bool draws = std::ranges::any_of(request.methods, draws_moves);
    if (!draws && !request.wants_covariance && !request.wants_covariance_matrix) return;
    Matrices& device = choose_matrices(matrix_operations(request, workings.scope, result.base));
    workings.device = &device;
    if (request.settings.precision == Precision::full) result.arithmetic = Arithmetic::fp64;
    if (request.tf32 && device.kind() == "gpu") result.arithmetic = Arithmetic::tf32;
    workings.draws = {request.settings.seed, request.degrees, result.arithmetic};
    workings.covariance = workings.estimate(workings.scope.first, workings.scope.count);
    result.shrinkage = workings.covariance.shrinkage;
    result.components = workings.covariance.components;
    if (request.wants_covariance_matrix)
        result.covariance_matrix = workings.covariance.matrix(device);
}

/// The settings for today's values and Greeks.
Settings settings_of(const Request& request) {
    Settings settings = request.settings;
    settings.exact = true;
    settings.sticky = request.sticky;
    if (!settings.paths && settings.tolerance.value == Tolerance::usual &&
        settings.tolerance.relative)
        settings.paths = Request::usual_paths;
    return settings;
}

void measure(const Scope& scope, const Market& market, const Request& request,
             const ExecutionContext& context, const ChooseMatrices& choose_matrices,
             Assessment& result) {
    const Settings settings = settings_of(request);
    const Portfolio portfolio = {scope.trades, market, scope.panel->factors, settings, context};
    Valuation base;
    for (const std::size_t place : scope.places) base.trades.push_back(result.base.trades[place]);
    result.left_out = risks_left_out(portfolio, base, scope.unmoved);
    std::size_t most_scenarios = 0;
    for (const Method method : request.methods)
        most_scenarios =
            std::max(most_scenarios, scenario_count(method, request, scope, result.base));
    const std::size_t book_size = result.base.trades.size();
    const Groups groups(request, scope.places, book_size, most_scenarios, result.warnings);
    Workings workings = {request, scope, book_size, groups,
                         FullValuer(portfolio, std::move(base), request, groups)};
    if (std::ranges::count(request.methods, Method::delta_gamma) > 0)
        workings.greeks.emplace(portfolio);
    add_covariance(workings, choose_matrices, result);

    const std::size_t end = scope.first + scope.count;
    if (scope.tested > 0)
        result.backtest_dates = {scope.panel->dates[end - scope.tested + 1],
                                 scope.panel->dates[end]};
    for (const Method method : request.methods) {
        const std::size_t count = scenario_count(method, request, scope, result.base);
        MethodResult& entry = result.methods.emplace_back(run_method(workings, method, count));
        // A stressed VaR is no forecast of tomorrow.
        if (scope.tested > 0 && method != Method::stressed)
            entry.forecasts =
                backtest(workings, method, std::min(count, Request::most_backtest_scenarios));
        const double highest = std::ranges::max(request.confidences);
        const std::size_t fewest =
            std::ranges::min(entry.measures, {}, &Measure::scenarios).scenarios;
        if (tail_size(fewest, highest) >= 1) continue;
        result.warnings.push_back(fmt::format(
            "{} scenarios are too few for {:.6g}%: the {} VaR is about the worst loss seen, and "
            "is likely too low.",
            fewest, 100 * highest, word_of(method)));
    }
    result.paths = workings.full.most_paths();
    result.fewest_paths = workings.full.fewest_paths();
    if (workings.full.has_floored()) {
        result.warnings.emplace_back(
            "Some moves would take a spot to zero or below, and were stopped at -99.99%.");
    }
}

}  // namespace

void check(const Request& request) {
    ulam::check(request.settings);
    const auto need = [](bool holds, const char* fault) {
        if (!holds) throw InputError(fault);
    };
    need(!request.methods.empty() && !request.confidences.empty() && !request.horizons.empty(),
         "a method, a confidence and a horizon are needed");
    for (const double confidence : request.confidences)
        need(confidence >= 0.5 && confidence < 1, "confidence: must be from 50% to below 100%");
    need(std::ranges::min(request.horizons) > 0, "horizon: must be a day or more");
    need(request.window.value_or(2) >= 2, "window: must be 2 days or more");
    need(!request.from || !request.to || *request.from <= *request.to, "from: is after to");
    need(request.scenarios.value_or(2) >= 2 &&
             request.scenarios.value_or(2) <= Request::most_scenarios,
         "scenarios: must be from 2 to 100,000,000");
    const double degrees = request.degrees.value_or(3);
    need(degrees > 2 && degrees <= 1e6,
         "degrees: must be above 2, where the variance is finite, and at most 1,000,000");
    need(request.covariance.decay > 0 && request.covariance.decay < 1,
         "decay: must be between 0 and 1");
    need(!request.tf32 || request.settings.precision == Precision::mixed,
         "tf32: cannot go with double precision");
}

std::vector<double> join_parts(const Dense& parts, double root_days) {
    std::vector<double> pnl(parts.columns);
    for (std::size_t j = 0; j < pnl.size(); ++j)
        pnl[j] = root_days * (parts(0, j) + root_days * parts(1, j));
    return pnl;
}

Assessment assess(std::span<const Trade> trades, const Market& market,
                  std::span<const FactorHistory> histories, const Request& request,
                  const ExecutionContext& context, const ChooseMatrices& choose_matrices) {
    Valuation base = price_book(trades, market, settings_of(request), context);
    for (;;) {
        Assessment result;
        result.base = base;
        const Scope scope(trades, market, histories, request, result);
        try {
            measure(scope, market, request, context, choose_matrices, result);
        } catch (const LateRefusals& refusals) {
            for (const auto& [i, error] : refusals.trades) base.trades[scope.places[i]] = error;
            continue;
        }
        result.base.total = 0;
        for (const std::size_t i : scope.places) {
            const auto& price = std::get<Price>(base.trades[i]);
            result.base.total += trades[i].quantity * price.fx * price.value;
        }
        return result;
    }
}

}  // namespace ulam::risk
