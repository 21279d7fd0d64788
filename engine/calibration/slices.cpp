#include "engine/calibration/slices.hpp"

#include <algorithm>
#include <map>

#include "engine/calibration/early_exercise.hpp"
#include "models/limits.hpp"

namespace ulam::calibration {
namespace {

/// Nearer than this, a smile is mostly ticks.
constexpr double soonest_expiry = 6.0 / 24 / 365;
constexpr std::size_t fewest_smile_quotes = 3;

Use first_use(const Quote& quote, double years) {
    if (years < soonest_expiry) return Use::expired;
    if (!(quote.bid > 0)) return Use::no_bid;
    if (!(quote.ask > 0)) return Use::no_ask;
    return quote.bid > quote.ask ? Use::crossed : Use::in_the_money;
}

/// An option is worth less than one nearer the money. Of quotes that cannot both be live, the one
/// in more such conflicts goes, or else the one further from the money.
void drop_stale(const Chain& chain, std::vector<VolQuote>& smile, std::vector<Use>& uses) {
    while (!smile.empty()) {
        std::vector<std::pair<int, double>> conflicts;
        for (const VolQuote& one : smile) {
            const Quote& own = chain.quotes[one.quote];
            const auto contradicts = [&](const VolQuote& other) {
                const Quote& theirs = chain.quotes[other.quote];
                const bool is_further = std::abs(one.k) > std::abs(other.k);
                return own.option == theirs.option &&
                       (is_further ? own.bid > theirs.ask : theirs.bid > own.ask);
            };
            conflicts.emplace_back(std::ranges::count_if(smile, contradicts), std::abs(one.k));
        }
        const auto worst = std::ranges::max_element(conflicts);
        if (worst->first == 0) return;
        const auto stale = smile.begin() + (worst - conflicts.begin());
        uses[stale->quote] = Use::stale;
        smile.erase(stale);
    }
}

}  // namespace

double Slice::variance_at_the_money() const {
    std::vector<VolQuote> near = smile;
    std::ranges::sort(near, {}, [](const VolQuote& one) { return std::abs(one.k); });
    near.resize(std::min<std::size_t>(near.size(), 3));
    std::ranges::sort(near, {}, &VolQuote::mid);
    return years * std::pow(near[near.size() / 2].mid, 2);
}

std::vector<Slice> slices_of(const Chain& chain, const Timeline& timeline, std::vector<Use>& uses) {
    std::map<double, std::map<std::pair<double, bool>, std::size_t>> by_years;
    uses.clear();
    for (std::size_t i = 0; i < chain.quotes.size(); ++i) {
        const Quote& quote = chain.quotes[i];
        const double years = timeline.signed_years(quote.expiry, "expiry");
        if (uses.emplace_back(first_use(quote, years)) != Use::in_the_money) continue;
        const auto [entry, is_new] =
            by_years[years].emplace(std::pair(quote.strike, quote.option == OptionType::put), i);
        if (is_new) continue;
        const Quote& earlier = chain.quotes[entry->second];
        const bool is_tighter = quote.ask - quote.bid < earlier.ask - earlier.bid;
        uses[is_tighter ? std::exchange(entry->second, i) : i] = Use::repeated;
    }
    std::vector<Slice> slices;
    for (const auto& [years, quotes] : by_years) {
        Slice& slice =
            slices.emplace_back(Slice{chain.quotes[quotes.begin()->second].expiry, years});
        for (const auto& entry : quotes) slice.quotes.push_back(entry.second);
    }
    return slices;
}

void imply_smile(const Chain& chain, const Timeline& timeline, Slice& slice,
                 std::vector<Use>& uses) {
    const EarlyExercise exercise(chain, slice, timeline);
    const double root_years = std::sqrt(slice.years);
    for (const std::size_t i : slice.quotes) {
        const Quote& quote = chain.quotes[i];
        const double k = std::log(quote.strike / slice.forward);
        if ((k < 0) != (quote.option == OptionType::put)) continue;
        const std::optional<double> mid = exercise.deviation(quote, (quote.bid + quote.ask) / 2);
        uses[i] = mid && *mid < limits::vol * root_years ? Use::fitted : Use::no_volatility;
        if (uses[i] != Use::fitted) continue;
        slice.smile.push_back({i, k, exercise.deviation(quote, quote.bid).value_or(0) / root_years,
                               *mid / root_years,
                               exercise.deviation(quote, quote.ask).value_or(2 * *mid) / root_years,
                               exact::normal_cdf(sign_of(quote.option) * (*mid / 2 - k / *mid))});
    }
    drop_stale(chain, slice.smile, uses);
    if (slice.smile.size() >= fewest_smile_quotes) return;
    for (const VolQuote& one : slice.smile) uses[one.quote] = Use::too_few;
    slice.smile.clear();
}

}  // namespace ulam::calibration
