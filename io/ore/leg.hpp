#pragma once

#include "io/ore/schedule.hpp"
#include "models/market.hpp"
#include "models/products/rate_terms.hpp"

namespace ulam::io::ore {

/// When a leg accrues and pays in ORE, and the conventions that gave those days.
struct LegDates {
    /// Its `ScheduleData`, for messages.
    Node place = {};
    /// The periods' bounds, rolled.
    std::vector<Date> accrual = {};
    /// One for each period.
    std::vector<Date> paid = {};

    /// Not rolled.
    Date start = {};
    Date end = {};
    /// A whole period before the `FirstDate`, if the first period has been paid. The leg is worth
    /// the same with this start, from which its later dates count.
    std::optional<Date> regular_start = {};
    Tenor frequency = {};
    Roll roll = Roll::none;
    int payment_lag = 0;
    /// Those of its schedule and of its payments.
    std::vector<Calendar> calendars = {};
};

/// A `LegData` of the type `Fixed` or `Floating`.
///
/// A floating coupon N·τ·(g·L + s) is restated with no gearing g, and on the index's own accrual
/// τ′, as (N·g·τ/τ′)·τ′·(L + s/g). Its cap and floor become strikes on L.
struct LegData {
    /// The section, for what only some trades allow, and for messages.
    Elements elements;
    std::string currency = {};
    PayOrReceive side = PayOrReceive::pay;
    LegDates dates = {};
    /// One for each period.
    std::vector<double> notionals = {};
    /// A fixed leg's rate, or a floating one's spread.
    double rate = 0;
    /// Of a fixed leg. ICMA's Actual/Actual, which only a bond may have, is `act_act` too.
    DayCount day_count = DayCount::act_360;

    /// Ulam's name for it. Empty for a fixed leg.
    std::string index = {};
    /// Only the terms of overnight rates are set.
    FloatingTerms floating = {};
    /// g·τ/τ′, which `notionals` include.
    double scale = 1;
    double gearing = 1;
    std::optional<double> cap = {};
    std::optional<double> floor = {};
    /// The leg pays only its cap and floor.
    bool is_naked = false;

    [[nodiscard]] bool is_fixed() const { return index.empty(); }
    [[nodiscard]] bool has_options() const { return cap || floor; }
    /// The index's level at which the coupon's rate is `level`.
    [[nodiscard]] double strike_at(double level) const { return level / gearing - rate; }
};

/// What Actual/Actual can mean for a trade: Ulam's is ICMA's in a bond, and ISDA's elsewhere.
enum class ActualActual : std::uint8_t { isda, icma };

/// These throw `FieldError`.
LegData leg_in(Elements section, const Market& market, ActualActual allowed = ActualActual::isda);
/// Those directly under `data`. Never empty.
std::vector<LegData> legs_in(const Elements& data, const Market& market);

/// One number if all are the same.
std::vector<double> condensed(std::vector<double> notionals);

}  // namespace ulam::io::ore
