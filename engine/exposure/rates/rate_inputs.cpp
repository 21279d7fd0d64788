#include "engine/exposure/rates/rate_inputs.hpp"

#include <fmt/format.h>

#include "engine/exposure/common_paths.hpp"
#include "models/market/currencies.hpp"
#include "models/rates/spot_variance.hpp"
#include "models/trade/crosses.hpp"

namespace ulam::exposure {

RateInputs::RateInputs(const MarketIndex& index) : curves(index.rates()) {
    const Market& market = index.market();
    drivers.currency = market.currency;
    drivers.currencies = market.currencies;
    drivers.correlations = market.correlations;
    std::vector<std::size_t> pairs;
    for (std::size_t i = 0; i < market.correlation.size(); ++i) {
        const std::string& name = market.underlyings.at(i).name;
        if (!pair_in(market, name)) continue;
        for (const std::size_t j : pairs) {
            const std::string& other = market.underlyings[j].name;
            if (!rates::driver_correlation(drivers, name, other))
                drivers.correlations.push_back({{other, name}, market.correlation[i].at(j)});
        }
        pairs.push_back(i);
    }

    fx_vols.resize(curves.currencies().size());
    for (std::size_t i = 1; i < fx_vols.size(); ++i) {
        if (!curves.currencies()[i].curve) continue;
        const auto conversion = listed_conversion(curves.currencies()[i].name, index);
        if (!conversion) continue;
        const Model& model = conversion->market.underlyings.front().model;
        fx_vols[i] = {conversion->variance,
                      market.volatilities == Volatilities::instantaneous && !surface_of(model)};
    }
    for (const Underlying& listed : market.underlyings) {
        const std::optional<double> of_legs = vol_of_legs(index, listed.name);
        const std::optional<double> own = of_legs ? vol_of_pair(index, listed.name) : std::nullopt;
        if (!of_legs || !own || std::abs(*own / *of_legs - 1) < 0.1) continue;
        const auto [base, quote] = pair_in(market, listed.name).value();
        const std::array legs = {base + market.currency, quote + market.currency};
        odd_crosses.push_back(
            {legs, fmt::format("{} and {} give {} a vol of {:.1f}% and not its own {:.1f}%, and "
                               "any rate products follow them: check their correlation",
                               legs[0], legs[1], listed.name, 100 * *of_legs, 100 * *own)});
    }
}

std::string RateInputs::pair_of(std::size_t place) const {
    return curves.currencies()[place].name + drivers.currency;
}

std::vector<std::string> RateInputs::drivers_of(std::size_t place) const {
    const auto& currency = curves.currencies()[place];
    std::vector<std::string> names;
    if (!currency.model.vols.empty()) names.push_back(currency.name);
    if (fx_vols[place]) names.push_back(pair_of(place));
    return names;
}

}  // namespace ulam::exposure
