#pragma once

#include <ql/instruments/barriertype.hpp>
#include <ql/instruments/basketoption.hpp>
#include <ql/instruments/payoffs.hpp>

#include "cpu_ref/quantlib_objects.hpp"
#include "models/knock.hpp"

/// Terms in QuantLib's words.
namespace ulam::cpu_ref {

constexpr ql::Option::Type to_quantlib(OptionType option) {
    return option == OptionType::call ? ql::Option::Call : ql::Option::Put;
}

constexpr ql::Barrier::Type to_quantlib(BarrierType type) {
    if (is_up(type)) return knocks_in(type) ? ql::Barrier::UpIn : ql::Barrier::UpOut;
    return knocks_in(type) ? ql::Barrier::DownIn : ql::Barrier::DownOut;
}

inline shared_ptr<ql::PlainVanillaPayoff> vanilla_payoff(OptionType option, double strike) {
    return ql::ext::make_shared<ql::PlainVanillaPayoff>(to_quantlib(option), strike);
}

inline shared_ptr<ql::BasketPayoff> extreme_payoff(bool on_best, OptionType option, double strike) {
    if (on_best) return ql::ext::make_shared<ql::MaxBasketPayoff>(vanilla_payoff(option, strike));
    return ql::ext::make_shared<ql::MinBasketPayoff>(vanilla_payoff(option, strike));
}

}  // namespace ulam::cpu_ref
