#include "api/validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "cpu_ref/differences.hpp"
#include "cpu_ref/rates.hpp"
#include "engine/random/quantile.hpp"
#include "models/base/hash.hpp"
#include "models/trade/market_index.hpp"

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

using GreekReferences = std::function<cpu_ref::Reference(const SensitivityKey&)>;

/// No library has a script's value. Bumps share the adjoint's paths and payoff, and nothing of how
/// it takes derivatives.
GreekReferences own_bumps(const Trade& trade, const Market& market, Settings settings,
                          Engine& engine) {
    constexpr std::uint64_t many_paths = 1 << 20;
    settings.greeks = Greeks::usual;
    settings.greeks_method = GreeksMethod::bump;
    settings.upper_bound = false;
    settings.seed = mix(settings.seed, "bumps");
    if (settings.paths)
        settings.paths = std::clamp(4 * *settings.paths, many_paths, Settings::most_paths);
    const Outcome outcome = engine.price({&trade, 1}, market, settings).valuation.trades.front();
    const auto* price = std::get_if<Price>(&outcome);
    return [bumped = price && price->greeks ? price->greeks->list : std::vector<Sensitivity>()](
               const SensitivityKey& key) {
        const auto found = std::ranges::find(bumped, key, &Sensitivity::key);
        return found == bumped.end() ? cpu_ref::Reference()
                                     : cpu_ref::Reference{found->value, "bumps", found->std_error};
    };
}

/// The shares are for the bias of the reference's bumps, and of an exercise rule.
std::vector<cpu_ref::GreekCheck> judge_greeks(const Price& price, const GreekReferences& references,
                                              double multiple) {
    constexpr std::array<std::pair<std::string_view, double>, 5> shares = {
        {{"delta", 0.01}, {"gamma", 0.03}, {"vega", 0.01}, {"rho", 0.01}, {"theta", 0.02}}};
    std::vector<cpu_ref::GreekCheck> checks;
    for (std::size_t place = 0; place < price.greeks->list.size(); ++place) {
        const Sensitivity& greek = price.greeks->list[place];
        const auto* share = std::find_if(shares.begin(), shares.end(), [&](const auto& entry) {
            return entry.first == greek.key.name;
        });
        if (share == shares.end()) continue;
        const cpu_ref::Reference reference = references(greek.key);
        cpu_ref::GreekCheck& check = checks.emplace_back(cpu_ref::GreekCheck{place});
        if (!reference.value) continue;
        const double theirs = multiple * reference.std_error + reference.bias;
        const double rounding = 1e-6 * (1 + std::abs(price.value));
        check.reference = reference.value;
        check.allowed =
            multiple * std::hypot(greek.std_error, reference.std_error) + reference.bias +
            (price.exercise_bias > 0 ? 2 : 1) * share->second * std::abs(*reference.value) +
            rounding;
        // A reference this loose could not tell a right Greek from a wrong one.
        const bool is_loose = theirs > 0.25 * std::abs(*reference.value) + rounding;
        const bool holds = std::abs(greek.value - *reference.value) <= check.allowed;
        check.verdict = !holds ? Verdict::fail : is_loose ? Verdict::no_reference : Verdict::pass;
    }
    return checks;
}

Settings second_opinion(Settings settings) {
    settings.greeks = Greeks::none;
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

Check check_price(const Price& price, cpu_ref::Reference reference, std::size_t trades) {
    return judge(price, std::move(reference), multiple_for(trades));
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
        if (is_rate_product(trades[i].terms)) {
            checks.trades[i] =
                judge(*price, cpu_ref::rate_reference(trades[i], market), checks.multiple);
            continue;
        }
        const double error = price->exact_method.empty() ? price->std_error : price->step_bias;
        // Each trade has its own seed, so that the references' errors are independent.
        const cpu_ref::Effort effort = {.target_error = error / 2, .seed = settings.seed + i};
        const Position position = index.resolve(trades[i]);
        checks.trades[i] = judge(
            *price, cpu_ref::reference(position.terms, position.market, effort), checks.multiple);
        if (Check& check = checks.trades[i]; price->greeks) {
            const GreekReferences quantlib = [&](const SensitivityKey& key) {
                if (settings.sticky == Sticky::moneyness &&
                    (key.name == "delta" || key.name == "gamma"))
                    return cpu_ref::Reference{std::nullopt, "the reference holds strikes fixed"};
                return cpu_ref::greek_reference(key.name, key.underlying, position.terms,
                                                position.market, check.reference, effort);
            };
            check.greeks_by_own_bumps = std::holds_alternative<Script>(position.terms);
            check.greeks = judge_greeks(*price,
                                        check.greeks_by_own_bumps
                                            ? own_bumps(trades[i], market, settings, engine)
                                            : quantlib,
                                        multiple_for(10 * trades.size()));
        }
        if (checks.trades[i].verdict != Verdict::fail) continue;
        suspects.push_back(trades[i]);
        places.push_back(i);
    }
    const Valuation again =
        suspects.empty() ? Valuation()
                         : engine.price(suspects, market, second_opinion(settings)).valuation;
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
    for (Check& check : checks.trades) {
        for (const cpu_ref::GreekCheck& greek : check.greeks) {
            if (greek.verdict == Verdict::fail) check.verdict = Verdict::fail;
        }
    }
    return checks;
}

}  // namespace ulam
