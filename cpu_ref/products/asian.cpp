#include <cmath>
#include <numeric>

#include "cpu_ref/closed_forms.hpp"
#include "cpu_ref/heston_integrals.hpp"
#include "cpu_ref/paths.hpp"
#include "cpu_ref/products/products.hpp"

namespace ulam::cpu_ref {
namespace {

double sum_of_logs(Spots values) {
    double total = 0;
    for (const double value : values) total += std::log(value);
    return total;
}

/// The spots are those of the fixings to come, and then the final one.
PathValue path_value(const Asian& terms, double discount) {
    const bool arithmetic = terms.average == Average::arithmetic;
    const auto total = [arithmetic](Spots values) {
        return arithmetic ? std::accumulate(values.begin(), values.end(), 0.0)
                          : sum_of_logs(values);
    };
    return [=, past = total(terms.past_fixings)](Spots spots) {
        const Spots fixings = spots.first(spots.size() - 1);
        const auto count = static_cast<double>(fixings.size() + terms.past_fixings.size());
        const double mean = (past + total(fixings)) / count;
        const double average = arithmetic ? mean : std::exp(mean);
        return discount * (terms.strike ? intrinsic(terms.option, average, *terms.strike)
                                        : intrinsic(terms.option, spots.back(), average));
    };
}

/// A geometric average of lognormal spots is lognormal on any curves, jointly with the last spot.
Reference black_on_average(const Asian& terms, const std::vector<double>& fixings, double expiry,
                           const QuantLibMarket& market) {
    const auto count = static_cast<double>(fixings.size() + terms.past_fixings.size());
    double log_mean = sum_of_logs(terms.past_fixings) / count;
    double variance = 0;
    double covariance = 0;
    auto from_here_on = static_cast<double>(fixings.size());
    for (const double time : fixings) {
        log_mean += (std::log(market.forward(time)) - market.variance(time) / 2) / count;
        variance += market.variance(time) * (2 * from_here_on-- - 1) / (count * count);
        covariance += market.variance(time) / count;
    }
    const double average = std::exp(log_mean + variance / 2);
    const double discount = market.discount(expiry);
    if (terms.strike) {
        return black_option(terms.option, {average, variance}, *terms.strike, discount);
    }
    // Margrabe's exchange of the average for the spot.
    const double ratio_variance = market.variance(expiry) + variance - 2 * covariance;
    return black_option(terms.option, {market.forward(expiry), ratio_variance}, average, discount);
}

Reference geometric_formula(const Asian& terms, const std::vector<double>& fixings, double expiry,
                            const QuantLibMarket& market) {
    const double strike = terms.strike.value_or(0);
    const bool plain = strike > 0 && terms.past_fixings.empty() && market.variance(expiry) > 0 &&
                       fixings.back() > 0;
    if (!market.is_lognormal(expiry)) {
        if (!plain || !market.heston() || market.has_jumps(expiry) ||
            !market.has_known_forward(expiry)) {
            return no_reference("no formula for this average in this market");
        }
        return heston_geometric_asian(terms.option, strike, fixings, expiry, market);
    }
    if (plain && market.is_flat(expiry)) {
        return analytic_geometric_asian(terms.option, strike, fixings, expiry, market);
    }
    return black_on_average(terms, fixings, expiry, market);
}

/// The geometric Asian nearest to `terms` on the fixings to come, if it has a formula.
std::optional<Control> geometric_control(Asian terms, const std::vector<double>& fixings,
                                         double expiry, const QuantLibMarket& market) {
    if (fixings.empty() || market.is_certain(expiry)) return std::nullopt;
    if (terms.strike) {
        double shortfall = 0;
        for (const double past : terms.past_fixings) shortfall += *terms.strike - past;
        // Any positive strike gives a fair control.
        terms.strike = std::max(*terms.strike + shortfall / static_cast<double>(fixings.size()),
                                0.25 * market.spot());
        terms.past_fixings.clear();
    }
    terms.average = Average::geometric;
    const Reference known =
        attempt([&] { return geometric_formula(terms, fixings, expiry, market); });
    if (!known.value || known.bias > 1e-5 * market.spot()) return std::nullopt;
    return Control{path_value(terms, market.discount(expiry)), *known.value, known.bias};
}

}  // namespace

Reference reference_for(const Asian& terms, const QuantLibMarket& market, const Effort& effort) {
    const double expiry = market.years(terms.expiry);
    const std::vector<double> fixings = market.years(terms.fixings, expiry);
    if (fixings.empty() && terms.past_fixings.empty()) return no_reference("nothing to average");

    std::vector<Method> methods;
    if (terms.average == Average::geometric && !market.is_certain(expiry)) {
        methods.emplace_back([&] { return geometric_formula(terms, fixings, expiry, market); });
    }
    methods.emplace_back([&] {
        // With a strike, the final spot is not read, and need not be simulated.
        std::vector<double> times = fixings;
        times.push_back(!terms.strike ? expiry : fixings.empty() ? 0 : fixings.back());
        return simulate({.times = times,
                         .value = path_value(terms, market.discount(expiry)),
                         .size = market.spot(),
                         .bounded = terms.strike && terms.option == OptionType::put,
                         .control = geometric_control(terms, fixings, expiry, market)},
                        market, effort);
    });
    return best_reference(methods, market.spot(), effort);
}

}  // namespace ulam::cpu_ref
