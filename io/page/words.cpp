#include "io/page/words.hpp"

#include <algorithm>
#include <map>

namespace ulam::page {
namespace {

using Glossary = std::map<std::string_view, std::string_view>;

/// Names that need more than spaces, and those that may stand among a user's.
const Glossary& whole_names() {
    static const Glossary names = {{"1 core vs QL", "One core against QuantLib"},
                                   {"CPU 1 core", "CPU, one core"},
                                   {"CPU all", "CPU, all cores"},
                                   {"ES", "Shortfall"},
                                   {"atm_vol", "At-the-money volatility"},
                                   {"autocall", "Autocall"},
                                   {"barrier_hit", "Barrier hit"},
                                   {"best_of", "Best-of"},
                                   {"cold vs CPU all", "Cold GPU against all cores"},
                                   {"cross_currency_swap", "Cross-currency swap"},
                                   {"delta_forward", "Forward delta"},
                                   {"delta_forward_pa", "Forward delta, premium-adjusted"},
                                   {"delta_as_quoted", "Delta as quoted"},
                                   {"delta_spot", "Spot delta"},
                                   {"delta_spot_pa", "Spot delta, premium-adjusted"},
                                   {"effective_epe", "Effective EPE"},
                                   {"ends", "Chance that it ends"},
                                   {"exercise_bias", "Bias of the exercise rule"},
                                   {"expected_life", "Expected life"},
                                   {"finite_differences", "Finite differences"},
                                   {"from_value", "Value before"},
                                   {"held_pnl", "P&L if held unchanged"},
                                   {"id", "Trade"},
                                   {"implied_vol", "Implied volatility"},
                                   {"in_spread", "Within the spread"},
                                   {"issuer_exercise", "Called by the issuer"},
                                   {"knock_in", "Knock-in"},
                                   {"knock_out", "Knock-out"},
                                   {"monte-carlo", "Monte Carlo"},
                                   {"monte_carlo", "Monte Carlo"},
                                   {"netting_set", "Netting set"},
                                   {"peak_pfe", "Peak PFE"},
                                   {"present_value", "Present value"},
                                   {"residual", "Unexplained"},
                                   {"slv", "Stochastic local volatility"},
                                   {"solution_error", "Its error"},
                                   {"std_error", "Standard error"},
                                   {"step_bias", "Bias of the steps"},
                                   {"to_value", "Value after"},
                                   {"value_spread", "Spread of the value"},
                                   {"warm vs CPU all", "Warm GPU against all cores"},
                                   {"warm vs QL", "Warm GPU against QuantLib"},
                                   {"worst_of", "Worst-of"}};
    return names;
}

const Glossary& single_words() {
    static const Glossary words = {{"atm", "at the money"},
                                   {"bergomi", "Bergomi"},
                                   {"bf10", "10-delta butterfly"},
                                   {"bf25", "25-delta butterfly"},
                                   {"cva", "CVA"},
                                   {"dva", "DVA"},
                                   {"ee", "EE"},
                                   {"ene", "ENE"},
                                   {"epe", "EPE"},
                                   {"es", "shortfall"},
                                   {"fba", "FBA"},
                                   {"fca", "FCA"},
                                   {"fx", "FX"},
                                   {"pfe", "PFE"},
                                   {"pnl", "P&L"},
                                   {"rms", "RMS"},
                                   {"rr10", "10-delta risk reversal"},
                                   {"rr25", "25-delta risk reversal"},
                                   {"scholes", "Scholes"},
                                   {"var", "VaR"},
                                   {"vol", "volatility"}};
    return words;
}

/// The ending of a name that gives a Greek's unit or marks an error, and its words. Null if none.
const Glossary::value_type* ending_in(std::string_view name) {
    static const Glossary endings = {{"_1bp", " (1 bp)"},
                                     {"_1d", " (1 day)"},
                                     {"_1pct", " (1%)"},
                                     {"_cash", " (cash)"},
                                     {"_std_error", ", standard error"}};
    const auto found =
        std::ranges::find_if(endings, [&](const auto& one) { return name.ends_with(one.first); });
    return found == endings.end() ? nullptr : &*found;
}

}  // namespace

std::string in_words(std::string_view name) {
    if (const auto whole = whole_names().find(name); whole != whole_names().end())
        return std::string(whole->second);
    if (const auto* ending = ending_in(name))
        return in_words(name.substr(0, name.size() - ending->first.size())).append(ending->second);
    std::string text;
    while (!name.empty()) {
        const std::string_view word = name.substr(0, name.find('_'));
        const auto known = single_words().find(word);
        text.append(text.empty() ? "" : " ")
            .append(known == single_words().end() ? word : known->second);
        name.remove_prefix(std::min(word.size() + 1, name.size()));
    }
    // A word such as "cuBLAS" has its own capitals.
    const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
    if (!text.empty() && text[0] >= 'a' && text[0] <= 'z' &&
        std::ranges::none_of(text.substr(0, text.find(' ')), is_capital))
        text[0] = static_cast<char>(text[0] - 'a' + 'A');
    return text;
}

std::string in_words_if_known(std::string_view name) {
    return whole_names().contains(name) || single_words().contains(name) || ending_in(name)
               ? in_words(name)
               : std::string(name);
}

}  // namespace ulam::page
