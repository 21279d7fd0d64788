#include "io/ore/leg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/books/layout.hpp"
#include "io/ore/assets.hpp"
#include "io/ore/notionals.hpp"
#include "models/rates/indices.hpp"

namespace ulam::io::ore {
namespace {

/// The market's index of ORE's name, or else Ulam's own that it stands for.
rates::RateIndex index_named(const Node& name, const Market& market) {
    constexpr std::pair<std::string_view, std::string_view> built_in[] = {
        {"USD-SOFR", "SOFR"},
        {"EUR-ESTER|EUR-ESTR|EUR-STR", "ESTR"},
        {"GBP-SONIA", "SONIA"},
        {"EUR-EURIBOR-1M", "EURIBOR1M"},
        {"EUR-EURIBOR-3M", "EURIBOR3M"},
        {"EUR-EURIBOR-6M", "EURIBOR6M"},
        {"EUR-EURIBOR-12M|EUR-EURIBOR-1Y", "EURIBOR12M"}};
    if (is_titled(name.text, "CHF-TOIS|DKK-DKKOIS|DKK-CITA|SEK-SIOR|SEK-STINA|BRL-CDI") ||
        name.text.starts_with("USD-SIFMA"))
        refuse_element(name, in_quotes(name.text) +
                                 " has a way of its own to fix or accrue, which is not supported");
    const auto find = [&](std::string_view wanted) {
        return std::ranges::find(market.indices, wanted, &Index::name);
    };
    if (const auto own = find(name.text); own != market.indices.end())
        return rates::completed(*own);
    for (const auto& [names, ours] : built_in) {
        if (!is_titled(name.text, names)) continue;
        if (std::ranges::count(market.curves, name.text, &NamedCurve::name) > 0 &&
            std::ranges::count(market.curves, ours, &NamedCurve::name) == 0)
            refuse_element(name, fmt::format("{} is {} here, so give the market's curve that name",
                                             in_quotes(name.text), ours));
        const auto listed = find(ours);
        return rates::completed(listed == market.indices.end() ? Index{.name = std::string(ours)}
                                                               : *listed);
    }
    refuse_element(name, in_quotes(name.text) +
                             " is not built in: add it to the market's `indices` under that name");
}

/// The US rule takes the end of February as the 30th, and Ulam's bond basis does not.
void require_bond_basis(const Node& counter, std::span<const Date> dates) {
    const auto ends_february = [](Date date) {
        return std::chrono::year_month_day(date).month() == std::chrono::February &&
               date == last_of_month(date);
    };
    for (std::size_t i = 0; i + 1 < dates.size(); ++i) {
        if (!ends_february(dates[i])) continue;
        if (std::chrono::year_month_day(dates[i]).day() ==
                std::chrono::year_month_day(dates[i + 1]).day() &&
            ends_february(dates[i + 1]))
            continue;
        refuse_element(counter,
                       fmt::format("is the US 30/360, which differs from the bond basis, the one "
                                   "priced here, for the period from {}",
                                   to_string(dates[i])));
    }
}

DayCount day_count_in(const Node& counter, std::span<const Date> dates, ActualActual allowed) {
    constexpr std::string_view isda =
        "ACT/ACT|ACT|ActActISDA|ACT/ACT.ISDA|Actual/Actual (ISDA)|ActualActual (ISDA)";
    constexpr std::string_view icma =
        "ActActICMA|ACT/ACT.ICMA|Actual/Actual (ICMA)|ActualActual (ICMA)|"
        "ActActISMA|ACT/ACT.ISMA|Actual/Actual (ISMA)|ActualActual (ISMA)";
    const bool is_icma = allowed == ActualActual::icma;
    const std::pair<std::string_view, DayCount> counters[] = {
        {"A360|ACT/360|Actual/360", DayCount::act_360},
        {"A365|A365F|ACT/365|ACT/365.FIXED|Actual/365 (Fixed)", DayCount::act_365},
        {"30/360 (Bond Basis)", DayCount::thirty_360},
        {"30E/360|30E/360 (Eurobond Basis)|30/360 AIBD (Euro)|30E/360.ICMA|30E/360 ICMA",
         DayCount::thirty_e_360},
        {is_icma ? icma : isda, DayCount::act_act}};
    for (const auto& [names, day_count] : counters) {
        if (is_titled(counter.text, names)) return day_count;
    }
    if (!is_titled(counter.text, "30/360|T360|30/360 US|30/360 (US)|30U/360|30US/360"))
        refuse_element(counter,
                       fmt::format("{} is not supported here: expected A360, A365, 30/360, "
                                   "30E/360 or {}",
                                   in_quotes(counter.text), is_icma ? "ActActICMA" : "ActActISDA"));
    require_bond_basis(counter, dates);
    return DayCount::thirty_360;
}

/// Of `2` or `2D`, and 0 if it is blank.
int business_day_count(const Node& node) {
    if (node.is_blank()) return 0;
    const Tenor span = tenor_in(node);
    if (span.count > 0 && (span.unit != Tenor::Unit::day || folded(node.text).ends_with('w')))
        refuse_element(node, "must be a number of business days");
    return span.count;
}

/// For a schedule that names no frequency, or has one period whatever it names.
Tenor frequency_shown_by(std::span<const Date> dates) {
    const std::size_t middle = (dates.size() - 1) / 2;
    const auto days = static_cast<int>((dates[middle + 1] - dates[middle]).count());
    if (dates.size() == 2) return Tenor::months(days / 28 + 1);
    return days < 25 ? Tenor::days(days)
                     : Tenor::months(static_cast<int>(std::lround(days * 12 / 365.25)));
}

class LegReader {
public:
    LegReader(Elements section, const Market& market)
        : leg_{std::move(section)}, data_(leg_.elements), market_(market) {}

