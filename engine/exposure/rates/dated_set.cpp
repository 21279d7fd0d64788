#include "engine/exposure/rates/dated_set.hpp"

#include <bit>
#include <set>

namespace ulam::exposure {

std::vector<std::size_t> DatedSet::currencies() const {
    std::set<std::size_t> places(other_currencies.begin(), other_currencies.end());
    for (const std::size_t place : set->currencies()) places.insert(place);
    return {places.begin(), places.end()};
}

double DatedSet::last_time() const {
    double last = dates.times.back();
    for (const double maturity : set->maturities()) last = std::max(last, maturity);
    return last;
}

rates::Day DatedSet::root() const {
    rates::Day last = rates::nearest_day(dates.times.back());
    if (!joint_times.empty())
        last = std::max(last, static_cast<rates::Day>(std::ceil(365 * joint_times.back())));
    for (const RateMember& member : set->members) {
        if (member.option || member.flows.has_options())
            last = std::max(last, member.flows.last_day());
    }
    return static_cast<rates::Day>(std::bit_ceil(static_cast<unsigned>(last)));
}

double DatedSet::call_fraction() const {
    const double lag = terms->collateral ? 365 * terms->collateral->margin_period : 0;
    return std::round((std::ceil(lag) - lag) * 0x1p20) * 0x1p-20;
}

std::vector<double> DatedSet::days() const {
    const double fraction = call_fraction();
    std::vector<double> result;
    for (const double time : dates.times) {
        const double day = 365 * time;
        const bool is_whole = std::abs(day - std::round(day)) < same_day;
        result.push_back(is_whole ? std::round(day) : std::floor(day) + fraction);
    }
    return result;
}

}  // namespace ulam::exposure
