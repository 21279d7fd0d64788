#include "models/read_surfaces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/forward_curve.hpp"

namespace ulam {
namespace {

/// `surface` has the forwards of `forward`.
SurfaceReading reading_of(const Terms& terms, QuotedSurface surface, const ForwardCurve& forward,
                          const Timeline& timeline) {
    double years = same_time;
    std::optional<double> strike;
    std::visit(
        [&](const auto& product) {
            if constexpr (requires { product.expiry; })
                years = std::max(timeline.signed_years(product.expiry, "expiry"), same_time);
            if constexpr (requires { product.underlying, product.option, product.strike; })
                strike = product.strike;
        },
        terms);
    const double k = strike ? std::log(*strike / forward.at(years) + 1e-30) : 0;
    return {std::move(surface), k, years, strike.has_value()};
}

}  // namespace

std::vector<std::string> read_surfaces(const Terms& terms, Market& market) {
    std::vector<std::string> warnings;
    for (Underlying& underlying : market.underlyings) {
        // A digital is the limit of a call spread, so it feels the smile's slope, which no one
        // volatility has. Local volatility gives the same spreads as the surface.
        if (const auto* flat = std::get_if<BlackScholes>(&underlying.model);
            flat && flat->surface && std::holds_alternative<Digital>(terms))
            underlying.model = LocalVol{*flat->surface};
        const auto is_cash = [](const Dividend& dividend) { return dividend.amount > 0; };
        if (std::holds_alternative<LocalVol>(underlying.model) &&
            std::any_of(underlying.dividends.begin(), underlying.dividends.end(), is_cash)) {
            warnings.push_back(underlying.name +
                               " has cash dividends, so local volatility reprices "
                               "its surface only roughly: a `fraction` is exact");
        }
        auto* model = std::get_if<BlackScholes>(&underlying.model);
        if (!model || !model->surface) continue;
        const ForwardCurve forward(underlying, market);
        const auto read = std::make_shared<const SurfaceReading>(reading_of(
            terms,
            {*model->surface, market.timeline(), [&](double time) { return forward.at(time); }},
            forward, market.timeline()));
        const double vol = read->vol();
        *model = {.vol = vol, .reading = read};

        const bool plain =
            std::holds_alternative<European>(terms) || std::holds_alternative<American>(terms) ||
            std::holds_alternative<Bermudan>(terms) || std::holds_alternative<Forward>(terms);
        if (plain || read->years <= same_time || !warnings.empty()) continue;
        warnings.push_back(fmt::format(
            "{} has one volatility here, {:.4g}, so the smile is left out: local_vol includes it",
            underlying.name, vol));
    }
    return warnings;
}

void read_surfaces_again(const Terms& terms, Market& market) {
    for (Underlying& underlying : market.underlyings) {
        auto* model = std::get_if<BlackScholes>(&underlying.model);
        if (!model || !model->reading) continue;
        const ForwardCurve forward(underlying, market);
        QuotedSurface surface = model->reading->surface;
        for (std::size_t i = 0; i < surface.times.size(); ++i)
            surface.forwards[i] = forward.at(surface.times[i]);
        model->vol = reading_of(terms, std::move(surface), forward, market.timeline()).vol();
    }
}

}  // namespace ulam