    LegData read(ActualActual allowed) && {
        const Node type = data_.required({"LegType"});
        const bool is_fixed = same_word(type.text, "Fixed");
        if (!is_fixed && !same_word(type.text, "Floating"))
            refuse_element(
                type, in_quotes(type.text) + " is not priced: only Fixed and Floating legs are");
        leg_.currency = currency_in(data_.required({"Currency"}));
        leg_.side = data_.flag("Payer", true) ? PayOrReceive::pay : PayOrReceive::receive;
        data_.expect_flag("StrictNotionalDates", false);
        read_schedule();
        leg_.notionals = notionals_in(data_, leg_.dates.accrual, days_, leg_.dates.roll);
        leg_.day_count = day_count_in(data_.required({"DayCounter"}), leg_.dates.accrual, allowed);
        if (is_fixed) {
            const std::optional<double> rate = data_.constant("FixedLegData/Rates/Rate");
            if (!rate) throw NodeError(type, "FixedLegData/Rates/Rate", "is missing");
            leg_.rate = *rate;
        } else {
            read_floating(data_.section("FloatingLegData"));
        }
        read_payments();
        return std::move(leg_);
    }

private:
    void read_schedule() {
        const Elements schedule = data_.section("ScheduleData");
        LegDates& dates = leg_.dates;
        dates.place = schedule.place();
        dates.accrual = schedule_in(schedule);
        if (dates.accrual.size() < 2) refuse_element(dates.place, "needs two dates or more");
        std::vector<Elements> parts = schedule.sections("Rules|Dates");
        if (parts.size() > 1)
            refuse_element(dates.place, "has several sections, which is not supported for a leg");
        Elements& part = parts.front();
        days_ = business_days_in(part.optional("Calendar"));
        dates.roll = roll_in(part.optional("Convention"), Roll::modified_following);
        const std::vector<Node> written = part.all("StartDate|EndDate|Dates/Date");
        std::vector<Date> unrolled(written.size());
        std::ranges::transform(written, unrolled.begin(), date_in);
        dates.start = std::ranges::min(unrolled);
        dates.end = std::ranges::max(unrolled);
        if (const Node tenor = part.optional("Tenor"); !tenor.is_blank())
            dates.frequency = tenor_in(tenor);
        if (dates.frequency.count == 0 || same_word(part.optional("Rule").text, "Zero"))
            dates.frequency = frequency_shown_by(dates.accrual);
        dates.calendars = {days_.calendar.value_or(Calendar())};
    }

    void read_payments() {
        if (const Node own = data_.optional("PaymentCalendar"); !own.is_blank())
            days_ = business_days_in(own);
        const Roll roll = roll_in(data_.required({"PaymentConvention"}), Roll::following);
        const Node lag = data_.optional("PaymentLag");
        LegDates& dates = leg_.dates;
        dates.payment_lag = business_day_count(lag);
        for (const Date end : std::span(dates.accrual).subspan(1))
            dates.paid.push_back(lagged(end, lag, days_, roll));
        const Node first = data_.optional("ScheduleData/Rules/FirstDate");
        if (!first.is_blank() && dates.paid.front() < market_.date)
            dates.regular_start = after(date_in(first), dates.frequency, -1);
        if (days_.calendar) dates.calendars.push_back(*days_.calendar);
    }

