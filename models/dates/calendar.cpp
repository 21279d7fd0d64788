#include "models/dates/calendar.hpp"

#include <algorithm>
#include <array>

namespace ulam {
namespace {

using namespace std::chrono;

/// Easter Sunday, by the Gregorian computus of Meeus, Jones and Butcher.
Date easter_sunday(year in) {
    const int y = static_cast<int>(in);
    const int golden = y % 19;
    const int century = y / 100;
    const int lunar = (century - (century + 8) / 25 + 1) / 3;
    const int full_moon = (19 * golden + century - century / 4 - lunar + 15) % 30;
    const int to_sunday = (32 + 2 * (century % 4) + 2 * (y % 100 / 4) - full_moon - y % 4) % 7;
    const int late = (golden + 11 * full_moon + 22 * to_sunday) / 451;
    return Date(in / March / 22) + days(full_moon + to_sunday - 7 * late);
}

/// A Saturday's holiday is kept on the Friday, and a Sunday's on the Monday.
Date nearest_weekday(Date date) {
    if (weekday(date) == Saturday) return date - days(1);
    return weekday(date) == Sunday ? date + days(1) : date;
}

Date next_weekday(Date date) {
    while (weekday(date) == Saturday || weekday(date) == Sunday) date += days(1);
    return date;
}

bool is_among(Date date, std::initializer_list<Date> dates) {
    return std::find(dates.begin(), dates.end(), date) != dates.end();
}

bool closes_nyse(Date date, year y, month m) {
    // 11 September, Hurricane Sandy, and days of mourning for four presidents.
    static constexpr std::array<Date, 10> unplanned = {
        2001y / 9 / 11, 2001y / 9 / 12,  2001y / 9 / 13,  2001y / 9 / 14, 2004y / 6 / 11,
        2007y / 1 / 2,  2012y / 10 / 29, 2012y / 10 / 30, 2018y / 12 / 5, 2025y / 1 / 9};
    if (std::binary_search(unplanned.begin(), unplanned.end(), date)) return true;
    switch (static_cast<unsigned>(m)) {
        // A New Year's Day on a Saturday is not made up for.
        case 1: return is_among(date, {nearest_weekday(y / m / 1), y / m / Monday[3]});
        case 2: return date == Date(y / m / Monday[3]);
        case 3:
        case 4: return date == easter_sunday(y) - days(2);
        case 5: return date == Date(y / m / Monday[last]);
        case 6: return y >= 2022y && date == nearest_weekday(y / m / 19);
        case 7: return date == nearest_weekday(y / m / 4);
        case 9: return date == Date(y / m / Monday[1]);
        case 11: return date == Date(y / m / Thursday[4]);
        case 12: return date == nearest_weekday(y / m / 25);
        default: return false;
    }
}

/// The Federal Reserve keeps a Sunday's holiday on the Monday, and is open on the Friday before a
/// Saturday's.
bool closes_us(Date date, year y) {
    const auto kept = [](Date holiday) {
        return weekday(holiday) == Sunday ? holiday + days(1) : holiday;
    };
    return (y >= 2022y && date == kept(y / 6 / 19)) ||
           is_among(date,
                    {kept(y / 1 / 1), y / 1 / Monday[3], y / 2 / Monday[3], y / 5 / Monday[last],
                     kept(y / 7 / 4), y / 9 / Monday[1], y / 10 / Monday[2], kept(y / 11 / 11),
                     y / 11 / Thursday[4], kept(y / 12 / 25)});
}

/// SOFR is published when the US government bond market is open, but never on Good Friday.
bool closes_sofr(Date date, year y, month m) {
    const auto is_kept_on_monday = [&](Date holiday) {
        return date == (weekday(holiday) == Sunday ? holiday + days(1) : holiday);
    };
    switch (static_cast<unsigned>(m)) {
        case 1: return is_kept_on_monday(y / m / 1) || date == Date(y / m / Monday[3]);
        case 2: return date == Date(y / m / Monday[3]);
        case 3:
        case 4: return date == easter_sunday(y) - days(2);
        case 5: return date == Date(y / m / Monday[last]);
        case 6:
            return y >= 2022y ? date == nearest_weekday(y / m / 19) : date == Date(2004y / m / 11);
        case 7: return date == nearest_weekday(y / m / 4);
        case 9: return date == Date(y / m / Monday[1]);
        case 10: return is_among(date, {y / m / Monday[2], 2012y / m / 30});
        case 11: return is_kept_on_monday(y / m / 11) || date == Date(y / m / Thursday[4]);
        case 12: return is_among(date, {nearest_weekday(y / m / 25), 2018y / m / 5});
        default: return false;
    }
}

bool closes_london(Date date, year y, month m) {
    // Jubilees with the spring holidays that they moved, VE Day, and royal occasions.
    static constexpr std::array<Date, 10> proclaimed = {
        2002y / 6 / 3, 2002y / 6 / 4, 2011y / 4 / 29, 2012y / 6 / 4,  2012y / 6 / 5,
        2020y / 5 / 8, 2022y / 6 / 2, 2022y / 6 / 3,  2022y / 9 / 19, 2023y / 5 / 8};
    if (std::binary_search(proclaimed.begin(), proclaimed.end(), date)) return true;
    switch (static_cast<unsigned>(m)) {
        case 1: return date == next_weekday(y / m / 1);
        case 3:
        case 4: return is_among(date, {easter_sunday(y) - days(2), easter_sunday(y) + days(1)});
        case 5:
            if (date == Date(y / m / Monday[1])) return y != 2020y;
            return date == Date(y / m / Monday[last]) && y != 2002y && y != 2012y && y != 2022y;
        case 8: return date == Date(y / m / Monday[last]);
        case 12: {
            const Date christmas = next_weekday(y / m / 25);
            return is_among(date, {christmas, next_weekday(christmas + days(1))});
        }
        default: return false;
    }
}

bool closes_target(Date date, year y, month m) {
    switch (static_cast<unsigned>(m)) {
        case 1:
        case 5: return date == Date(y / m / 1);
        case 3:
        case 4: return is_among(date, {easter_sunday(y) - days(2), easter_sunday(y) + days(1)});
        case 12: return is_among(date, {y / m / 25, y / m / 26, 2001y / m / 31});
        default: return false;
    }
}

}  // namespace

Calendar::Calendar(std::vector<Date> holidays) {
    if (holidays.empty()) return;
    std::sort(holidays.begin(), holidays.end());
    holidays_ = std::make_shared<const std::vector<Date>>(std::move(holidays));
}

Calendar Calendar::joined(const Calendar& other) const {
    Calendar result = holidays_ ? *this : other;
    if (holidays_ && other.holidays_ && holidays_ != other.holidays_) {
        std::vector<Date> both = *holidays_;
        both.insert(both.end(), other.holidays_->begin(), other.holidays_->end());
        result = Calendar(std::move(both));
    }
    result.centres_ = centres_ | other.centres_;
    return result;
}

bool Calendar::is_open(Date date) const {
    if (weekday(date) == Saturday || weekday(date) == Sunday) return false;
    if (holidays_ && std::binary_search(holidays_->begin(), holidays_->end(), date)) return false;
    if (centres_ == 0) return true;
    const year_month_day parts(date);
    const auto has = [&](Centre centre) { return (centres_ & static_cast<unsigned>(centre)) != 0; };
    return !(has(Centre::nyse) && closes_nyse(date, parts.year(), parts.month())) &&
           !(has(Centre::london) && closes_london(date, parts.year(), parts.month())) &&
           !(has(Centre::us) && closes_us(date, parts.year())) &&
           !(has(Centre::target) && closes_target(date, parts.year(), parts.month())) &&
           !(has(Centre::sofr) && closes_sofr(date, parts.year(), parts.month()));
}

Date Calendar::rolled(Date date, Roll roll) const {
    if (roll == Roll::none) return date;
    const auto first_open = [&](days step) {
        Date open = date;
        while (!is_open(open)) open += step;
        return open;
    };
    const days step(roll == Roll::following || roll == Roll::modified_following ? 1 : -1);
    const Date open = first_open(step);
    const bool modified = roll == Roll::modified_following || roll == Roll::modified_preceding;
    const bool turns = modified && year_month_day(open).month() != year_month_day(date).month();
    return turns ? first_open(-step) : open;
}

Date Calendar::advanced(Date date, int days) const {
    for (int i = 0; i < days; ++i) date = rolled(date + Date::duration(1), Roll::following);
    for (int i = 0; i > days; --i) date = rolled(date - Date::duration(1), Roll::preceding);
    return date;
}

std::vector<Date> Calendar::business_days(Date first, Date last) const {
    std::vector<Date> open;
    for (Date date = first; date <= last; date += days(1)) {
        if (is_open(date)) open.push_back(date);
    }
    return open;
}

}  // namespace ulam
