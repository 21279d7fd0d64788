#include "cpu_ref/rates/calibration.hpp"

#include <ql/math/solvers1d/brent.hpp>
#include <ql/pricingengines/blackformula.hpp>

#include <cmath>
#include <stdexcept>

#include "cpu_ref/rates/rights.hpp"

namespace ulam::cpu_ref::quantlib_rates {
namespace {

/// A payer's swap of notional 1 at its forward rate, and Bachelier's price of the option on it.
struct AtTheMoney {
    ql::Date expiry;
    CashFlows flows;
    double price;
};

AtTheMoney at_the_money(const SwaptionQuote& quote, const ProjectedIndex& index,
                        const CurveHandle& discount) {
    const ql::Date today = discount->referenceDate();
    const ql::Date expiry = index.quantlib->fixingCalendar().adjust(
        today + to_quantlib(quote.expiry), roll_of_tenor(quote.expiry));
    const auto flows_at = [&](double rate) {
        Swap swap;
        swap.notional = {1};
        swap.fixed_rate = rate;
        return swap_flows(swap, quote.tenor, index, expiry, expiry);
    };
    const double floating = present_value(flows_at(0), discount);
    const double annuity = floating - present_value(flows_at(1), discount);
    const double forward = floating / annuity;
    const double deviation = quote.normal_vol * std::sqrt(years_between(today, expiry));
    return {expiry, flows_at(forward),
            ql::bachelierBlackFormula(ql::Option::Call, forward, forward, deviation, annuity)};
}

ShortRateModel fitted_model(const HullWhite& given, const CurveHandle& discount, Curves& curves) {
    constexpr std::size_t cells = 2048;
    const ProjectedIndex index = curves.index(given.index);
    std::vector<double> times;
    std::vector<double> vols;
    for (const SwaptionQuote& quote : given.swaptions) {
        const AtTheMoney swaption = at_the_money(quote, index, discount);
        std::vector<ExerciseDay> days = {{swaption.expiry, {}}};
        for (const CashFlow& flow : swaption.flows) days.front().flows.push_back(&flow);
        times.push_back(years_between(curves.today(), swaption.expiry));
        vols.push_back(0);
        const auto miss_at = [&](double vol) {
            vols.back() = vol;
            const ShortRateModel model(curves.today(), given.mean_reversion, times, vols);
            return right_value_on_grid(days, model, discount, cells) - swaption.price;
        };
        ql::Brent solver;
        solver.setLowerBound(0);
        const double vol = solver.solve(miss_at, 1e-13, quote.normal_vol, 1e-3);
        vols.back() = vol;
    }
    return {curves.today(), given.mean_reversion, times, vols};
}

}  // namespace

ShortRateModel short_rate_of(const std::string& code, Curves& curves) {
    const std::optional<HullWhite> given = curves.currency(code).hull_white;
    if (!given) throw std::invalid_argument("the trade's currency has no `hull_white`");
    if (!given->vol) return fitted_model(*given, curves.discount(code), curves);
    if (const auto* flat = std::get_if<double>(&*given->vol))
        return {curves.today(), given->mean_reversion, {1}, {*flat}};
    const Timeline timeline(curves.market().date);
    std::vector<double> times;
    std::vector<double> vols;
    for (const Pillar& pillar : std::get<std::vector<Pillar>>(*given->vol)) {
        times.push_back(timeline.years(pillar.time, "time"));
        vols.push_back(pillar.value);
    }
    return {curves.today(), given->mean_reversion, times, vols};
}

}  // namespace ulam::cpu_ref::quantlib_rates
