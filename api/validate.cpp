#include "api/validate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/random/quantile.hpp"
#include "models/hash.hpp"
#include "models/market_index.hpp"

namespace ulam {
namespace {

using cpu_ref::Check;
using cpu_ref::Verdict;

constexpr double false_alarms = 0.01;

double multiple_for(std::size_t trades) {
    return error_multiple(false_alarms / static_cast<double>(std::max<std::size_t>(trades, 1)));
}

Check judge(const Price& price, cpu_ref::Reference reference, double multiple) {
    if (!reference.value) return {std::move(reference)};
    const double rounding = 1e-12 * std::abs(*reference.value);
    const double allowed = multiple * std::hypot(price.std_error, reference.std_error) +
                           reference.bias + price.step_bias + price.exercise_bias + rounding;
    const bool holds = std::abs(price.value - *reference.value) <= allowed;
    return {std::move(reference), allowed, holds ? Verdict::pass : Verdict::fail};
}

Settings second_opinion(Settings settings) {
    settings.seed = mix(settings.seed, "second opinion");
    settings.tolerance.value /= 2;
    if (settings.paths) settings.paths = std::min(4 * *settings.paths, Settings::most_paths);
    return settings;
}

}  // namespace

Tolerance validation_tolerance(std::size_t trades) {
    // Noise gets 0.2%, which leaves room for time steps and for the reference's own error.
    return {.value = 2e-3 / multiple_for(trades), .relative = true};
}

cpu_ref::Checks validate(std::span<const Trade> trades, const Market& market,
                         const Settings& settings, Engine& engine, Valuation& valuation,
                         const OnProgress& on_progress) {
    const MarketIndex index(market);
    cpu_ref::Checks checks{std::vector<Check>(trades.size()), multiple_for(trades.size())};
    std::vector<Trade> suspects;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < trades.size(); ++i) {
        if (on_progress) on_progress(static_cast<double>(i) / static_cast<double>(trades.size()));
        const auto* price = std::get_if<Price>(&valuation.trades[i]);
        if (!price) continue;
        // Each trade has its own seed, so that the references' errors are independent.
        const cpu_ref::Effort effort = {.target_error = price->std_error / 2,
                                        .seed = settings.seed + i};
        const Position position = index.resolve(trades[i]);
        checks.trades[i] = judge(
            *price, cpu_ref::reference(position.terms, position.market, effort), checks.multiple);
        if (checks.trades[i].verdict != Verdict::fail) continue;
        suspects.push_back(trades[i]);
        places.push_back(i);
    }
    if (suspects.empty()) return checks;

    const Valuation again = engine.price(suspects, market, second_opinion(settings)).valuation;
    for (std::size_t i = 0; i < suspects.size(); ++i) {
        const auto* second = std::get_if<Price>(&again.trades[i]);
        if (!second) continue;
        Check& check = checks.trades[places[i]];
        check.verdict = judge(*second, check.reference, checks.multiple).verdict;
        std::get<Price>(valuation.trades[places[i]])
            .warnings.push_back(fmt::format(
                "it is further from the reference than allowed; priced again on {} other paths it "
                "is {:.8g} ± {:.2g}, which {}",
                second->paths, second->value, second->std_error,
                check.verdict == Verdict::pass ? "passes" : "fails too"));
    }
    return checks;
}

}  // namespace ulam
