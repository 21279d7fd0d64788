#include "engine/risk/scope.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "engine/risk/history_checks.hpp"
#include "models/market/currencies.hpp"

namespace ulam::risk {
namespace {

using Used = std::vector<const FactorHistory*>;
/// Why a factor's series cannot be used.
using UnfitFactors = std::map<Factor, std::string>;

std::string first_few(const std::set<std::string>& names) {
    const std::ptrdiff_t shown = std::min<std::ptrdiff_t>(std::ssize(names), 5);
    return fmt::format("{}", fmt::join(names.begin(), std::next(names.begin(), shown), ", ")) +
           (shown < std::ssize(names) ? fmt::format(" and {} more", std::ssize(names) - shown)
                                      : "");
}

/// Finds the histories that a trade uses.
class HistoryIndex {
public:
    HistoryIndex(std::span<const FactorHistory> histories, const Market& market) : market_(market) {
        for (const FactorHistory& history : histories) {
            if (!history.series.dates.empty())
                known_[{history.factor.kind, history.factor.name}].push_back(&history);
        }
        // The tenors of a curve take the place of one series for all of it.
        for (auto& entry : known_) {
            Used& all = entry.second;
            const auto is_parallel = [](const FactorHistory* one) {
                return one->factor.tenor == 0;
            };
            if (!std::ranges::all_of(all, is_parallel)) std::erase_if(all, is_parallel);
        }
        for (const Currency& currency : market.currencies) {
            for (const std::string& name : pairs_of(currency.name, market)) {
                if (known_.contains({Factor::Kind::spot, name}))
                    exchange_rates_.emplace(currency.name, Factor{Factor::Kind::spot, name});
            }
        }
    }

    /// Adds the histories of this kind and name to `used`, and returns whether there are any.
    bool add(const Factor& factor, Used& used) const {
        const auto found = known_.find(factor);
        if (found != known_.end())
            used.insert(used.end(), found->second.begin(), found->second.end());
        return found != known_.end();
    }

    /// As `add`, for a currency's price in the reporting currency, which itself needs no history.
    bool add_currency(const std::string& currency, Used& used) const {
        const auto found = exchange_rates_.find(currency);
        return currency == market_.currency ||
               (found != exchange_rates_.end() && add(found->second, used));
    }

