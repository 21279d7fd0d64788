#include "io/ore/leg_trades.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/ore/period_fit.hpp"

namespace ulam::io::ore {
namespace {

/// A swap, a cap or a floor, with the terms that they share.
template <class Product>
Product on_floating_leg(const LegData& leg, const PeriodFit& fit) {
    Product product;
    static_cast<FloatingTerms&>(product) = leg.floating;
    static_cast<PeriodTerms&>(product) = fit.terms;
    product.float_frequency = leg.dates.frequency;
    product.index = leg.index;
    product.notional = condensed(leg.notionals);
    product.start = fit.start;
    product.expiry = fit.end;
    return product;
}

template <class Product>
void add_strip(const LegData& leg, std::optional<double> strike, double quantity,
               std::string ending, Translation& result) {
    if (!strike) return;
    auto strip = on_floating_leg<Product>(leg, fit_periods({&leg.dates, 1}));
    strip.strike = *strike;
    result.trades.push_back({std::move(ending), std::move(strip), quantity, leg.currency});
}

PayOrReceive other_side(PayOrReceive side) {
    return side == PayOrReceive::pay ? PayOrReceive::receive : PayOrReceive::pay;
}

/// The notional of the leg's period that `date` is in.
double notional_on(const LegData& leg, Date date) {
    const std::vector<Date>& bounds = leg.dates.accrual;
    return leg.notionals[std::upper_bound(bounds.begin() + 1, bounds.end() - 1, date) -
                         bounds.begin() - 1];
}

/// The floating notional over the fixed one, which must not change.
double notional_ratio(const LegData& fixed, const LegData& floating) {
    const double largest = std::ranges::max(floating.notionals);
    const double ratio = largest / std::ranges::max(fixed.notionals);
    for (std::size_t i = 0; i < floating.notionals.size(); ++i) {
        const double implied = ratio * notional_on(fixed, floating.dates.accrual[i]);
        if (std::abs(implied - floating.notionals[i]) < 1e-12 * largest) continue;
        throw NodeError(floating.elements.place(), "Notionals",
                        fmt::format("must be above 0 at some time, and in one proportion on both "
                                    "legs, which they are not on {}",
                                    to_string(floating.dates.accrual[i])));
    }
    return ratio;
}

}  // namespace

Swap swap_of(const LegData& fixed, const LegData& floating) {
    auto swap =
        on_floating_leg<Swap>(floating, fit_periods(std::array{fixed.dates, floating.dates}));
    // A swap has one notional, so the fixed rate makes up for any difference between the legs.
    const double ratio = notional_ratio(fixed, floating);
    swap.notional = condensed(fixed.notionals);
    for (double& notional : swap.notional) notional *= ratio;
    swap.fixed = other_side(floating.side);
    swap.fixed_rate = (swap.fixed == fixed.side ? fixed.rate : -fixed.rate) / ratio;
    swap.fixed_frequency = fixed.dates.frequency;
    swap.fixed_day_count = fixed.day_count;
    swap.spread = floating.rate;
    return swap;
}

void add_coupons(const LegData& leg, std::string ending, Translation& result) {
    auto swap = on_floating_leg<Swap>(leg, fit_periods({&leg.dates, 1}));
    swap.fixed = other_side(leg.side);
    swap.fixed_frequency = leg.dates.frequency;
    swap.spread = leg.rate;
    result.trades.push_back({std::move(ending), std::move(swap), 1, leg.currency});
}

void add_cap(const LegData& leg, double quantity, std::string ending, Translation& result) {
    add_strip<Cap>(leg, leg.cap, quantity, std::move(ending), result);
}

void add_floor(const LegData& leg, double quantity, std::string ending, Translation& result) {
    add_strip<Floor>(leg, leg.floor, quantity, std::move(ending), result);
}

void add_leg_options(const LegData& leg, const std::string& ending, Translation& result) {
    // A cap takes from the coupon, but ORE counts a naked cap with no floor as bought.
    const double sign = sign_of(leg.side);
    add_cap(leg, leg.is_naked && !leg.floor ? sign : -sign, ending + "/cap", result);
    add_floor(leg, sign, ending + "/floor", result);
}

std::string leg_ending(std::size_t position) { return fmt::format("/leg{}", position + 1); }

void drop_lone_ending(Translation& result) {
    if (result.trades.size() == 1) result.trades.front().id.clear();
}

}  // namespace ulam::io::ore
