#include "models/rates/valuation.hpp"

#include "models/base/black.hpp"
#include "models/rates/exercise.hpp"
#include "models/rates/growth.hpp"

namespace ulam::rates {

double discount_factor(std::size_t currency, Day day, const RateMarket& market) {
    if (day <= market.elapsed()) return 1;
    const DiscountCurve& curve = market.discount(currency);
    return market.elapsed() == 0 ? curve(day) : curve(day) / curve(market.elapsed());
}

double reset_factor(const Flow& flow, const Leg& leg, const RateMarket& market) {
    if (!flow.reset) return 1;
    const auto forward_of = [&](std::size_t currency) {
        return market.currencies()[currency].fx * discount_factor(currency, *flow.reset, market);
    };
    return forward_of(leg.reset_currency) / forward_of(leg.currency);
}

double expected_amount(const Flow& flow, const Leg& leg, const RateMarket& market) {
    const auto [amount, floating] = project(flow, leg, market.curves()[leg.curve].factors);
    if (leg.option_sign == 0) return amount * reset_factor(flow, leg, market);
    // The growth is lognormal, so a caplet is a call on it.
    const double variance = growth_variance(flow, leg, market.currencies()[leg.currency].model);
    const double strike = floating - amount;
    const InTheMoney parts = black(leg.option_sign, floating, strike, variance);
    return leg.option_sign * (parts.asset - strike * parts.cash);
}

double value_of(const CashFlows& trade, const RateMarket& market) {
    const auto& currencies = market.currencies();
    double value = 0;
    for (const Leg& leg : trade.legs) {
        double sum = 0;
        for (const Flow& flow : leg.flows)
            sum += expected_amount(flow, leg, market) *
                   discount_factor(leg.currency, flow.pay, market);
        value += sum * (currencies[leg.currency].fx / currencies[trade.currency].fx);
    }
    if (!trade.right) return value;
    const Leg& leg = trade.right->underlying;
    const Deflated right(*trade.right, market.discount(leg.currency),
                         market.curves()[leg.curve].factors, currencies[leg.currency].model);
    return value + trade.right->sign * right.value();
}

}  // namespace ulam::rates
