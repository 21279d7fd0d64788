#include "api/risk.hpp"

#include <algorithm>

#include "engine/risk/assess.hpp"
#include "engine/scenarios/revalue.hpp"
#include "gpu/inventory.hpp"
#include "gpu/matrix/gpu_matrices.hpp"

namespace ulam {
namespace {

/// What starting CUDA, cuBLAS and cuSOLVER costs, and a core's rate on BLAS.
constexpr double cold_cublas_seconds = 2;
constexpr double core_operations = 5e10;

std::unique_ptr<risk::Matrices> matrices_for(double operations, const Engine& engine,
                                             std::string& reason) {
    using Kind = DeviceChoice::Kind;
    const DeviceChoice& choice = engine.choice();
    const bool is_free = choice.kind == Kind::automatic;
    if (is_free && !gpu::has_driver()) return risk::make_cpu_matrices(engine.threads());
    if (is_free && operations / core_operations / engine.threads() < cold_cublas_seconds) {
        reason = "chose the CPU for matrices: they are too small to repay starting cuBLAS";
    } else if (choice.kind != Kind::cpu) {
        try {
            if (is_free) reason = "chose the GPU for matrices: they repay starting cuBLAS";
            return make_gpu_matrices(engine.card());
        } catch (const MachineError& error) {
            const std::string cause = std::string("no usable GPU: ") + error.what();
            if (!is_free) throw MachineError(cause);
            reason = "fell back to the CPU: " + cause;
        }
    }
    return risk::make_cpu_matrices(engine.threads());
}

/// Roughly, since the dates are not yet lined up. Greeks cost about as much as 100 scenarios.
std::size_t guess_revaluations(std::span<const risk::FactorHistory> histories,
                               const risk::Request& request) {
    std::size_t days = histories.empty() ? 0 : SIZE_MAX;
    for (const risk::FactorHistory& history : histories) {
        const auto is_used = [&](Date date) {
            return date >= request.from.value_or(date) && date <= request.to.value_or(date);
        };
        days = std::min<std::size_t>(days, std::ranges::count_if(history.series.dates, is_used));
    }
    std::size_t total = request.backtest_days;
    for (const risk::Method method : request.methods) {
        const std::size_t window = std::min(days, request.window.value_or(days));
        if (method == risk::Method::historical) total += window;
        if (method == risk::Method::filtered) total += window * (1 + request.backtest_days);
        if (method == risk::Method::stressed) total += days;
        if (method == risk::Method::delta_gamma) total += 100;
        if (method == risk::Method::monte_carlo)
            total += request.scenarios.value_or(2000) * (1 + request.backtest_days);
    }
    return request.scaling == risk::Scaling::overlap ? total * request.horizons.size() : total;
}

}  // namespace

AssessedBook assess_risk(Engine& engine, std::span<const Trade> trades, const Market& market,
                         std::span<const risk::FactorHistory> histories,
                         const risk::Request& request, const OnProgress& on_progress) {
    risk::check(request);
    AssessedBook result;
    std::unique_ptr<risk::Matrices> matrices;
    // A second attempt means that the card was full.
    int attempts = 0;
    const auto choose_matrices = [&](double operations) -> risk::Matrices& {
        if (!matrices) {
            std::string reason;
            matrices = attempts > 1 ? risk::make_cpu_matrices(engine.threads())
                                    : matrices_for(operations, engine, reason);
            result.matrices = {matrices->kind(), matrices->description(), reason};
        }
        return *matrices;
    };
    result.run = engine.run(
        [&](Planner& planner) {
            return guess_revaluation_seconds(trades, market, guess_revaluations(histories, request),
                                             request.settings, planner);
        },
        [&](const ExecutionContext& context) {
            ++attempts;
            matrices.reset();
            result.assessment =
                risk::assess(trades, market, histories, request, context, choose_matrices);
        },
        on_progress);
    return result;
}

}  // namespace ulam
