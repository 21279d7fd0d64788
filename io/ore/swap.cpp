#include <algorithm>

#include "io/ore/cross_currency.hpp"
#include "io/ore/leg_trades.hpp"
#include "io/ore/rate_trades.hpp"
#include "io/ore/settlement.hpp"

namespace ulam::io::ore {
namespace {

/// Each fixed leg takes the first floating one of its currency that is left.
Translation swaps_of_coupons(std::span<const LegData> legs) {
    Translation result;
    std::vector<const LegData*> left;
    for (const LegData& leg : legs) {
        if (!leg.is_fixed() && !leg.is_naked) left.push_back(&leg);
    }
    for (std::size_t i = 0; i < legs.size(); ++i) {
        if (!legs[i].is_fixed()) continue;
        const auto partner = std::ranges::find(left, legs[i].currency, &LegData::currency);
        if (partner == left.end())
            refuse_element(legs[i].elements.place(),
                           "is fixed, and is priced only against a floating leg of its currency, "
                           "or against another currency with notionals exchanged");
        result.trades.push_back({result.trades.empty() ? "" : leg_ending(i),
                                 swap_of(legs[i], **partner), 1, legs[i].currency});
        left.erase(partner);
    }
    for (std::size_t i = 0; i < legs.size(); ++i) {
        if (std::ranges::count(left, &legs[i]) > 0) add_coupons(legs[i], leg_ending(i), result);
    }
    return result;
}

}  // namespace

Translation translate_swap(Elements& data, const Market& market) {
    // With no fixing of the exchange rate, cash and delivery are worth the same.
    is_delivered(data, "Settlement", true);
    std::vector<LegData> legs = legs_in(data, market);
    Translation result =
        exchanges_notionals(legs) ? cross_currency_swap_of(legs, market) : swaps_of_coupons(legs);
    for (std::size_t i = 0; i < legs.size(); ++i) add_leg_options(legs[i], leg_ending(i), result);
    drop_lone_ending(result);
    return result;
}

}  // namespace ulam::io::ore
