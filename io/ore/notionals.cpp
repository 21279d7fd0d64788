#include "io/ore/notionals.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ulam::io::ore {
namespace {

/// Each amount holds from its `startDate`, or else from the next period, until another does.
std::vector<double> listed_notionals(const Elements& leg, std::span<const Date> starts,
                                     const BusinessDays& days, Roll roll) {
    std::vector<Elements> entries = leg.sections("Notionals/Notional");
    if (entries.empty()) throw NodeError(leg.place(), "Notionals/Notional", "is missing");
    const bool is_dated = entries.size() > 1 && !entries[1].attribute("startDate").is_blank();
    if (!is_dated && entries.size() > starts.size())
        refuse_element(entries.back().place(),
                       fmt::format("has {} amounts for {} periods", entries.size(), starts.size()));
    std::vector<double> notionals(starts.size());
    Date previous = Date::min();
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const Node amount = entries[i].optional(".");
        if (amount.is_blank()) refuse_element(entries[i].place(), "is empty");
        if (number_in(amount) < 0) refuse_element(amount, "is negative: Payer says who pays");
        const Node from = entries[i].attribute("startDate");
        if (entries.size() > 1 && from.is_blank() == (is_dated && i > 0))
            refuse_element(from, "must be on every Notional but the first, or on none");
        auto first = static_cast<std::ptrdiff_t>(i);
        if (is_dated && i > 0) {
            const Date date = days.rolled(date_in(from), roll);
            if (date < previous) refuse_element(from, "is earlier than the one before it");
            previous = date;
            first = std::ranges::lower_bound(starts, date) - starts.begin();
        }
        std::fill(notionals.begin() + first, notionals.end(), number_in(amount));
    }
    return notionals;
}

/// Applies one `AmortizationData`. After its first fall, it overrides the listed amounts.
void amortise(Elements& block, std::span<const Date> starts, std::vector<double>& notionals) {
    enum class Fall : std::uint8_t { amount, of_initial, of_previous };
    const Fall fall = meaning_of<Fall>(block.required({"Type"}),
                                       {{"FixedAmount", Fall::amount},
                                        {"RelativeToInitialNotional", Fall::of_initial},
                                        {"RelativeToPreviousNotional", Fall::of_previous}});
    const double value = number_in(block.required({"Value"}));
    const Node from = block.optional("StartDate");
    const Node until = block.optional("EndDate");
    const Node frequency = block.optional("Frequency");
    const Date first = from.is_blank() ? Date::min() : date_in(from);
    const Date end = until.is_blank() ? Date::max() : date_in(until);
    const Tenor gap = frequency.is_blank() ? Tenor::days(0) : tenor_in(frequency);
    const bool may_underflow = block.flag("Underflow", false);
    // ORE's allowance for dates that have rolled.
    constexpr Date::duration slack(4);

    std::optional<Date> last;
    for (std::size_t i = 1; i < starts.size(); ++i) {
        if (last) notionals[i] = notionals[i - 1];
        if (starts[i] < first || starts[i] >= end) continue;
        if (last && starts[i] <= after(*last, gap) - slack) continue;
        const double base =
            fall == Fall::amount ? 1 : notionals[fall == Fall::of_initial ? 0 : i - 1];
        const double left = notionals[i - 1] - value * base;
        if (left < 0 && (may_underflow || fall == Fall::of_previous))
            refuse_element(block.required({"Value"}), "takes the notional below 0");
        notionals[i] = std::max(left, 0.0);
        last = starts[i];
    }
}

}  // namespace

std::vector<double> notionals_in(const Elements& leg, std::span<const Date> dates,
                                 const BusinessDays& days, Roll roll) {
    const std::span<const Date> starts = dates.first(dates.size() - 1);
    std::vector<double> notionals = listed_notionals(leg, starts, days, roll);
    for (Elements& block : leg.sections("Amortizations/AmortizationData"))
        amortise(block, starts, notionals);
    return notionals;
}

}  // namespace ulam::io::ore
