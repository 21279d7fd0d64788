#include "models/trade/odd_terms.hpp"

#include <fmt/format.h>

#include <cmath>

#include "models/trade/diffusions.hpp"

namespace ulam {

double variance_a_year(const Market& own, double years) {
    Underlying underlying = own.underlyings.front();
    // A model that reads one volatility from a surface has none until a trade has read it.
    if (const BlackScholes* model = black_scholes_of(underlying.model); model && model->surface)
        underlying.model = LocalVol{Surface(*model->surface)};
    return expected_variance(underlying, own.timeline(), years) / years;
}

void warn_of_odd_terms(const Trade& trade, const Market& own, std::vector<std::string>& warnings) {
    const auto warn_if_large = [&](std::string_view field, double value) {
        const bool is_large = std::abs(value) >= 0.1;
        if (is_large)
            warnings.push_back(
                fmt::format("its {0} of {1:g} was read as {2:g}%: for {1:g}% write {3:g}", field,
                            value, 100 * value, value / 100));
        return is_large;
    };
    if (const std::optional<TermStructure>& spread = trade.conventions.funding_spread) {
        if (const auto* flat = std::get_if<double>(&*spread)) {
            warn_if_large("funding_spread", *flat);
        } else {
            for (const Pillar& pillar : std::get<std::vector<Pillar>>(*spread)) {
                if (warn_if_large("funding_spread", pillar.value)) break;
            }
        }
    }
    std::visit(
        [&](const auto& product) {
            if constexpr (requires { product.barrier_shift; })
                warn_if_large("barrier_shift", product.barrier_shift);
        },
        trade.terms);
    if (const auto* swap = std::get_if<VarianceSwap>(&trade.terms)) {
        const double variance = variance_a_year(own, 1);
        // The strike is nearer to the volatility than to its square, and far above that.
        if (swap->strike > std::max(std::pow(variance, 0.75), 2 * variance) && variance > 0) {
            warnings.push_back(
                fmt::format("its strike of {:g} is a variance, and so a volatility of {:.3g}%: for "
                            "{:g}% write {:g}",
                            swap->strike, 100 * std::sqrt(swap->strike), 100 * swap->strike,
                            swap->strike * swap->strike));
        }
    }
}

}  // namespace ulam
