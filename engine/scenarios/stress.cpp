#include "engine/scenarios/stress.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "models/market/currencies.hpp"

namespace ulam {

namespace {

/// A scenario's shock to the same curve at another tenor, interpolated linearly between its own.
double shock_at_tenor(const NamedScenario& scenario, const Factor& wanted) {
    std::map<double, double> by_tenor;
    for (const auto& [factor, shock] : scenario.shocks) {
        if (factor.kind == wanted.kind && factor.name == wanted.name && factor.tenor > 0)
            by_tenor[factor.tenor] = shock;
    }
    if (by_tenor.empty()) return NAN;
    const auto after = by_tenor.lower_bound(wanted.tenor);
    if (after == by_tenor.begin()) return after->second;
    const auto [time, shock] = *std::prev(after);
    return after == by_tenor.end()
               ? shock
               : std::lerp(shock, after->second, (wanted.tenor - time) / (after->first - time));
}

std::optional<double> shock_of(const NamedScenario& scenario, const Factor& factor) {
    const auto found =
        std::ranges::find(scenario.shocks, factor, &std::pair<Factor, double>::first);
    if (found != scenario.shocks.end()) return found->second;
    const double between = factor.tenor > 0 ? shock_at_tenor(scenario, factor) : NAN;
    return std::isnan(between) ? std::nullopt : std::optional(between);
}

/// A shock to all volatilities or correlations leaves quantos alone, so what a shock to a named
/// pair undoes of it must be given back to them by this factor.
std::optional<Factor> quantos_part(const Factor& factor, const Market& market) {
    if (!pair_in(market, factor.name) && !pair_in(market, factor.other)) return std::nullopt;
    if (factor.kind == FactorKind::vol) return Factor{FactorKind::fx_vol, factor.name};
    if (factor.kind != FactorKind::correlation) return std::nullopt;
    return Factor{FactorKind::fx_correlation, factor.name, 0, factor.other};
}

}  // namespace

ScenarioSet StressPlan::scenarios(const Market& market) const {
    using Kind = Factor::Kind;
    ScenarioSet set = {{{Kind::spot}, {Kind::vol}}, {}, {}, sticky};
    std::set<Factor> known(set.factors.begin(), set.factors.end());
    for (const NamedScenario& scenario : named) {
        for (const auto& entry : scenario.shocks) {
            if (known.insert(entry.first).second) set.factors.push_back(entry.first);
            const std::optional<Factor> part = quantos_part(entry.first, market);
            if (part && known.insert(*part).second) set.factors.push_back(*part);
        }
    }
    const auto add_row = [&](double days_passing) {
        set.days.push_back(days_passing);
        set.shocks.resize(set.shocks.size() + set.factors.size());
        return std::span(set.shocks).last(set.factors.size());
    };
    for (std::size_t i = 0; i < rungs(); ++i) {
        const std::span<double> row = add_row(rung(i).days);
        row[0] = rung(i).spot;
        row[1] = rung(i).vol;
    }
    for (const NamedScenario& scenario : named) {
        const std::span<double> row = add_row(scenario.days);
        for (std::size_t i = 0; i < row.size(); ++i) {
            const Factor& factor = set.factors[i];
            if (factor.kind == Kind::fx_vol || factor.kind == Kind::fx_correlation) {
                const Kind kind = factor.kind == Kind::fx_vol ? Kind::vol : Kind::correlation;
                const auto is_its_source = [&](const auto& entry) {
                    return quantos_part(entry.first, market) == factor;
                };
                if (std::ranges::any_of(scenario.shocks, is_its_source))
                    row[i] = shock_of(scenario, {kind}).value_or(0);
                continue;
            }
            const std::optional<double> shock = shock_of(scenario, factor);
            if (!shock) continue;
            // Factors add up, so one that has a name first undoes the one for all. An exchange rate
            // takes only one of them anyway, and so does the volatility of a currency's rates.
            const bool stands_alone =
                factor.name.empty() ||
                (factor.kind == Kind::spot && pair_in(market, factor.name)) ||
                (factor.kind == Kind::vol && hull_white_of(market, factor.name));
            const double other = stands_alone ? 0 : shock_of(scenario, {factor.kind}).value_or(0);
            row[i] = is_relative(factor.kind) && other != 0 ? (1 + *shock) / (1 + other) - 1
                                                            : *shock - other;
        }
    }
    return set;
}

std::vector<NamedScenario> usual_rate_scenarios(const Market& market) {
    std::vector<NamedScenario> scenarios;
    for (const int points : {-200, -100, -25, 25, 100, 200})
        scenarios.push_back(
            {fmt::format("rates {:+}bp", points), {{{Factor::Kind::rate}, points / 1e4}}});
    for (const double tilt : {0.005, -0.005}) {
        scenarios.push_back(
            {tilt > 0 ? "steeper by 100bp" : "flatter by 100bp",
             {{{Factor::Kind::rate, {}, 2}, -tilt}, {{Factor::Kind::rate, {}, 10}, tilt}}});
    }
    std::vector<std::string> codes = {market.currency};
    for (const Currency& currency : market.currencies) codes.push_back(currency.name);
    std::erase_if(codes, [&](const std::string& code) { return !hull_white_of(market, code); });
    for (const int percent : {-25, 25}) {
        NamedScenario scenario = {fmt::format("normal vols {:+}%", percent)};
        for (const std::string& code : codes)
            scenario.shocks.push_back({{Factor::Kind::relative_vol, code}, percent / 100.0});
        if (!codes.empty()) scenarios.push_back(std::move(scenario));
    }
    return scenarios;
}

StressTest stress(std::span<const Trade> trades, const Market& market, const StressPlan& plan,
                  const Settings& settings, const ExecutionContext& context) {
    StressTest result;
    result.trades.resize(trades.size());
    result.book = revalue(trades, market, plan.scenarios(market), settings, context,
                          [&](std::size_t trade, std::span<const double> pnl) {
                              result.trades[trade].assign(pnl.begin(), pnl.end());
                          });
    return result;
}

}  // namespace ulam
