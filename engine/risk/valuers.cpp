#include "engine/risk/valuers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/risk/taylor.hpp"
#include "engine/runtime/parallel.hpp"

namespace ulam::risk {
namespace {

using Kind = Factor::Kind;

/// Second-order Greeks are noisy on as few paths as suit a scenario.
constexpr std::uint64_t fewest_greek_paths = 1 << 17;
/// A GPU takes each replicate's paths 32 at a time.
constexpr std::uint64_t fewest_first_paths = 1024;
constexpr double lowest_spot_move = -0.9999;

void throw_any_refusals(const Valuation& valuation) {
    LateRefusals refusals;
    for (std::size_t i = 0; i < valuation.trades.size(); ++i) {
        if (const auto* error = std::get_if<FieldError>(&valuation.trades[i]))
            refusals.trades.emplace(i, *error);
    }
    if (!refusals.trades.empty()) throw LateRefusals(std::move(refusals));
}

/// Makes only the moves that `means` need. With each tile come the parts of `means` that are in
/// it, by the tile's own columns.
void for_tiles_of(std::span<const Weights> means, const MoveSource& source,
                  const std::function<void(Dense&, std::span<const Weights>)>& on_tile) {
    std::vector<std::size_t> needed;
    for (const Weights& weights : means) {
        for (const auto& entry : weights) needed.push_back(entry.first);
    }
    std::sort(needed.begin(), needed.end());
    needed.erase(std::unique(needed.begin(), needed.end()), needed.end());
    source(needed, [&](std::size_t first, Dense& moves) {
        const std::span here = std::span(needed).subspan(first, moves.columns);
        std::vector<Weights> parts(means.size());
        for (std::size_t m = 0; m < means.size(); ++m) {
            for (const auto& [scenario, weight] : means[m]) {
                if (scenario < here.front() || scenario > here.back()) continue;
                parts[m].emplace_back(
                    std::lower_bound(here.begin(), here.end(), scenario) - here.begin(), weight);
            }
        }
        on_tile(moves, parts);
    });
}

Valuation greeks_of(const Portfolio& portfolio) {
    const bool has_cross_terms =
        std::ranges::any_of(portfolio.factors, [](const auto& f) { return f.kind == Kind::vol; }) ||
        std::ranges::any_of(portfolio.trades, [](const Trade& trade) {
            return underlying_names(trade.terms).size() > 1;
        });
    Settings settings = portfolio.settings;
    settings.greeks = has_cross_terms ? Greeks::all : Greeks::usual;
    if (settings.paths) settings.paths = std::max(*settings.paths, fewest_greek_paths);
    Valuation valuation =
        price_book(portfolio.trades, portfolio.market, settings, portfolio.context);
    for (Outcome& outcome : valuation.trades) {
        const auto* price = std::get_if<Price>(&outcome);
        if (!price || TaylorSeries::has_its_greeks(*price)) continue;
        outcome =
            FieldError("greeks", fmt::format("delta-gamma needs them, and some are missing: {}",
                                             fmt::join(price->warnings, "; ")));
    }
    throw_any_refusals(valuation);
    return valuation;
}

/// The paths that a scenario takes unless there is reason for more or fewer.
std::uint64_t usual_paths_of(const Settings& settings, const Valuation& base) {
    if (settings.paths) return *settings.paths;
    // A difference on common random numbers needs far fewer paths than a price to a tolerance.
    std::uint64_t paths = Request::usual_paths;
    for (const Outcome& outcome : base.trades)
        paths = std::max(paths, std::bit_ceil(std::get<Price>(outcome).paths) / 32);
    return paths;
}

/// The scenarios that may be among the worst `count`, given their errors, in rising order.
std::vector<std::size_t> perhaps_worst(const FullValuer::Profits& profits, std::size_t count) {
    constexpr double deviations = 2.5;
    const std::size_t last = worst_of(profits.pnl, count).back();
    const double threshold = profits.pnl[last] + deviations * profits.errors[last];
    std::vector<std::size_t> scenarios;
    for (std::size_t i = 0; i < profits.pnl.size(); ++i) {
        if (profits.pnl[i] - deviations * profits.errors[i] <= threshold) scenarios.push_back(i);
    }
    return scenarios;
}

}  // namespace

FullValuer::FullValuer(const Portfolio& portfolio, Valuation base, const Request& request,
                       const Groups& groups)
    : portfolio_(portfolio),
      base_(std::move(base)),
      request_(request),
      groups_(groups),
      draws_(draws_a_path(portfolio.trades, portfolio.market, base_)),
      usual_paths_(usual_paths_of(portfolio.settings, base_)),
      tail_paths_(usual_paths_) {}

Revaluation FullValuer::revalue_on(std::uint64_t paths, Dense& moves, const OnTradePnl& on_trade) {
    for (std::size_t j = 0; j < moves.columns; ++j) {
        for (std::size_t i = 0; i < moves.rows; ++i) {
            if (moves(i, j) >= lowest_spot_move || !is_relative(portfolio_.factors[i].kind))
                continue;
            moves(i, j) = lowest_spot_move;
            has_floored_ = true;
        }
    }
    Settings settings = portfolio_.settings;
    settings.paths = paths;
    Revaluation result = revalue(portfolio_.trades, portfolio_.market, base_,
                                 {.factors = {portfolio_.factors.begin(), portfolio_.factors.end()},
                                  .shocks = std::move(moves.values),
                                  .sticky = settings.sticky},
                                 settings, portfolio_.context, on_trade);
    throw_any_refusals(result.base);
    most_paths_ = std::max(most_paths_, result.paths);
    if (fewest_paths_ == 0 || result.paths < fewest_paths_) fewest_paths_ = result.paths;
    return result;
}

std::uint64_t FullValuer::first_paths(std::size_t scenarios) const {
    // A backtest reads every scenario's profit.
    if (request_.settings.paths || request_.backtest_days > 0) return usual_paths_;
    const auto most =
        static_cast<unsigned>(std::min<std::uint64_t>(usual_paths_ / fewest_first_paths, 32));
    return usual_paths_ /
           thinning_for(draws_ * static_cast<double>(usual_paths_ * scenarios), most);
}

void FullValuer::value(const MoveSource& source, std::span<const std::size_t> scenarios,
                       std::uint64_t paths, bool keeps, Profits& profits) {
    const std::size_t rows = groups_.rows();
    source(scenarios, [&](std::size_t first, Dense& moves) {
        const std::span here = scenarios.subspan(first, moves.columns);
        std::vector<double*> kept;
        for (const std::size_t scenario : here) {
            std::fill_n(profits.by_group.data() + scenario * rows, rows, 0);
            if (!keeps) continue;
            kept.push_back(
                (tail_by_trade_[scenario] = std::vector<double>(portfolio_.trades.size())).data());
        }
        const OnTradePnl on_trade = [&](std::size_t trade, std::span<const double> pnl) {
            for (std::size_t i = 0; i < kept.size(); ++i) kept[i][trade] = pnl[i];
            for (const std::size_t row : groups_.rows_of(trade)) {
                for (std::size_t i = 0; i < here.size(); ++i)
                    profits.by_group[here[i] * rows + row] += pnl[i];
            }
        };
        const Revaluation tile = revalue_on(paths, moves, keeps || rows > 0 ? on_trade : nullptr);
        for (std::size_t i = 0; i < here.size(); ++i) {
            profits.pnl[here[i]] = tile.pnl[i];
            profits.errors[here[i]] = tile.pnl_error[i];
        }
    });
}

FullValuer::Profits FullValuer::profits(const MoveSource& source, std::size_t count) {
    Profits result = {std::vector<double>(count), std::vector<double>(count),
                      std::vector<double>(count * groups_.rows())};
    value(source, first_numbers(count), first_paths(count), false, result);
    return result;
}

void FullValuer::value_again(const MoveSource& source, std::span<const std::size_t> scenarios,
                             std::uint64_t paths, Profits& profits) {
    constexpr std::size_t most_kept = std::size_t{1} << 24;
    tail_paths_ = paths;
    value(source, scenarios, paths, scenarios.size() * portfolio_.trades.size() <= most_kept,
          profits);
}

double FullValuer::shortfall(const Profits& profits) const {
    // Four of these are 2% of the VaR.
    constexpr double aim = 0.005;
    double worst = 0;
    for (const double confidence : request_.confidences) {
        const Tail tail = measure_tail(profits.pnl, confidence, request_.quantile);
        double error = 0;
        for (const auto& [scenario, weight] : tail.var_weights)
            error += weight * profits.errors[scenario];
        worst = std::max(worst, error / (aim * std::abs(tail.var) + 1e-300));
    }
    return worst;
}

void FullValuer::sharpen_tail(const MoveSource& source, Profits& profits) {
    constexpr std::uint64_t most_growth = 64;
    tail_by_trade_.clear();
    tail_paths_ = usual_paths_;
    const std::size_t count = profits.pnl.size();
    const auto is_finite = [](double number) { return std::isfinite(number); };
    if (draws_ == 0 || request_.settings.paths || !std::ranges::all_of(profits.pnl, is_finite))
        return;
    // The contributions to a VaR are means over the scenarios a little to either side of it.
    const double size = tail_size(count, std::ranges::min(request_.confidences));
    const auto measured = static_cast<std::size_t>(std::ceil(std::max(1.25 * size, size + 1)));
    const std::vector<std::size_t> shown =
        perhaps_worst(profits, std::max(measured, request_.worst));
    const std::uint64_t paths = std::min(usual_paths_, 4 * first_paths(count));
    value_again(source, shown, paths, profits);
    if (paths > first_paths(count)) {
        std::vector<std::size_t> of_groups = groups_.deciding(profits.pnl, profits.by_group);
        std::erase_if(of_groups, [&](auto one) { return std::ranges::binary_search(shown, one); });
        if (!of_groups.empty()) value(source, of_groups, paths, false, profits);
    }

    // A VaR near zero would ask for any number of paths, so they are bounded by the work so far.
    const auto spent = static_cast<double>(first_paths(count) * count + paths * shown.size());
    const std::vector<std::size_t> deciding = perhaps_worst(profits, measured);
    const double growth =
        std::min({1.2 * std::pow(shortfall(profits), 2),
                  static_cast<double>(most_growth * usual_paths_) / static_cast<double>(paths),
                  4 * spent / static_cast<double>(paths * deciding.size())});
    if (growth <= 1.2) return;
    // Counts of four to each doubling keep Sobol points evenly spread.
    const double unit = std::exp2(std::floor(std::log2(growth))) / 4;
    value_again(
        source, deciding,
        static_cast<std::uint64_t>(static_cast<double>(paths) * unit * std::ceil(growth / unit)),
        profits);
}

Dense FullValuer::by_trade(const MoveSource& source, std::span<const Weights> means) {
    Dense result(portfolio_.trades.size(), means.size());
    std::vector<Weights> missing(means.size());
    for (std::size_t m = 0; m < means.size(); ++m) {
        for (const auto& [scenario, weight] : means[m]) {
            const auto kept = tail_by_trade_.find(scenario);
            if (kept == tail_by_trade_.end()) missing[m].emplace_back(scenario, weight);
            for (std::size_t i = 0; kept != tail_by_trade_.end() && i < result.rows; ++i)
                result(i, m) += weight * kept->second[i];
        }
    }
    if (std::ranges::all_of(missing, &Weights::empty)) return result;
    for_tiles_of(missing, source, [&](Dense& moves, std::span<const Weights> parts) {
        revalue_on(tail_paths_, moves, [&](std::size_t trade, std::span<const double> pnl) {
            for (std::size_t m = 0; m < parts.size(); ++m) {
                for (const auto& [column, weight] : parts[m])
                    result(trade, m) += weight * pnl[column];
            }
        });
    });
    return result;
}

GreeksValuer::GreeksValuer(const Portfolio& portfolio)
    : shares_(portfolio.trades.size()), threads_(portfolio.context.threads) {
    const TaylorSeries series(portfolio.factors, portfolio.market, portfolio.trades);
    std::map<std::pair<std::uint32_t, std::optional<std::uint32_t>>, std::size_t> places;

    const Valuation valuation = greeks_of(portfolio);
    for (std::size_t i = 0; i < shares_.size(); ++i) {
        const auto& price = std::get<Price>(valuation.trades[i]);
        for (const auto& [first, second, coefficient] :
             series.terms_of(portfolio.trades[i], price)) {
            const auto [place, is_new] = places.emplace(std::pair(first, second), places.size());
            if (is_new) book_.terms.push_back({first, second});
            book_.terms[place->second].coefficient += coefficient;
            shares_[i].emplace_back(place->second, coefficient);
        }
    }
}

Dense GreeksValuer::by_trade(const MoveSource& source, std::span<const Weights> means) const {
    Dense moments(book_.terms.size(), means.size());
    for_tiles_of(means, source, [&](const Dense& moves, std::span<const Weights> parts) {
        parallel_for(parts.size(), threads_, [&](std::size_t m, unsigned) {
            for (const auto& [column, weight] : parts[m]) {
                for (std::size_t t = 0; t < moments.rows; ++t) {
                    const Quadratic::Term& term = book_.terms[t];
                    moments(t, m) += weight * moves(term.first, column) *
                                     (term.second ? moves(*term.second, column) : 1);
                }
            }
        });
    });
    Dense result(shares_.size(), means.size());
    for (std::size_t m = 0; m < means.size(); ++m) {
        for (std::size_t i = 0; i < shares_.size(); ++i) {
            for (const auto& [place, coefficient] : shares_[i])
                result(i, m) += coefficient * moments(place, m);
        }
    }
    return result;
}

std::vector<double> GreeksValuer::by_group(const MoveSource& source, std::size_t count,
                                           const Groups& groups) const {
    if (groups.rows() == 0) return {};
    std::map<std::pair<std::size_t, std::size_t>, double> merged;
    for (std::size_t i = 0; i < shares_.size(); ++i) {
        for (const std::size_t row : groups.rows_of(i)) {
            for (const auto& [place, coefficient] : shares_[i]) merged[{row, place}] += coefficient;
        }
    }
    const std::vector<std::pair<std::pair<std::size_t, std::size_t>, double>> coefficients(
        merged.begin(), merged.end());
    Dense result(groups.rows(), count);
    source(first_numbers(count), [&](std::size_t first, Dense& moves) {
        parallel_for(moves.columns, threads_, [&](std::size_t j, unsigned) {
            for (const auto& [key, coefficient] : coefficients) {
                const Quadratic::Term& term = book_.terms[key.second];
                result(key.first, first + j) +=
                    coefficient * moves(term.first, j) * (term.second ? moves(*term.second, j) : 1);
            }
        });
    });
    return std::move(result.values);
}

}  // namespace ulam::risk
