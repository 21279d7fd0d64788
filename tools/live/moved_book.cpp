#include "tools/live/moved_book.hpp"

#include "engine/scenarios/shifted_market.hpp"
#include "io/files/json.hpp"
#include "io/markets/market_reader.hpp"
#include "io/markets/market_writer.hpp"
#include "models/dates/fixings.hpp"
#include "models/trade/today.hpp"

namespace ulam::live {
namespace {

using std::chrono::days;

/// The expiry of a product that has neither a past nor a level that defaults to the spot, or null.
Time* plain_expiry(Terms& terms) {
    return std::visit(
        []<class Product>(Product& product) -> Time* {
            if constexpr (std::is_same_v<Product, European> || std::is_same_v<Product, American> ||
                          std::is_same_v<Product, Digital> || std::is_same_v<Product, Forward>)
                return &product.expiry;
            return nullptr;
        },
        terms);
}

bool is_dated(const std::optional<Time>& time) {
    return time && !std::holds_alternative<double>(*time);
}

std::shared_ptr<Fixings> copy_of_fixings(const Market& market) {
    return market.dates.fixings ? std::make_shared<Fixings>(*market.dates.fixings)
                                : std::make_shared<Fixings>();
}

/// After the close, what is observed today is fixed at the spot, unless the fixings have it.
void add_todays_closes(const Market& market, Fixings& fixings) {
    if (market.dates.now.value_or(market.dates.close) < market.dates.close) return;
    for (const Underlying& underlying : market.underlyings)
        fixings.add(underlying.name, market.date.value(), std::nullopt, underlying.spot);
}

std::optional<Date> date_after(const Market& market, int count) {
    return market.date ? std::optional(*market.date + days(count)) : std::nullopt;
}

/// Takes the dividends of one more day off the spot, and brings those that are in years nearer.
void pass_one_day(Underlying& underlying, std::optional<Date> to) {
    std::erase_if(underlying.dividends, [&](Dividend& dividend) {
        double* years = std::get_if<double>(&dividend.time);
        const Timeline timeline(to);
        const bool goes_ex =
            years ? *years > same_time && (*years -= 1.0 / 365) <= same_time
                  : timeline.date_at(timeline.signed_years(dividend.time, "time")).date == to;
        if (goes_ex) {
            underlying.spot *= 1 - dividend.fraction.value_or(0);
            underlying.spot = std::max(underlying.spot - dividend.amount.value_or(0), 0.0);
        }
        return goes_ex;
    });
}

/// The market as `--date` rolls it, with the closes of the days between.
Market after_days(Market market, const std::shared_ptr<Fixings>& fixings, int count) {
    for (int day = 0; day <= count; ++day) {
        const std::optional<Date> date = date_after(market, day);
        for (Underlying& underlying : market.underlyings) {
            if (day > 0) pass_one_day(underlying, date);
            if (date) fixings->add(underlying.name, *date, std::nullopt, underlying.spot);
        }
    }
    if (!market.date) return market;
    // Reading is what solves curves and smiles again from their quotes.
    const io::TextFile file = {"the moved market", io::json_of_market(market)};
    const io::BookSource source = {
        .book = {}, .date = *market.date + days(count), .time_of_day = market.dates.now};
    Market rolled = io::read_market(io::parse_json(file), file.name, source).market;
    rolled.dates.fixings = fixings;
    return rolled;
}

/// A row's own spot drops by the dividends of the market's underlying of its name.
void move_own_quotes(const Sliders& sliders, const MarketIndex& today, Trade& trade) {
    OwnQuotes& quotes = trade.quotes;
    const std::vector<std::string> names = underlying_names(trade.terms);
    for (std::size_t i = 0; i < std::min(quotes.spot.size(), names.size()); ++i) {
        Underlying own = {.name = names[i], .spot = quotes.spot[i] * (1 + sliders.spot)};
        if (const Underlying* listed = today.find(names[i])) own.dividends = listed->dividends;
        for (int day = 1; day <= sliders.days; ++day)
            pass_one_day(own, date_after(today.market(), day));
        quotes.spot[i] = own.spot;
    }
    for (double& vol : quotes.vol) vol = std::max(vol + sliders.vol, 0.0);
    if (quotes.rate) *quotes.rate += sliders.rate;
    if (quotes.correlation)
        quotes.correlation = std::clamp(*quotes.correlation + sliders.correlation, -1.0, 1.0);
}

}  // namespace

NamedScenario Sliders::scenario() const {
    NamedScenario named = {"sliders", {}, static_cast<double>(days)};
    for (const auto& [kind, size] : {std::pair{FactorKind::spot, spot},
                                     {FactorKind::vol, vol},
                                     {FactorKind::rate, rate},
                                     {FactorKind::correlation, correlation}}) {
        if (size != 0) named.shocks.push_back({{kind}, size});
    }
    return named;
}

MovedBook::MovedBook(std::span<const Trade> book, const Market& today, const Sliders& sliders) {
    const NamedScenario scenario = sliders.scenario();
    market = scenario.shocks.empty() ? today : shifted(today, scenario, Sticky::strike, book);
    if (sliders.days > 0) {
        const std::shared_ptr<Fixings> fixings = copy_of_fixings(today);
        if (today.date) add_todays_closes(today, *fixings);
        market = after_days(std::move(market), fixings, sliders.days);
    } else if (sliders.spot != 0) {
        for (std::size_t i = 0; i < today.underlyings.size(); ++i)
            market.underlyings[i].unmoved_spot = today.underlyings[i].spot;
    }

    const MarketIndex index(today);
    for (Trade trade : book) {
        Time* expiry = plain_expiry(trade.terms);
        const bool has_levels = !expiry && !is_rate_product(trade.terms) &&
                                !is_on_rates(trade.terms) &&
                                !std::holds_alternative<Stock>(trade.terms);
        const bool has_listed_spots =
            trade.quotes.spot.empty() &&
            std::ranges::all_of(underlying_names(trade.terms),
                                [&](const std::string& name) { return index.find(name); });
        const bool has_past = is_dated(trade.conventions.start) && is_dated(expiry_of(trade.terms));
        const bool may_have_past = has_levels || std::holds_alternative<Script>(trade.terms);
        if (has_levels && !has_listed_spots && (sliders.spot != 0 || sliders.days > 0)) {
            left_out.add(trade, "its spot must be among the market's underlyings");
        } else if (may_have_past && !has_past && sliders.days > 0) {
            left_out.add(trade, "it needs dates for its start and its expiry");
        } else {
            double* years = expiry ? std::get_if<double>(expiry) : nullptr;
            if (years && sliders.days > 0 && (*years -= sliders.days / 365.0) <= same_time)
                continue;
            move_own_quotes(sliders, index, trade);
            trades.push_back(std::move(trade));
        }
    }
}

std::vector<Trade> struck_today(std::span<const Trade> trades, Market market, Engine& engine) {
    std::vector<Trade> result(trades.begin(), trades.end());
    if (!market.date) return result;
    std::vector<std::size_t> places;
    std::vector<Trade> pairs;
    for (std::size_t i = 0; i < result.size(); ++i) {
        Trade& trade = result[i];
        if (trade.conventions.start || plain_expiry(trade.terms) || is_rate_product(trade.terms) ||
            !is_dated(expiry_of(trade.terms)))
            continue;
        places.push_back(i);
        pairs.insert(pairs.end(), 2, trade);
        pairs.back().conventions.start = *market.date;
    }
    if (places.empty()) return result;
    const std::shared_ptr<Fixings> fixings = copy_of_fixings(market);
    add_todays_closes(market, *fixings);
    market.dates.fixings = fixings;
    // A start can move a schedule's dates. If it moves none, the same paths give the same price.
    const Valuation both = engine.price(pairs, market, on_paths(Stage::first_paths)).valuation;
    for (std::size_t i = 0; i < places.size(); ++i) {
        const auto* quote = std::get_if<Price>(&both.trades[2 * i]);
        const auto* struck = std::get_if<Price>(&both.trades[2 * i + 1]);
        if (quote && struck &&
            std::abs(quote->value - struck->value) <= 1e-9 * std::abs(quote->value))
            result[places[i]] = pairs[2 * i + 1];
    }
    return result;
}

}  // namespace ulam::live
