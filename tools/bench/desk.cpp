#include "tools/bench/desk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/dates/fixings.hpp"
#include "tools/bench/desk_parts.hpp"

namespace ulam::bench {
namespace {

constexpr std::size_t desk_names = 40;

/// Closes follow one common factor, as the market's correlations do.
void draw_market(DeskDraws& draws, Market& market, std::vector<risk::FactorHistory>& histories) {
    std::vector<Date> dates;
    std::vector<double> common;
    for (Date date = desk_date - Days(560); date <= desk_date; date += Days(1)) {
        if (weekday_by(date) != date) continue;
        dates.push_back(date);
        common.push_back(draws.normal());
    }
    market = {.date = desk_date,
              .rate = std::vector<Pillar>{{0.25, 0.038}, {1.0, 0.036}, {2.0, 0.035}, {5.0, 0.037}}};
    const auto fixings = std::make_shared<Fixings>();
    std::vector<double> loads;
    for (std::size_t i = 0; i < desk_names; ++i) {
        const std::string name = fmt::format("N{:02}", i);
        const double vol = draws.between(0.18, 0.42);
        const double load = loads.emplace_back(draws.between(0.55, 0.85));
        double spot = draws.between(30, 400);
        risk::Series series = {dates, {}};
        for (std::size_t day = 0; day < dates.size(); ++day) {
            const double move = load * common[day] + std::sqrt(1 - load * load) * draws.normal();
            series.levels.push_back(spot *= std::exp(vol * move / std::sqrt(business_days_a_year)));
            fixings->add(name, dates[day], std::nullopt, spot);
        }
        histories.push_back({{Factor::Kind::spot, name}, std::move(series)});
        market.underlyings.push_back(
            {.name = name,
             .spot = spot,
             .dividend_yield = 0.016,
             .model = LocalVol{desk_surface(spot, vol, draws.between(-0.6, -0.3))}});
    }
    for (std::size_t i = 0; i < desk_names; ++i) {
        std::vector<double>& row = market.correlation.emplace_back();
        for (std::size_t j = 0; j < desk_names; ++j)
            row.push_back(i == j ? 1 : loads[i] * loads[j]);
    }
    market.dates.fixings = fixings;
}

Autocallable draw_note(DeskDraws& draws, const Market& market, std::size_t first, Date start) {
    const std::size_t second = first + 1 + draws.below(desk_names / 2 - 1);
    const std::size_t third = first + desk_names / 2 + draws.below(desk_names / 2);
    Autocallable note = {.underlyings = {},
                         .notional = 1000,
                         .expiry = weekday_by(start + Days(365 * draws.among({2, 3, 4}))),
                         .observations = Periodic{Periodic::Unit::month, 3},
                         .autocall_level = {1},
                         .coupon = draws.between(0.015, 0.035),
                         .coupon_level = 0.7,
                         .memory = true,
                         .knock_in_level = draws.among({0.5, 0.6, 0.65}),
                         .first_call = 4};
    if (draws.below(2) == 0) note.monitoring = Schedule(Periodic{Periodic::Unit::business_day});
    for (const std::size_t place : {first, second, third})
        note.underlyings.push_back(market.underlyings[place % desk_names].name);
    return note;
}

Trade draw_trade(DeskDraws& draws, const Desk& desk, std::size_t number) {
    const std::size_t place = draws.below(desk_names);
    const Underlying& underlying = desk.book.market.underlyings[place];
    const std::string& name = underlying.name;
    const OptionType option = draws.among({OptionType::call, OptionType::put});
    const double strike = std::round(underlying.spot * draws.between(0.8, 1.2));
    const Date listed = desk_date + Days(11 + 28 * draws.among({0, 1, 2, 3, 5, 8, 13, 19, 26}));
    Trade trade = {std::to_string(number), American{name, option, strike, listed}};
    trade.quantity = draws.among({-100, 100}) * static_cast<double>(1 + draws.below(50));
    // Half a round has nearly the mix of a whole one.
    const char kind = "AEAEBANAEAAEAESANAEA"[number % Desk::round];
    if (kind == 'E') trade.terms = European{name, option, strike, listed};
    if (kind == 'A' || kind == 'E') return trade;

    const risk::Series& closes = desk.histories[place].series;
    const std::size_t age = 2 + draws.below(249);
    const Date start = closes.dates[closes.dates.size() - age];
    const Date expiry = weekday_by(start + Days(draws.among({456, 548, 730})));
    trade.conventions.start = start;
    if (kind == 'N') {
        trade.terms = draw_note(draws, desk.book.market, place, start);
        trade.quantity /= 5;
    } else if (kind == 'S') {
        trade.terms =
            Asian{name,
                  option,
                  strike,
                  expiry,
                  Average::arithmetic,
                  Schedule(Periodic{draws.among({Periodic::Unit::week, Periodic::Unit::month})})};
    } else {
        const double low = std::ranges::min(std::span(closes.levels).last(age));
        trade.terms = Barrier{name,
                              option,
                              strike,
                              expiry,
                              low * draws.between(0.7, 0.95),
                              draws.among({BarrierType::down_in, BarrierType::down_out}),
                              Schedule(Periodic{Periodic::Unit::business_day})};
    }
    return trade;
}

}  // namespace

Desk::Desk(std::size_t trades) {
    DeskDraws draws;
    book.name = "desk";
    draw_market(draws, book.market, histories);
    for (std::size_t i = 0; i < trades; ++i) book.trades.push_back(draw_trade(draws, *this, i));
}

}  // namespace ulam::bench
