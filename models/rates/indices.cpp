#include "models/rates/indices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/dates/fixings.hpp"
#include "models/products/rate_terms.hpp"

namespace ulam::rates {
namespace {

const std::vector<RateIndex>& built_in_indices() {
    using enum DayCount;
    constexpr Tenor overnight = Tenor::days(1);
    const auto euribor = [](int months) {
        return RateIndex{fmt::format("EURIBOR{}M", months),
                         "EUR",
                         Tenor::months(months),
                         act_360,
                         Calendar(Centre::target),
                         2,
                         0,
                         thirty_360};
    };
    static const std::vector<RateIndex> all = {
        {"SOFR", "USD", overnight, act_360, Calendar(Centre::sofr), 2, 2, act_360},
        {"ESTR", "EUR", overnight, act_360, Calendar(Centre::target), 2, 1, act_360},
        {"SONIA", "GBP", overnight, act_365, Calendar(Centre::london), 0, 0, act_365},
        euribor(1),
        euribor(3),
        euribor(6),
        euribor(12)};
    return all;
}

const RateIndex* built_in_index(std::string_view name) {
    const auto found = std::ranges::find(built_in_indices(), name, &RateIndex::name);
    return found == built_in_indices().end() ? nullptr : &*found;
}

}  // namespace

std::optional<double> RateIndex::find_fixing(Date date) const {
    if (const auto listed = fixings.find(date); listed != fixings.end()) return listed->second;
    return closes ? closes->find(name, {date, TimeOfDay::zero()}, TimeOfDay::zero()) : std::nullopt;
}

double RateIndex::fixing(Date date) const {
    if (const std::optional<double> rate = find_fixing(date)) return *rate;
    throw FieldError(
        "fixings",
        fmt::format("{} has no fixing for {}{}", name, to_string(date),
                    closes
                        ? " in " + closes->source() + " or the market's `indices`"
                        : ": give past rates with --fixings FILE, or in the market's `indices`"));
}

RateIndex completed(const Index& given) {
    const RateIndex* usual = built_in_index(given.name);
    if (!usual) {
        const auto need = [](bool is_given, std::string_view field) {
            require(is_given, field, "is missing, and the index is not a built-in one");
        };
        need(!given.currency.empty(), "currency");
        need(given.tenor.has_value(), "tenor");
        need(given.day_count.has_value(), "day_count");
        need(given.calendar.has_value(), "calendar");
        need(given.spot_lag.has_value(), "spot_lag");
    }
    RateIndex index =
        usual ? *usual
              : RateIndex{given.name, {}, {}, {}, {}, 0, 0, given.day_count.value_or(DayCount())};
    if (!given.currency.empty()) index.currency = given.currency;
    index.tenor = given.tenor.value_or(index.tenor);
    check(index.tenor, "tenor");
    index.day_count = given.day_count.value_or(index.day_count);
    index.calendar = given.calendar.value_or(index.calendar);
    index.fixed_day_count = given.fixed_day_count.value_or(index.fixed_day_count);
    check_business_days(given.spot_lag.value_or(0), "spot_lag");
    check_business_days(given.payment_lag.value_or(0), "payment_lag");
    index.spot_lag = static_cast<int>(given.spot_lag.value_or(index.spot_lag));
    index.payment_lag = static_cast<int>(given.payment_lag.value_or(index.payment_lag));
    for (const auto& [date, rate] : given.fixings) {
        check_rate(rate, "fixings");
        if (index.fixings.emplace(date, rate).first->second != rate)
            throw FieldError("fixings", "has two rates for " + to_string(date));
    }
    return index;
}

std::vector<RateIndex> indices_of(const Market& market) {
    std::vector<RateIndex> indices;
    for (const Index& given : market.indices) {
        if (std::ranges::count(indices, given.name, &RateIndex::name) > 0)
            throw FieldError("indices", fmt::format("'{}' is listed twice", given.name));
        indices.push_back(completed(given));
    }
    for (const RateIndex& usual : built_in_indices()) {
        if (std::ranges::count(indices, usual.name, &RateIndex::name) == 0)
            indices.push_back(usual);
    }
    for (RateIndex& index : indices) {
        index.calendar = index.calendar.joined(market.holidays);
        index.closes = market.dates.fixings;
    }
    return indices;
}

std::string currency_of_index(const Market& market, std::string_view name) {
    const auto listed = std::ranges::find(market.indices, name, &Index::name);
    if (listed != market.indices.end() && !listed->currency.empty()) return listed->currency;
    const RateIndex* usual = built_in_index(name);
    return usual ? usual->currency : std::string();
}

}  // namespace ulam::rates
