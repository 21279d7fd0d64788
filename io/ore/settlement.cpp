#include "io/ore/settlement.hpp"

#include <fmt/format.h>

#include "io/ore/schedule.hpp"
#include "io/ore/scripts.hpp"
#include "models/base/limits.hpp"

namespace ulam::io::ore {
namespace {

struct PremiumPaths {
    const char* amount;
    const char* currency;
    const char* date;
};

std::optional<Premium> premium_to_come(Elements& premium, const PremiumPaths& paths,
                                       const Market& market) {
    const Node amount = premium.optional(paths.amount);
    // ORE leaves out a premium that is paid today, too.
    if (amount.is_blank() || number_in(amount) == 0 ||
        date_in(premium.required({paths.date})) <= market.date) {
        premium.ignore({paths.currency, paths.date});
        return std::nullopt;
    }
    const Node day = premium.required({paths.date});
    return Premium{number_in(amount), premium.required({paths.currency}), {date_in(day), day}};
}

void add_premium(const Premium& premium, const Subject& subject, double side,
                 const Subjects& subjects, std::vector<Trade>& trades) {
    const Node& code = premium.currency;
    const CurrencyUnit unit = currency_unit_in(code);
    const Date date = premium.paid.date;
    // One in a third currency is held through that currency's pair with the trade's.
    const bool is_third = unit.currency != subject.currency && unit.currency != subject.base;
    const Subject through =
        is_third ? subjects.pair({.text = unit.currency}, {.text = subject.currency}) : subject;
    if (is_third && !subjects.find(through.name))
        refuse_element(code, fmt::format("a premium that is still to be paid in {} needs {} in the "
                                         "market",
                                         unit.currency, through.name));
    // A forward struck at zero delivers one unit of the base currency.
    trades.push_back({.id = premium_ending(trades.size()),
                      .terms = unit.currency == through.base
                                   ? Terms(Forward{through.name, 0, date})
                                   : Terms(payment_script(through.name, date)),
                      .quantity = -side * premium.amount / unit.in_one,
                      .currency = through.currency});
}

}  // namespace

double side_at(Elements& data, const char* path) {
    return meaning_of<double>(data.required({path}),
                              {{"Long", 1}, {"Short", -1}, {"L", 1}, {"S", -1}});
}

bool is_delivered(Elements& data, const char* path, bool otherwise) {
    const Node word = data.optional(path);
    if (word.is_blank()) return otherwise;
    return meaning_of<bool>(word, {{"Cash", false}, {"Physical", true}, {"C", false}, {"P", true}});
}

PayDay option_pay_day(Elements& data, Date expiry, bool is_at_hit) {
    const Node date = data.optional("OptionData/PaymentData/Dates/Date");
    if (!date.is_blank()) {
        if (is_at_hit) refuse_element(date, "cannot be given for a payment at the hit");
        return {date_in(date), date};
    }
    for (Elements& rules : data.sections("OptionData/PaymentData/Rules[1]")) {
        const Node lag = rules.required({"Lag"});
        if (!is_at_hit) {
            // Both are the expiry, for an option that can be exercised only then.
            rules.ignore({"RelativeTo"});
        } else if (!same_word(rules.optional("RelativeTo").text, "Exercise")) {
            throw NodeError(lag, "RelativeTo", "must be Exercise for a payment at the hit");
        }
        return {lagged(expiry, lag, business_days_in(rules.required({"Calendar"})),
                       roll_in(rules.required({"Convention"}), Roll::following)),
                lag};
    }
    return {expiry};
}

PayDay forward_pay_day(Elements& data, Date maturity, const Subject* fixed_pair) {
    Node lag = data.optional("SettlementData/Rules/PaymentLag");
    Node calendar = data.optional("SettlementData/Rules/PaymentCalendar");
    const Node convention = data.optional("SettlementData/Rules/PaymentConvention");
    if (const Node date = data.optional("SettlementData/Date"); !date.is_blank())
        return {date_in(date), date};
    lag.key = "PaymentLag";
    calendar.key = "PaymentCalendar";
    // ORE's own defaults, where its file of conventions has none for the pair.
    if (fixed_pair && lag.is_blank()) lag.text = "2D";
    if (fixed_pair && calendar.is_blank())
        calendar.text = fixed_pair->base + ',' + fixed_pair->currency;
    return {lagged(maturity, lag, business_days_in(calendar),
                   roll_in(convention, fixed_pair ? Roll::following : Roll::none)),
            lag};
}

void set_payment_lag(Trade& trade, Date expiry, const PayDay& paid, const Subjects& subjects,
                     std::vector<std::string>& warnings) {
    if (paid.date == expiry) return;
    if (paid.date < expiry) refuse_element(paid.source, "puts the payment before the expiry");
    const Market& market = subjects.market();
    std::optional<Calendar>& own = trade.conventions.calendar;
    if (!trade.conventions.start) {
        // It needs no past closes, so the calendar with the fewest holidays serves best.
        own.emplace();
    } else if (!own) {
        own = subjects.calendar_of(underlying_names(trade.terms).front());
    }
    const Calendar calendar = market.holidays.joined(*own);
    const Date day = calendar.rolled(paid.date, Roll::following);
    if (day != paid.date)
        warnings.push_back(
            fmt::format("{}: {} is not a business day, so the payment is discounted from {}",
                        paid.source.key, to_string(paid.date), to_string(day)));
    const auto lag =
        static_cast<double>(calendar.business_days(expiry + Date::duration(1), day).size());
    if (lag > limits::payment_lag)
        refuse_element(paid.source, fmt::format("puts the payment more than {} business days "
                                                "after the expiry",
                                                limits::payment_lag));
    trade.conventions.payment_lag = lag;
}

std::vector<Premium> premiums_to_come(Elements& holder, const Market& market) {
    std::vector<Premium> premiums;
    // The older way, for one premium.
    if (const auto only =
            premium_to_come(holder, {"PremiumAmount", "PremiumCurrency", "PremiumPayDate"}, market))
        premiums.push_back(*only);
    for (Elements& entry : holder.sections("Premiums/Premium")) {
        if (const auto one = premium_to_come(entry, {"Amount", "Currency", "PayDate"}, market)) {
            premiums.push_back(*one);
        } else {
            entry.ignore({"SettlementData/*"});
        }
    }
    return premiums;
}

std::string premium_ending(std::size_t earlier) {
    return earlier == 0 ? "/premium" : fmt::format("/premium{}", earlier + 1);
}

std::vector<Trade> premiums_due(Elements& data, const Subject& subject, double side,
                                const Subjects& subjects) {
    std::vector<Trade> trades;
    for (Elements& option : data.sections("OptionData")) {
        for (const Premium& premium : premiums_to_come(option, subjects.market()))
            add_premium(premium, subject, side, subjects, trades);
    }
    return trades;
}

}  // namespace ulam::io::ore
