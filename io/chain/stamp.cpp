#include "io/chain/stamp.hpp"

#include <regex>

#include "io/text.hpp"

namespace ulam::io {
namespace {

using namespace std::chrono_literals;
using std::chrono::sys_seconds;

/// By the rule since 2007.
bool is_summer_in_new_york(sys_seconds universal) {
    using namespace std::chrono;
    const year y = year_month_day(floor<days>(universal)).year();
    return universal >= Date(y / March / Sunday[2]) + 7h &&
           universal < Date(y / November / Sunday[1]) + 6h;
}

}  // namespace

std::optional<Stamp> parse_stamp(std::string_view text, std::optional<DateOrder> order) {
    constexpr std::size_t longest = 100;
    if (text.size() > longest) return std::nullopt;
    if (text.starts_with("Date:")) text = trim(text.substr(5));
    if (const auto date = parse_date(text, order)) return Stamp{*date};
    static const std::regex form(
        R"((.*?)(?: at | @ | |T)(\d\d?:[\d:.]+(?: ?[AP]M)?) ?(?:([ECP])[SD]?T|(GMT|UTC|Z)?(?:([-+]\d\d?):?(\d\d)?)?))");
    std::match_results<std::string_view::const_iterator> parts;
    if (!std::regex_match(text.begin(), text.end(), parts, form)) return std::nullopt;
    const auto date = parse_date(parts.str(1), order);
    const auto time = parse_time_of_day(parts.str(2));
    if (!date || !time) return std::nullopt;
    sys_seconds when = *date + *time + (parts[3] == "C" ? 1h : parts[3] == "P" ? 3h : 0h);
    if (parts[4].matched || parts[5].matched) {
        if (parts[5].matched) when -= 1h * std::stoi(parts.str(5));
        if (parts[6].matched) when -= 1min * std::stoi(parts.str(5)[0] + parts.str(6));
        when -= is_summer_in_new_york(when) ? 4h : 5h;
    }
    const Date day = std::chrono::floor<std::chrono::days>(when);
    return Stamp{day, when - day};
}

Stamp last_trading(Stamp stamp) {
    const Calendar nyse(Centre::nyse);
    const bool is_early = stamp.time && *stamp.time < 9h + 30min;
    if (is_early || !nyse.is_open(stamp.date))
        return {nyse.rolled(stamp.date - Date::duration(1), Roll::preceding)};
    return stamp.time >= 16h ? Stamp{stamp.date} : stamp;
}

}  // namespace ulam::io
