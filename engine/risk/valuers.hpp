#pragma once

#include <map>

#include "engine/risk/groups.hpp"
#include "engine/risk/sampler.hpp"
#include "engine/scenarios/revalue.hpp"

/// The two ways from moves to profits.
namespace ulam::risk {

using OnTile = std::function<void(std::size_t, Dense&)>;
/// Gives the moves of rising scenarios, as `Sampler::moves` does.
using MoveSource = std::function<void(std::span<const std::size_t>, const OnTile&)>;

/// The trades that cannot be valued after all, by their place. The run starts again without them.
struct LateRefusals : std::exception {
    std::map<std::size_t, FieldError> trades;
};

/// The trades to value, with their market, factors and settings. It owns none of them.
struct Portfolio {
    std::span<const Trade> trades;
    const Market& market;
    std::span<const Factor> factors;
    const Settings& settings;
    const ExecutionContext& context;
};

/// Profits by revaluing every trade. Paths go where they move the measures: few to each scenario at
/// first, which tell where the tail is, and then as many to the tail as the VaR needs.
class FullValuer {
public:
    /// `base` is the portfolio's valuation today. `request` and `groups` must outlive the valuer.
    FullValuer(const Portfolio& portfolio, Valuation base, const Request& request,
               const Groups& groups);

    struct Profits {
        std::vector<double> pnl;
        /// The standard error of each profit, from the paths of simulated trades.
        std::vector<double> errors;
        /// The profits of the rows of `Groups`, by scenario.
        std::vector<double> by_group;
    };
    /// The book's profits in the first `count` scenarios. These three throw `LateRefusals`.
    Profits profits(const MoveSource& source, std::size_t count);
    /// Values the scenarios again that may be in the tail of `profits`, or decide the VaR of a
    /// group, on more paths.
    void sharpen_tail(const MoveSource& source, Profits& profits);
    /// A column for each of `means`, with each trade's mean profit. They are means over the tail
    /// that was last sharpened.
    Dense by_trade(const MoveSource& source, std::span<const Weights> means);

    /// Whether some drawn move would have taken a spot to zero or below.
    [[nodiscard]] bool has_floored() const { return has_floored_; }
    /// The most and the fewest paths that a scenario has taken, or 0.
    [[nodiscard]] std::uint64_t most_paths() const { return most_paths_; }
    [[nodiscard]] std::uint64_t fewest_paths() const { return fewest_paths_; }

private:
    Revaluation revalue_on(std::uint64_t paths, Dense& moves, const OnTradePnl& on_trade = nullptr);
    /// Overwrites these scenarios' `profits`. With `keeps`, it keeps each trade's too.
    void value(const MoveSource& source, std::span<const std::size_t> scenarios,
               std::uint64_t paths, bool keeps, Profits& profits);
    /// Values these scenarios again, and keeps each trade's profits if there is room.
    void value_again(const MoveSource& source, std::span<const std::size_t> scenarios,
                     std::uint64_t paths, Profits& profits);
    [[nodiscard]] std::uint64_t first_paths(std::size_t scenarios) const;
    /// The largest ratio of a VaR's pricing error to the one aimed at.
    [[nodiscard]] double shortfall(const Profits& profits) const;

    Portfolio portfolio_;
    Valuation base_;
    const Request& request_;
    const Groups& groups_;
    /// The draws of one path of every simulated trade.
    double draws_;
    std::uint64_t usual_paths_;
    /// The paths of the tail that was last sharpened, and each trade's profit in its scenarios.
    std::uint64_t tail_paths_;
    std::map<std::size_t, std::vector<double>> tail_by_trade_;
    std::uint64_t most_paths_ = 0;
    std::uint64_t fewest_paths_ = 0;
    bool has_floored_ = false;
};

/// Profits from the Greeks: to second order in spots and volatilities, with their cross terms, and
/// to first order in rates.
class GreeksValuer {
public:
    /// Throws `LateRefusals`.
    explicit GreeksValuer(const Portfolio& portfolio);

    /// The book's profit as a polynomial, with each term once.
    [[nodiscard]] const Quadratic& book() const { return book_; }
    [[nodiscard]] Dense by_trade(const MoveSource& source, std::span<const Weights> means) const;
    /// The profits of the rows of `groups` in the first `count` scenarios, by scenario.
    [[nodiscard]] std::vector<double> by_group(const MoveSource& source, std::size_t count,
                                               const Groups& groups) const;

private:
    Quadratic book_;
    /// For each trade, places among the book's terms, and its own coefficients.
    std::vector<std::vector<std::pair<std::size_t, double>>> shares_;
    unsigned threads_;
};

}  // namespace ulam::risk
