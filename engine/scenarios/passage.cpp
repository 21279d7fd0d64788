#include "engine/scenarios/passage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/dates/history.hpp"
#include "models/read_surfaces.hpp"

namespace ulam {
namespace {

Market second_market_of(const Trade& trade, const MarketIndex& to) {
    try {
        return to.market_of(trade);
    } catch (const FieldError& error) {
        throw FieldError(error.field(), "in the second market, " + error.cause());
    }
}

}  // namespace

Passage::Passage(const Trade& trade, const MarketIndex& from, const MarketIndex& to, double years)
    : start_(from.resolve(trade)),
      from_(from.market_of(trade)),
      to_(second_market_of(trade, to)),
      years_(years) {
    require(from_.currency == to_.currency, "currency", "differs between the two markets");
    for (std::size_t i = 0; i < from_.underlyings.size(); ++i) {
        const Underlying& old = from_.underlyings[i];
        const Underlying& next = to_.underlyings[i];
        if (old.future != next.future || old.quanto.has_value() != next.quanto.has_value()) {
            throw FieldError("underlying", fmt::format("'{}' is a future or a quanto in only one "
                                                       "of the two markets",
                                                       old.name));
        }
        // A trade that has expired and is still owed has its last closes for spots.
        ratios_.push_back(start_.market.dates.due ? 1 : next.spot / old.spot);
    }
    if (years == 0) return;
    if (from_.date) {
        for (const Date date : from_.dates.calendar.business_days(*from_.date, *to_.date)) {
            const double time = from_.timeline().years_to(date);
            if (time > same_time && time < years - same_time) closes_.push_back(time);
        }
    }
    closes_.push_back(years);
}

Position Passage::position(const Taken& taken) const {
    Position position = start_;
    Market& market = position.market;
    if (taken.rates) market.rate = to_.rate;
    if (taken.correlation) market.correlation = to_.correlation;
    for (std::size_t i = 0; i < market.underlyings.size(); ++i) {
        Underlying& own = market.underlyings[i];
        const Underlying& next = to_.underlyings[i];
        own.model = taken.vols ? next.model : from_.underlyings[i].model;
        if (own.quanto && taken.vols) own.quanto->fx_vol = next.quanto->fx_vol;
        if (own.quanto && taken.rates) own.quanto->foreign_rate = next.quanto->foreign_rate;
        if (own.quanto && taken.correlation) own.quanto->correlation = next.quanto->correlation;
        std::erase_if(own.dividends, [&](const Dividend& dividend) {
            return years_of(dividend.time) <= years_ + same_time ? taken.time : taken.dividends;
        });
        if (taken.dividends) {
            own.dividend_yield = next.dividend_yield;
            for (Dividend dividend : next.dividends) {
                if (years_of(dividend.time) <= same_time) continue;
                dividend.time = years_of(dividend.time) + years_;
                own.dividends.push_back(dividend);
            }
        }
        // A route steers by the yield, which a future lacks.
        if (taken.time && own.future) {
            own.future = false;
            own.dividend_yield = own.quanto ? own.quanto->foreign_rate : market.rate.value();
        }
        if (taken.spots) own.spot *= ratios_[i];
    }
    read_surfaces(position.terms, market);
    for (std::size_t i = 0; i < market.underlyings.size(); ++i)
        market.underlyings[i].spot = start_.market.underlyings[i].spot;
    return position;
}

double Passage::dividends_received() const {
    if (!std::holds_alternative<Stock>(start_.terms)) return 0;
    double sum = 0;
    const ForwardCurve curve(from_.underlyings.front(), from_);
    for (const ForwardCurve::Drop& drop : curve.drops) {
        if (drop.time <= years_ + same_time) sum += drop.cash + (1 - drop.kept) * curve.spot;
    }
    return sum;
}

Shock Passage::actual_shock(std::vector<double> fixing_times,
                            std::vector<std::string>& warnings) const {
    std::erase_if(fixing_times,
                  [&](double time) { return time <= same_time || time >= years_ - same_time; });
    std::sort(fixing_times.begin(), fixing_times.end());
    const auto same = [](double a, double b) { return b <= a + same_time; };
    fixing_times.erase(std::unique(fixing_times.begin(), fixing_times.end(), same),
                       fixing_times.end());

    const Timeline timeline = to_.timeline();
    const auto is_close = [&](double time) {
        if (!to_.date || std::holds_alternative<double>(to_.dates.expiry.value_or(0.0)))
            return false;
        return std::abs(timeline.years_to(timeline.date_at(time).date) - time) <= same_time;
    };
    Shock shock = {.assets = {}, .years = years_};
    bool is_guessed = false;
    for (std::size_t i = 0; i < ratios_.size(); ++i) {
        AssetShock& asset = shock.assets.emplace_back(AssetShock{.spot = ratios_[i]});
        const Underlying& underlying = start_.market.underlyings[i];
        for (const double time : fixing_times) {
            const std::optional<double> level =
                is_close(time - years_) ? timeline.close(underlying.name, time - years_)
                                        : timeline.find_close(underlying.name, time - years_);
            if (level) asset.route.push_back({time, *level / underlying.spot});
            is_guessed = is_guessed || !level;
        }
        if (years_ > 0) asset.route.push_back({years_, ratios_[i]});
    }
    if (is_guessed) {
        warnings.emplace_back(
            "it has a fixing between the two markets that falls on no close, so that level is "
            "interpolated");
    }
    return shock;
}

}  // namespace ulam
