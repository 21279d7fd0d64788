#include "cpu_ref/closed_forms.hpp"
#include "cpu_ref/heston_integrals.hpp"
#include "cpu_ref/paths.hpp"
#include "cpu_ref/products/products.hpp"

namespace ulam::cpu_ref {
namespace {

Reference on_curves(double value, double size) {
    return {.value = value, .method = "QuantLib's curves", .bias = 1e-12 * size};
}

/// A digital that pays 1, or the asset.
Reference unit_digital(const Digital& terms, const QuantLibMarket& market, const Effort& effort) {
    const double expiry = market.years(terms.expiry);
    const double discount = market.discount(expiry);
    const Lognormal spot{market.forward(expiry), market.variance(expiry)};
    const bool in_cash = terms.pays == DigitalPayment::cash;
    const double size = discount * (in_cash ? 1 : spot.mean);
    if (terms.strike == 0 || spot.variance == 0) {
        return on_curves(intrinsic(terms.option, spot.mean, terms.strike) > 0 ? size : 0, size);
    }
    if (market.is_lognormal(expiry)) {
        return black_digital(terms.option, terms.pays, spot, terms.strike, discount);
    }
    const auto integral = [&](Quadrature quadrature) {
        return [&, quadrature] {
            return heston_digital(terms.option, terms.pays, terms.strike, expiry, quadrature,
                                  market);
        };
    };
    const auto paths = [&] {
        const auto value = [&](Spots spots) {
            if (intrinsic(terms.option, spots[0], terms.strike) == 0) return 0.0;
            return discount * (in_cash ? 1 : spots[0]);
        };
        return simulate({.times = {expiry},
                         .value = value,
                         .size = size,
                         .bounded = in_cash || terms.option == OptionType::put},
                        market, effort);
    };
    return best_reference({integral(Quadrature::fixed), integral(Quadrature::adaptive), paths},
                          size, effort);
}

}  // namespace

Reference reference_for(const Stock& /*terms*/, const QuantLibMarket& market,
                        const Effort& /*effort*/) {
    return {.value = market.spot(), .method = "the spot"};
}

Reference reference_for(const Forward& terms, const QuantLibMarket& market,
                        const Effort& /*effort*/) {
    const double expiry = market.years(terms.expiry);
    const double discount = market.discount(expiry);
    return on_curves(discount * (market.forward(expiry) - terms.strike),
                     discount * (market.forward(expiry) + terms.strike));
}

Reference reference_for(const European& terms, const QuantLibMarket& market, const Effort& effort) {
    const double expiry = market.years(terms.expiry);
    const double discount = market.discount(expiry);
    // With no strike, the model does not matter.
    if (market.is_lognormal(expiry) || terms.strike == 0) {
        return black_option(terms.option, {market.forward(expiry), market.variance(expiry)},
                            terms.strike, discount);
    }
    const auto integral = [&](Quadrature quadrature) {
        return [&, quadrature] {
            return heston_option(terms.option, terms.strike, expiry, quadrature, market);
        };
    };
    const auto paths = [&] {
        const auto value = [&](Spots spots) {
            return discount * intrinsic(terms.option, spots[0], terms.strike);
        };
        return simulate({.times = {expiry},
                         .value = value,
                         .size = market.spot(),
                         .bounded = terms.option == OptionType::put},
                        market, effort);
    };
    return best_reference({integral(Quadrature::fixed), integral(Quadrature::adaptive), paths},
                          market.spot(), effort);
}

Reference reference_for(const Digital& terms, const QuantLibMarket& market, const Effort& effort) {
    if (terms.pays == DigitalPayment::asset) return unit_digital(terms, market, effort);
    const double cash = terms.cash.value_or(0);
    Effort per_unit = effort;
    if (cash > 0) per_unit.target_error /= cash;
    Reference result = unit_digital(terms, market, per_unit);
    if (result.value) *result.value *= cash;
    result.bias *= cash;
    return result;
}

}  // namespace ulam::cpu_ref
