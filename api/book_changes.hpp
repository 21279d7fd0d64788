#pragma once

#include "api/scenarios.hpp"

/// Profit and loss between two books: what trading in between adds to that of holding the first.
namespace ulam {

enum class Change : std::uint8_t { held, added, amended, exercised, ended };

constexpr Words<Change, 5> words(Change /*tag*/) {
    return {{{"held", Change::held},
             {"new", Change::added},
             {"amended", Change::amended},
             {"exercised", Change::exercised},
             {"ended", Change::ended}}};
}

/// A trade as it is in each of the two books, with what the second says of its dealing.
struct TradePair {
    /// Its place among the trades of the first book.
    std::optional<std::size_t> before = {};
    const Trade* after = nullptr;
    /// What one unit was bought, sold or exercised for in between, in the trade's currency.
    std::optional<double> price = {};
    bool is_exercised = false;
};

/// The P&L of a trade, or of a sum of trades.
struct TradePnl {
    void add(const TradePnl& other);
    [[nodiscard]] double pnl_error() const;

    Change change = Change::held;
    /// How the trade is valued.
    std::string_view method = {};
    /// `pnl` is the sum of its `parts` and of `by_change`.
    PnlParts parts = {};
    /// By `Change`. That of `held` is 0.
    std::array<double, words(Change{}).size()> by_change = {};
    /// What the first book's position would have made, had it been held as it was.
    double held_pnl = 0;
    /// Bounds on the standard errors of the values, and of a price of new terms on their own paths.
    double value_error = 0;
    double repricing_error = 0;
    std::vector<std::string> warnings = {};
};

/// Each trade of `held` as it stands, with no second book. Those of refused trades are zeros.
TradePnl pnl_of_holding(const Attribution& held, std::span<const Trade> first, std::size_t trade);

/// The P&L of each pair, or why it is refused. `held` is that of the `first` book from the market
/// `from` to `to`. A deal with no price is taken at the trade's value on `to`, with a warning.
/// Throws what `Engine::price` does.
std::vector<std::variant<TradePnl, FieldError>> pnl_between_books(
    Engine& engine, const Attribution& held, std::span<const Trade> first,
    std::span<const TradePair> pairs, const Market& from, const Market& to,
    const Settings& settings);

}  // namespace ulam
