#include "models/market_index.hpp"

#include <fmt/core.h>

#include "models/read_surfaces.hpp"

namespace ulam {

MarketIndex::MarketIndex(const Market& market) : market_(market) {
    positions_.reserve(market.underlyings.size());
    for (std::size_t i = 0; i < market.underlyings.size(); ++i) {
        const std::string& name = market.underlyings[i].name;
        if (!positions_.emplace(name, i).second) {
            throw InputError(fmt::format("the market has two underlyings named '{}'", name));
        }
    }
    try {
        require(!market.correlation.empty(), "correlation",
                "is missing: a trade on several underlyings needs the market's matrix");
        check_correlation(market.correlation, market.underlyings.size());
    } catch (const FieldError& error) {
        bad_correlation_ = error;
    }
}

Underlying MarketIndex::underlying_of(const Trade& trade, const std::string& name,
                                      std::size_t position) const {
    const OwnQuotes& own = trade.quotes;
    Underlying result{.name = name, .model = BlackScholes{0.0}};
    if (const auto found = positions_.find(name); found != positions_.end()) {
        result = market_.underlyings[found->second];
    } else if (own.spot.empty() && own.vol.empty()) {
        throw FieldError("underlying", fmt::format("'{}' is not in the market, and the trade has "
                                                   "no spot and vol of its own",
                                                   name));
    } else if (own.spot.empty() ||
               (own.vol.empty() && !std::holds_alternative<Stock>(trade.terms))) {
        throw FieldError(own.spot.empty() ? "spot" : "vol",
                         fmt::format("is missing, and '{}' is not in the market", name));
    }
    if (!own.spot.empty()) result.spot = own.spot[position];
    if (!own.dividend_yield.empty()) result.dividend_yield = own.dividend_yield[position];
    if (!own.vol.empty()) {
        BlackScholes* model = std::get_if<Merton>(&result.model);
        if (!model) model = std::get_if<BlackScholes>(&result.model);
        require(model != nullptr, "vol",
                "cannot be used: the underlying's model has no such field");
        *model = {own.vol[position]};
    }
    return result;
}

Matrix MarketIndex::correlation_of(const Trade& trade,
                                   const std::vector<std::string>& names) const {
    const std::size_t count = names.size();
    if (count == 1) return {{1.0}};
    Matrix result(count, std::vector<double>(count, trade.quotes.correlation.value_or(0)));
    for (std::size_t i = 0; i < count; ++i) result[i][i] = 1;
    if (trade.quotes.correlation) {
        check_correlation(result, count);
        return result;
    }
    if (bad_correlation_) throw FieldError(*bad_correlation_);
    std::vector<std::size_t> rows;
    for (const std::string& name : names) {
        const auto found = positions_.find(name);
        if (found == positions_.end()) {
            throw FieldError("correlation", fmt::format("the market has none for '{}'", name));
        }
        rows.push_back(found->second);
    }
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j < count; ++j)
            result[i][j] = market_.correlation[rows[i]][rows[j]];
    }
    return result;
}

Market MarketIndex::market_of(const Trade& trade) const {
    check(trade);
    const Timeline timeline(market_.date);
    Market result{.date = market_.date, .rate = market_.rate, .currency = market_.currency};
    if (trade.quotes.rate) result.rate = *trade.quotes.rate;
    // A share is worth its spot at any rate.
    if (!result.rate && std::holds_alternative<Stock>(trade.terms)) result.rate = 0.0;
    const std::vector<std::string> names = underlying_names(trade.terms);
    for (std::size_t i = 0; i < names.size(); ++i) {
        result.underlyings.push_back(underlying_of(trade, names[i], i));
        check(result.underlyings.back(), timeline);
    }
    require(result.rate.has_value(), "rate", "is missing from both the trade and the market");
    rate_curve(*result.rate, timeline, "rate");
    result.correlation = correlation_of(trade, names);

    if (result.currency.empty()) result.currency = trade.currency;
    const auto require_currency = [&](const std::string& currency) {
        if (result.currency.empty()) result.currency = currency;
        if (currency.empty() || currency == result.currency) return;
        throw FieldError("currency", fmt::format("{} cannot be converted to {}: a book has one "
                                                 "currency",
                                                 currency, result.currency));
    };
    require_currency(trade.currency);
    for (const Underlying& underlying : result.underlyings) require_currency(underlying.currency);
    return result;
}

Position MarketIndex::resolve(const Trade& trade) const {
    Position position{trade.terms, market_of(trade)};
    position.warnings = read_surfaces(position.terms, position.market);
    return position;
}

}  // namespace ulam
