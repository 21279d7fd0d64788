#include "engine/exact/rate_bumps.hpp"

namespace ulam {

rates::RateMarket RateBump::applied(const rates::RateMarket& market, int side) const {
    rates::RateMove step = move;
    step.size *= side;
    return market.moved({&step, 1});
}

std::vector<RateBump> rate_bumps(const rates::RateMarket& market, bool in_full) {
    using MoveKind = rates::RateMove::Kind;
    constexpr double rate_step = 2e-5;
    std::vector<RateBump> bumps;
    const auto add_pillars = [&](const RateBump& whole, std::span<const ir::Curve::Node> nodes) {
        std::vector<double> times;
        for (const ir::Curve::Node& node : nodes) times.push_back(node.time);
        for (std::size_t i = 0; i < times.size(); ++i) {
            RateBump& one = bumps.emplace_back(whole);
            one.key.time = times[i];
            one.move.tenor = Hat::among(times, i);
        }
    };
    for (std::size_t i = 0; i < market.currencies().size(); ++i) {
        const auto& currency = market.currencies()[i];
        if (!currency.curve) continue;
        bumps.push_back(
            {{"rho_by_curve", currency.name}, i, {MoveKind::zero_rates, i, 5 * rate_step}});
        if (i > 0) bumps.push_back({{"fx_delta", currency.name}, i, {MoveKind::fx, i, 1e-5}});
        if (currency.model.vols.empty()) continue;
        // A volatility that is near zero cannot step down far.
        double least = 1e-3;
        for (const ir::Curve::Node& node : currency.model.vols)
            least = node.quote > 0 ? std::min(least, node.quote) : least;
        const rates::RateMove vol = {MoveKind::vol, i, least / 100};
        bumps.push_back({{"normal_vega", currency.name}, i, vol});
        if (!in_full) continue;
        if (currency.model.vols.size() > 1)
            add_pillars({{"normal_vega_by_pillar", currency.name}, i, vol}, currency.model.vols);
        bumps.push_back(
            {{"mean_reversion", currency.name}, i, {MoveKind::mean_reversion, i, 1e-4}});
    }
    for (std::size_t i = 0; i < market.curves().size(); ++i) {
        const auto& curve = market.curves()[i];
        if (!curve.instruments && !in_full) continue;
        add_pillars({{curve.instruments ? "rho_by_quote" : "rho_by_curve_pillar", curve.name},
                     curve.currency,
                     {MoveKind::quotes, i, rate_step}},
                    curve.factors.zero.nodes);
    }
    return bumps;
}

}  // namespace ulam