    void read_floating(Elements floating) {
        const Node name = floating.required({"Index"});
        const rates::RateIndex index = index_named(name, market_);
        if (index.currency != leg_.currency)
            refuse_element(name,
                           fmt::format("is of {}, and its leg pays {}, which is not supported",
                                       index.currency, leg_.currency));
        leg_.index = index.name;
        leg_.gearing = floating.constant("Gearings/Gearing").value_or(1);
        if (leg_.gearing <= 0)
            refuse_element(floating.all("Gearings/Gearing").front(), "must be positive");
        leg_.rate = floating.constant("Spreads/Spread").value_or(0) / leg_.gearing;
        leg_.scale = leg_.gearing * accrual_ratio(index.day_count);
        for (double& notional : leg_.notionals) notional *= leg_.scale;

        if (const auto cap = floating.constant("Caps/Cap")) leg_.cap = leg_.strike_at(*cap);
        if (const auto floor = floating.constant("Floors/Floor"))
            leg_.floor = leg_.strike_at(*floor);
        if (leg_.cap && leg_.floor > leg_.cap)
            refuse_element(floating.all("Floors/Floor").front(), "is above the Cap");
        leg_.is_naked = floating.flag("NakedOption", false);
        if (leg_.is_naked && !leg_.has_options())
            refuse_element(floating.required({"NakedOption"}), "is true, with no Cap or Floor");
        index.is_overnight() ? read_overnight(floating, index) : read_term_rate(floating, index);
    }

    /// The leg's accrual over the index's, which must be the same for all periods.
    double accrual_ratio(DayCount of_index) {
        const auto ratio = [&](std::size_t period) {
            const Date start = leg_.dates.accrual[period];
            const Date end = leg_.dates.accrual[period + 1];
            return year_fraction(leg_.day_count, start, end) / year_fraction(of_index, start, end);
        };
        for (std::size_t i = 1; i < leg_.notionals.size(); ++i) {
            if (std::abs(ratio(i) - ratio(0)) < 1e-12) continue;
            refuse_element(data_.required({"DayCounter"}),
                           fmt::format("is not in proportion to the index's {}, which is not "
                                       "supported for a floating leg",
                                       word_of(of_index)));
        }
        return ratio(0);
    }

    static void read_term_rate(Elements& floating, const rates::RateIndex& index) {
        floating.expect_flag("IsInArrears", false);
        floating.expect_flag("HasSubPeriods", false);
        floating.expect("FixingDays", index.spot_lag);
        floating.expect("Lookback", "0D");
        floating.expect("RateCutoff", 0.0);
        // ORE applies these only to overnight rates and to sub-periods.
        floating.ignore({"IsAveraged", "IncludeSpread", "LocalCapFloor", "ObservationShift"});
    }

    void read_overnight(Elements& floating, const rates::RateIndex& index) {
        if (leg_.dates.frequency == Tenor::days(1))
            refuse_element(leg_.dates.place, "has daily periods, which is not supported");
        days_ = {index.calendar};
        floating.expect_flag("IsInArrears", true);
        floating.expect_flag("LocalCapFloor", false);
        floating.ignore({"HasSubPeriods"});
        if (floating.flag("IncludeSpread", false) && leg_.rate != 0)
            refuse_element(floating.required({"IncludeSpread"}),
                           "is true, and only a spread that is added after compounding is priced");
        FloatingTerms& terms = leg_.floating;
        if (floating.flag("IsAveraged", false)) terms.averaging = Averaging::simple;
        terms.lockout_days = business_day_count(floating.optional("RateCutoff"));
        // FixingDays moves the rates back and leaves their weights, as a lookback with no shift.
        const Node fixing_days = floating.optional("FixingDays");
        const int lookback = business_day_count(floating.optional("Lookback"));
        terms.lookback_days = lookback + business_day_count(fixing_days);
        terms.observation_shift = floating.flag("ObservationShift", true) && lookback > 0;
        if (terms.observation_shift && terms.lookback_days > lookback)
            refuse_element(fixing_days, "must be 0 where a Lookback shifts the observations");
    }

    LegData leg_;
    Elements& data_;
    const Market& market_;
    /// The schedule's, until they become those of payments.
    BusinessDays days_;
};

}  // namespace

LegData leg_in(Elements section, const Market& market, ActualActual allowed) {
    return LegReader(std::move(section), market).read(allowed);
}

std::vector<LegData> legs_in(const Elements& data, const Market& market) {
    std::vector<LegData> legs;
    for (Elements& section : data.sections("LegData"))
        legs.push_back(leg_in(std::move(section), market));
    if (legs.empty()) throw NodeError(data.place(), "LegData", "is missing");
    return legs;
}

std::vector<double> condensed(std::vector<double> notionals) {
    if (std::ranges::count(notionals, notionals.front()) == std::ssize(notionals))
        notionals.resize(1);
    return notionals;
}

}  // namespace ulam::io::ore
