#include "engine/risk/left_out.hpp"

#include <algorithm>
#include <cmath>

namespace ulam::risk {

std::vector<LeftOut> risks_left_out(const Portfolio& portfolio, const Valuation& base,
                                    std::span<const Factor> unmoved) {
    std::vector<LeftOut> risks;
    ScenarioSet scenarios = {.factors = {unmoved.begin(), unmoved.end()}, .shocks = {}};
    for (const Factor::Kind kind :
         {Factor::Kind::vol, Factor::Kind::relative_vol, Factor::Kind::rate, Factor::Kind::spot}) {
        if (std::ranges::count(unmoved, kind, &Factor::kind) == 0) continue;
        LeftOut& risk = risks.emplace_back(LeftOut{kind});
        risk.shock = kind == Factor::Kind::rate ? 1e-4 : 0.01;
        for (const Factor& factor : unmoved) {
            scenarios.shocks.push_back(factor.kind == kind ? risk.shock : 0);
            if (factor.kind == kind) risk.names.push_back(factor.name);
        }
    }
    if (risks.empty()) return risks;

    Settings settings = portfolio.settings;
    // Many trades average out their noise, and a few can afford more paths than a scenario's.
    const auto simulated = std::ranges::count_if(
        base.trades, [](const Outcome& trade) { return std::get<Price>(trade).std_error > 0; });
    settings.paths = std::min(std::clamp<std::uint64_t>((1U << 19) / (simulated + 1), 4096, 49'152),
                              3 * settings.paths.value_or(Request::usual_paths));
    Dense by_trade(risks.size(), portfolio.trades.size());
    const Revaluation moved = revalue(portfolio.trades, portfolio.market, base, scenarios, settings,
                                      portfolio.context.reporting_to(nullptr),
                                      [&](std::size_t trade, std::span<const double> pnl) {
                                          std::ranges::copy(pnl, &by_trade(0, trade));
                                      });
    double size = 0;
    for (std::size_t trade = 0; trade < by_trade.columns; ++trade) {
        const auto& price = std::get<Price>(base.trades[trade]);
        size += std::abs(portfolio.trades[trade].quantity * price.fx * price.value);
        for (std::size_t i = 0; i < risks.size(); ++i) {
            risks[i].net = moved.pnl[i] + 0.0;
            risks[i].net_error = moved.pnl_error[i];
            risks[i].gross_error += moved.trade_errors[trade];
            risks[i].gross += std::abs(by_trade(i, trade));
        }
    }
    std::erase_if(risks, [&](const LeftOut& risk) { return risk.gross <= 1e-13 * size; });
    return risks;
}

}  // namespace ulam::risk