    /// An exchange rate's spot is that of its two currencies, where both have a history.
    bool add_spot(const Factor& factor, Used& used) const {
        const std::optional<CurrencyPair> pair = pair_in(market_, factor.name);
        const bool has_base = pair && add_currency(pair->base, used);
        const bool has_quote = pair && add_currency(pair->quote, used);
        return (has_base && has_quote) || add(factor, used);
    }

private:
    const Market& market_;
    std::map<Factor, Used> known_;
    std::map<std::string, Factor> exchange_rates_;
};

/// Chooses the trades, and gives the histories that they use, in an order that is not the book's.
Used choose_trades(std::span<const Trade> book, const Market& market,
                   std::span<const FactorHistory> histories, const UnfitFactors& unfit,
                   bool spares_dead_trades, Scope& scope, Assessment& result) {
    using Kind = Factor::Kind;
    const MarketIndex index(market);
    const HistoryIndex known(histories, market);
    std::map<Factor, const FactorHistory*> used;
    std::map<Kind, std::set<std::string>> lacking;
    std::set<std::string> foreign;
    for (std::size_t i = 0; i < book.size(); ++i) {
        const auto* price = std::get_if<Price>(&result.base.trades[i]);
        if (!price) continue;
        const std::string currency(market.currency.empty() || price->currency == market.currency
                                       ? market.currency
                                       : unit_of(price->currency).major);
        Used own;
        std::vector<Factor> missing;
        const bool is_dead = spares_dead_trades && price->method() == "deterministic" &&
                             !std::holds_alternative<Stock>(book[i].terms);
        std::vector<Factor> factors;
        if (!is_dead) factors = factors_of(book[i], currency, index);
        if (is_dead && price->value != 0) factors = {{Kind::rate, currency}};
        for (const Factor& factor : factors) {
            if (!(factor.kind == Kind::spot ? known.add_spot(factor, own) : known.add(factor, own)))
                missing.push_back(factor);
            if (factor.kind != Kind::spot) continue;
            for (const Kind kind :
                 {Kind::dividend_yield, Kind::dividends, Kind::skew, Kind::correlation}) {
                known.add({kind, factor.name}, own);
                known.add({kind}, own);
            }
        }
        if (const auto unknown = std::ranges::find(missing, Kind::spot, &Factor::kind);
            unknown != missing.end()) {
            result.base.trades[i] = FieldError(
                "underlying", fmt::format("'{}' has no prices in the history: add them, or name "
                                          "its series or a proxy in a --mapping file",
                                          unknown->name));
            continue;
        }
        if (is_on_rates(book[i].terms) && !factors.empty() && factors[0].kind == Kind::rate &&
            !missing.empty() && missing[0] == factors[0]) {
            result.base.trades[i] = FieldError(
                "currency",
                fmt::format("the history has no '{}': add it, or name its series by tenor in a "
                            "--mapping file",
                            label_of(factors[0])));
            continue;
        }
        const bool has_exchange_rate = factors.empty() || known.add_currency(currency, own);
        const auto spoilt = std::ranges::find_if(
            own, [&](const FactorHistory* one) { return unfit.contains(one->factor); });
        if (spoilt != own.end()) {
            result.base.trades[i] = FieldError("underlying", unfit.at((*spoilt)->factor));
            continue;
        }
        for (const FactorHistory* history : own) used.emplace(history->factor, history);
        for (const Factor& factor : missing) lacking[factor.kind].insert(factor.name);
        if (!has_exchange_rate) foreign.insert(currency);
        scope.trades.push_back(book[i]);
        scope.places.push_back(i);
    }

    scope.unmoved.clear();
    for (const auto& [kind, names] : lacking) {
        for (const std::string& name : names) scope.unmoved.push_back({kind, name});
    }
    for (const std::string& name : foreign)
        scope.unmoved.push_back({Kind::spot, name + market.currency});

    Used list;
    for (const auto& entry : used) list.push_back(entry.second);
    if (lacking.contains(Kind::vol)) {
        result.notes.push_back(fmt::format(
            "{} leaves out vega risk: the history has no volatility of {}.",
            !list.empty() && list.back()->factor.kind == Kind::spot ? "This run on spots alone"
                                                                    : "This run",
            first_few(lacking[Kind::vol])));
    }
    if (lacking.contains(Kind::relative_vol)) {
        result.notes.push_back(fmt::format(
            "This run leaves out the vega of options on rates: the history has no swaption "
            "volatility of {}, such as a "
            "column '{} vol'.",
            first_few(lacking[Kind::relative_vol]), *lacking[Kind::relative_vol].begin()));
    }
    if (lacking.contains(Kind::rate)) {
        result.notes.push_back(fmt::format("Rate risk is left out: the history has no rate{}{}.",
                                           market.currency.empty() ? "" : " of ",
                                           first_few(lacking[Kind::rate])));
    }
    if (!foreign.empty()) {
        result.warnings.push_back(
            fmt::format("Currency risk is left out: the history has no exchange rate of {}, such "
                        "as a column {}{}.",
                        first_few(foreign), *foreign.begin(), market.currency));
    }
    return list;
}

/// A `from` says that another period than the latest is meant.
void check_age(const Used& used, const Market& market, const Request& request, Assessment& result) {
    if (!market.date) return;
    const Date wanted = std::min(*market.date, request.to.value_or(Date::max()));
    const auto [history, end] = latest_close(used, Date::max());
    if (!history || wanted - end <= usual_history_age) return;
    const std::string age =
        fmt::format("its latest close, of '{}', is on {}, {} days before the valuation date",
                    history->factor.name, to_string(end), (*market.date - end).count());
    if (!request.from && wanted - end > greatest_history_age) {
        throw InputError(
            fmt::format("the history is stale: {}: update it, or measure that period with --to {}",
                        age, to_string(end)));
    }
    if (!request.to)
        result.warnings.push_back(fmt::format("The history lacks the latest moves: {}.", age));
}

/// Says which series starts last and which ends first.
std::string limits_of(const Used& used) {
    const FactorHistory* late =
        *std::ranges::max_element(used, {}, [](auto* one) { return one->series.dates.front(); });
    const FactorHistory* early =
        *std::ranges::min_element(used, {}, [](auto* one) { return one->series.dates.back(); });
    return fmt::format("{} starts on {} and {} ends on {}", label_of(late->factor),
                       to_string(late->series.dates.front()), label_of(early->factor),
                       to_string(early->series.dates.back()));
}

void choose_backtest(const Request& request, std::size_t start, std::size_t longest, Scope& scope,
                     Assessment& result) {
    const std::size_t end = scope.first + scope.count;
    const std::size_t needed =
        request.window.value_or(std::max(Request::fewest_backtest_moves, longest + 1));
    const std::size_t available = request.window ? end : scope.count;
    scope.test_window = request.window;
    scope.tested =
        std::min({request.backtest_days, end - start, available - std::min(available, needed)});
    if (scope.tested == 0) {
        result.warnings.push_back(
            fmt::format("There is no backtest: it needs more than the {} moves of its first VaR, "
                        "and there are {}. Give a shorter --window.",
                        needed, available));
    } else if (scope.tested < std::ranges::max(request.horizons)) {
        result.warnings.push_back(fmt::format(
            "There is no backtest of horizons beyond the {} days that are tested.", scope.tested));
        if (scope.tested < std::ranges::min(request.horizons)) scope.tested = 0;
    }
}

void choose_dates(const Used& used, const Request& request, Scope& scope, Assessment& result) {
    const std::vector<Date>& dates = scope.panel->dates;
    const auto moves_ending_before = [&](Date date) -> std::size_t {
        return std::max<std::ptrdiff_t>(std::ranges::lower_bound(dates, date) - dates.begin(), 1) -
               1;
    };
    const std::size_t end =
        moves_ending_before(request.to ? *request.to + std::chrono::days(1) : Date::max());
    const std::size_t start = request.from ? std::min(moves_ending_before(*request.from), end) : 0;
    scope.count = std::min(end - start, request.window.value_or(SIZE_MAX));
    scope.first = end - scope.count;
    scope.earliest = start;
    const std::size_t longest =
        request.scaling == Scaling::overlap ? std::ranges::max(request.horizons) : 1;
    if (scope.count <= longest) {
        throw InputError(fmt::format(
            "the history gives {} daily moves{}, and at least {} are needed: {}{}{}", scope.count,
            request.from || request.to ? " in these dates" : "", longest + 1, limits_of(used),
            request.gaps == Gaps::common && used.size() > 1
                ? "; if their holidays differ, try --gaps carry"
                : "",
            longest > 1 && scope.count > 1 ? "; --scaling sqrt needs only daily moves" : ""));
    }
    result.dates.assign(&dates[scope.first], &dates[end] + 1);

    const std::vector<Date>& skipped = scope.panel->skipped;
    const bool is_short = request.window && scope.count < *request.window;
    if (is_short) {
        result.warnings.push_back(fmt::format(
            "The history gives only {} of the {} moves asked for.", scope.count, *request.window));
    }
    const auto week = std::chrono::days(7);
    if ((request.from && scope.first == start && result.dates.front() > *request.from + week) ||
        (request.to && result.dates.back() < *request.to - week)) {
        result.warnings.push_back(fmt::format(
            "The history covers only part of the dates asked for: {}.", limits_of(used)));
    } else if (!skipped.empty() && ((scope.first == 0 && skipped.front() < dates.front()) ||
                                    (!request.to && skipped.back() > dates.back()))) {
        result.notes.push_back(fmt::format("The factors limit the dates: {}.", limits_of(used)));
    }

    if (request.backtest_days > 0) choose_backtest(request, start, longest, scope, result);
}

void describe_gaps(const Scope& scope, const Request& request, Assessment& result) {
    const Panel& panel = *scope.panel;
    const std::vector<Date>& dates = result.dates;
    const auto is_within = [&](Date date) { return dates.front() < date && date < dates.back(); };
    const std::size_t skipped = std::ranges::count_if(panel.skipped, is_within);
    if (const auto filled = std::ranges::count_if(panel.filled, is_within); filled > 0) {
        result.notes.push_back(
            fmt::format("{} weekend days and holidays are only filled in, and are not "
                        "counted as moves.",
                        filled));
    }
    const std::size_t* from = &panel.carried[scope.first];
    const std::size_t carried = std::reduce(from, from + dates.size());
    if (carried > 0) {
        result.notes.push_back(
            fmt::format("Gaps: {} missing levels were carried forward, each for up to {} days.",
                        carried, longest_carry.count()));
    }
    if (skipped > 0) {
        const bool is_many = skipped * 10 > dates.size();
        (is_many ? result.warnings : result.notes)
            .push_back(fmt::format(
                "Gaps: {} dates on which only some factors have a level were skipped, so the moves "
                "across them span more than a day.{}",
                skipped,
                is_many && request.gaps == Gaps::common ? " --gaps carry would keep them." : ""));
    }
    std::vector<std::pair<int, Date>> holes;
    for (std::size_t i = 1; i < dates.size(); ++i) {
        const auto days = static_cast<int>((dates[i] - dates[i - 1]).count());
        if (days >= 7) holes.emplace_back(days, dates[i]);
    }
    // Markets do close for a week now and then.
    if (!holes.empty() &&
        (holes.size() * 20 > dates.size() || std::ranges::max(holes).first > 10)) {
        const auto [days, date] = std::ranges::max(holes);
        result.warnings.push_back(
            fmt::format("{} of the moves span a week or more and count as one day's; the longest "
                        "is the {} days to {}.",
                        holes.size(), days, to_string(date)));
    }
}

std::size_t first_used(const Request& request, const Scope& scope) {
    return std::ranges::count(request.methods, Method::stressed) > 0 ? scope.earliest : scope.first;
}

/// Chooses the dates, unless some series turn out to be unfit for them.
std::vector<UnfitSeries> line_up(const Used& used, const Market& market, const Request& request,
                                 Scope& scope, Assessment& result) {
    check_age(used, market, request, result);
    const Date last = request.to.value_or(Date::max());
    std::vector<UnfitSeries> unfit = stale_series(used, std::min(last, market.date.value_or(last)));
    if (!unfit.empty()) return unfit;
    const Panel& panel =
        scope.panel.emplace(used, request.gaps, market.holidays.joined(market.dates.calendar));
    choose_dates(used, request, scope, result);
    const Period period = {panel.dates[first_used(request, scope)], last};
    unfit = broken_series(used, panel, period);
    return unfit.empty() ? frozen_series(used, period) : unfit;
}

}  // namespace

Scope::Scope(std::span<const Trade> book, const Market& market,
             std::span<const FactorHistory> histories, const Request& request,
             Assessment& assessment) {
    Used used;
    // Without a refused trade's factors, the dates may be others.
    for (UnfitFactors unfit;;) {
        // A trade that has ended needs no history, unless nothing else gives the dates.
        for (const bool spares_dead_trades : {true, false}) {
            trades.clear();
            places.clear();
            assessment.notes.clear();
            assessment.warnings.clear();
            used = choose_trades(book, market, histories, unfit, spares_dead_trades, *this,
                                 assessment);
            if (std::ranges::any_of(
                    used, [](auto* one) { return one->factor.kind == Factor::Kind::spot; }))
                break;
        }
        if (trades.empty()) {
            throw InputError(
                book.empty() ? "the book has no trade to measure"
                             : fmt::format("no trade is left to measure; {}: {}", book[0].id,
                                           std::get<FieldError>(assessment.base.trades[0]).what()));
        }
        if (used.empty()) throw InputError("no trade is left to measure: all have ended");
        const std::vector<UnfitSeries> found = line_up(used, market, request, *this, assessment);
        if (found.empty()) break;
        for (const auto& [factor, cause] : found) {
            // A rate bears on nearly every trade, so no useful part of the book would be left.
            if (factor.kind == Factor::Kind::rate) throw InputError(cause);
            unfit[factor] = cause;
        }
    }
    assessment.factors = panel->factors;
    describe_gaps(*this, request, assessment);
    const std::size_t reviewed = std::min(
        first_used(request, *this), tested > 0 ? first_before(first + count - tested) : first);
    review_series(used, {panel->dates[reviewed], request.to.value_or(Date::max())},
                  assessment.notes, assessment.warnings);
    if (market.date && assessment.dates.back() > *market.date) {
        assessment.warnings.push_back(
            fmt::format("The history runs past the valuation date: --to {} would stop there.",
                        to_string(*market.date)));
    }
}

}  // namespace ulam::risk
