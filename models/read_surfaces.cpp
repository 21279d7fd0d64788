#include "models/read_surfaces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/forward_curve.hpp"

namespace ulam {
namespace {

struct Reading {
    double years = 0;
    std::optional<double> strike = {};
};

template <class Product>
Reading reading_of(const Product& terms, const Timeline& timeline) {
    Reading reading;
    if constexpr (requires { terms.expiry; }) {
        reading.years = timeline.signed_years(terms.expiry, "expiry");
    }
    if constexpr (requires { terms.underlying, terms.option, terms.strike; }) {
        reading.strike = terms.strike;
    }
    return reading;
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
        const Reading reading = std::visit(
            [&](const auto& product) { return reading_of(product, market.timeline()); }, terms);
        const ForwardCurve forward(underlying, market);
        const double years = std::max(reading.years, same_time);
        const double k = reading.strike ? std::log(*reading.strike / forward.at(years) + 1e-30) : 0;
        const auto read = std::make_shared<const SurfaceReading>(SurfaceReading{
            {*model->surface, market.timeline(), [&](double time) { return forward.at(time); }},
            k,
            years});
        const double vol = read->vol();
        *model = {.vol = vol, .reading = read};

        const bool plain =
            std::holds_alternative<European>(terms) || std::holds_alternative<American>(terms) ||
            std::holds_alternative<Bermudan>(terms) || std::holds_alternative<Forward>(terms);
        if (plain || reading.years <= 0 || !warnings.empty()) continue;
        warnings.push_back(fmt::format(
            "{} has one volatility here, {:.4g}, so the smile is left out: local_vol includes it",
            underlying.name, vol));
    }
    return warnings;
}

}  // namespace ulam
