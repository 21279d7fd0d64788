#include "tools/bench/swap_book.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "models/rates/market_curves.hpp"

namespace ulam::bench {
namespace {

constexpr Date swap_day = std::chrono::year(2027) / 1 / 4;

NamedCurve quoted_curve(const char* index, double level) {
    NamedCurve curve = {index};
    for (const int years : {1, 2, 3, 4, 5, 7, 10, 12, 15, 20, 25, 30})
        curve.quotes.push_back(
            {QuoteType::swap, Tenor::years(years), level + 0.006 * (1 - std::exp(-years / 8.0))});
    return curve;
}

HullWhite fitted_model(const char* index, double normal_vol) {
    HullWhite model = {.mean_reversion = 0.03, .index = index};
    for (const int years : {1, 2, 5, 10, 15, 20})
        model.swaptions.push_back(
            {Tenor::years(years), Tenor::years(10), normal_vol * std::exp(-0.012 * years)});
    return model;
}

Index with_fixings(const char* name, double level) {
    Index index = {name};
    for (int back = 400; back > 0; --back)
        index.fixings.push_back(
            {swap_day - std::chrono::days(back), level + 0.002 * std::sin(back / 60.0)});
    return index;
}

Market swap_market() {
    Market market = {.date = swap_day, .currency = "USD", .curve = "SOFR"};
    market.curves = {quoted_curve("SOFR", 0.036), quoted_curve("ESTR", 0.02),
                     quoted_curve("EURIBOR6M", 0.022), quoted_curve("SONIA", 0.038)};
    market.indices = {with_fixings("SOFR", 0.038), with_fixings("EURIBOR6M", 0.022),
                      with_fixings("SONIA", 0.04)};
    market.hull_white = fitted_model("SOFR", 0.009);
    market.currencies = {{.name = "EUR",
                          .fx = 1.12,
                          .curve = "ESTR",
                          .fx_vol = 0.11,
                          .hull_white = fitted_model("EURIBOR6M", 0.007)},
                         {.name = "GBP",
                          .fx = 1.3,
                          .curve = "SONIA",
                          .fx_vol = 0.12,
                          .hull_white = fitted_model("SONIA", 0.009)}};
    market.correlations = {{{"USD", "EUR"}, 0.6},     {{"USD", "GBP"}, 0.65},
                           {{"EUR", "GBP"}, 0.7},     {{"EURUSD", "GBPUSD"}, 0.65},
                           {{"USD", "EURUSD"}, -0.2}, {{"USD", "GBPUSD"}, -0.15}};
    build_curves(market);
    return market;
}

}  // namespace

SwapBook::SwapBook(std::size_t trades, bool has_bermudans) {
    constexpr std::array<std::pair<const char*, double>, 3> indices = {
        {{"SOFR", 0.04}, {"EURIBOR6M", 0.026}, {"SONIA", 0.042}}};
    book.name = "swaps";
    book.market = swap_market();
    std::mt19937 random(1);
    const auto below = [&](unsigned end) { return static_cast<int>(random() % end); };
    for (std::size_t i = 0; i < trades; ++i) {
        const auto& [index, level] = indices[i % indices.size()];
        Swaption terms;
        terms.index = index;
        terms.notional = {1e6 * (1 + below(50))};
        terms.fixed = below(2) == 0 ? PayOrReceive::pay : PayOrReceive::receive;
        terms.fixed_rate = level + 1e-4 * (below(200) - 100);
        const Date start = swap_day + std::chrono::days(below(1100) - 1060);
        const int years = 4 + below(26);
        if (!has_bermudans || i % 50 != 0) {
            terms.start = start;
            terms.expiry = Tenor::years(years);
            book.trades.push_back({fmt::format("S{}", i + 1), static_cast<const Swap&>(terms)});
        } else {
            const Date first = after(start, Tenor::years(4));
            for (int year = 0; year < years - 3; ++year)
                terms.exercises.push_back(after(first, Tenor::years(year)) - std::chrono::days(7));
            terms.start = first;
            terms.swap_end = Tenor::years(years - 3);
            terms.expiry = terms.exercises.back();
            book.trades.push_back({fmt::format("B{}", i + 1), terms});
        }
        if (i % 100 == 0) {
            exposure::NettingSet& set = request.sets.emplace_back();
            set.name = fmt::format("C{}", request.sets.size());
            set.credit = {{ir::Curve::Kind::rate, {{5, 0.005 + 1e-4 * below(300)}}}, 0.4};
        }
        request.sets.back().trades.push_back(i);
    }
    std::vector<ulam::Time> dates;
    for (int quarter = 1; quarter <= 120; ++quarter)
        dates.emplace_back(after(swap_day, Tenor::months(3), quarter));
    request.dates = std::move(dates);
}

}  // namespace ulam::bench
