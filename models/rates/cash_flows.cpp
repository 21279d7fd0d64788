#include "models/rates/cash_flows.hpp"

#include <algorithm>
#include <span>

namespace ulam::rates {

Projection project(const Flow& flow, const Leg& leg, const DiscountCurve& curve) {
    if (flow.units == 0) return {flow.sure, 0};
    const bool is_compounded = leg.averaging == Averaging::compound;
    double growth = flow.night_count == 0 ? curve(flow.start) / curve(flow.end) : 1;
    for (const Night& night : std::span(leg.nights).subspan(flow.first_night, flow.night_count)) {
        const double interest = night.weight * (curve(night.start) / curve(night.end) - 1);
        growth += is_compounded ? growth * interest : interest;
    }
    // An average is about the logarithm of the compounded growth, so it moves as `units` would.
    return {flow.sure + flow.units * growth, flow.units * (is_compounded ? growth : 1)};
}

Day CashFlows::last_day() const {
    Day last = 0;
    for_each_leg([&](const Leg& leg) {
        for (const Flow& flow : leg.flows) last = std::max({last, flow.pay, flow.end});
    });
    return last;
}

std::size_t CashFlows::flow_count() const {
    std::size_t count = 0;
    for_each_leg([&](const Leg& leg) { count += leg.flows.size() + leg.nights.size(); });
    return count;
}

double CashFlows::gross() const {
    double sum = 0;
    for_each_leg([&](const Leg& leg) {
        for (const Flow& flow : leg.flows) sum += std::abs(flow.sure) + std::abs(flow.units);
    });
    return sum;
}

bool CashFlows::has_options() const {
    return right || std::ranges::any_of(legs, [](const Leg& leg) {
               return leg.option_sign != 0 && std::ranges::any_of(leg.flows, &Flow::units);
           });
}

bool CashFlows::depends_on(std::size_t place_of_currency) const {
    bool depends = false;
    for_each_leg([&](const Leg& leg) {
        depends = depends || (leg.currency == place_of_currency && !leg.flows.empty());
    });
    return depends;
}

}  // namespace ulam::rates
