#pragma once

#include <map>
#include <set>
#include <span>

#include "engine/exposure/conversion.hpp"
#include "engine/rows/draws.hpp"
#include "models/payoff/recording.hpp"
#include "models/trade/market_index.hpp"

namespace ulam::exposure {

/// The random numbers of a netting set. Each trade has a kernel of its own, but all take the same
/// steps and read the same draws, so that their paths are one market.
/// The draws are standard under the reporting currency's measure, so a foreign trade's get a drift.
class Drivers {
public:
    /// A trade's own market, and its `Needs::streams`.
    struct User {
        const Market* market;
        std::span<const std::uint32_t> streams;
        /// It is a conversion's, whose correlations may be unknown.
        bool only_converts = false;
    };

    /// Motions whose increments come from the set's curves: pairs, and `name_of_rate`s.
    struct Given {
        std::vector<std::string> names;
        /// By rows.
        std::vector<double> correlations;
    };
    static std::string name_of_rate(std::string_view currency);

    /// `other_pairs` is the correlation of pairs for which neither the market nor a user has one.
    /// The `conversions` are among the users, and must outlive it. Throws `FieldError`.
    Drivers(std::span<const User> users, std::span<const Conversion> conversions,
            const Given& given, const MarketIndex& index, std::optional<double> other_pairs,
            bool sobol_wanted);

    /// Those of the motions, as the market's `correlations` have them.
    [[nodiscard]] std::vector<std::string> names() const;
    /// The conversions' pairs of which some correlation is unknown, and taken to be 0.
    [[nodiscard]] const std::set<std::string>& uncorrelated() const { return uncorrelated_; }
    /// Those that lead from a trade's currency to the reporting one.
    [[nodiscard]] std::vector<const Conversion*> conversions_of(const Market& own) const;

    /// Many streams would each get too few Sobol points to gain by them.
    [[nodiscard]] bool uses_sobol() const { return uses_sobol_; }
    /// Whether a market's only underlying is the inverse of its own conversion, under local
    /// volatility. Its change of measure is then its own variance, which needs no approximation.
    [[nodiscard]] bool converts_itself(const Market& own) const;
    /// The market to record a trade in. It is `own`, but for the drift of one that converts itself.
    [[nodiscard]] Market as_simulated(const Market& own) const;
    [[nodiscard]] Matrix correlation_of(std::span<const Underlying> underlyings) const;
    /// Whether a trade's correlations are the set's. If not it keeps its own, so that all its
    /// underlyings but the first follow the set's only in part.
    [[nodiscard]] bool agrees_with(const Market& own) const;

    /// The draws on a grid of these times.
    [[nodiscard]] rows::Draws draws(std::span<const double> times) const;
    /// Makes the recording's streams positions among those draws' motions. Throws `FieldError`.
    void drive(Recording& recording, const Market& own) const;

private:
    /// A name's Brownian motion. A pair and its inverse have the same, with opposite signs.
    struct Place {
        std::size_t motion = 0;
        double sign = 1;
    };

    /// Returns a name for each motion.
    std::vector<std::string> place_names(const Given& given, const Market& market);
    /// Sets a pair's entry, unless it is set or a name is not the set's.
    void offer(const std::string& one, const std::string& other, double correlation,
               std::vector<double>& matrix) const;
    void take_correlations(const Market& market, std::vector<double>& matrix) const;
    void take_quantos(const Market& market, std::vector<double>& matrix) const;
    /// Gives the entries that are still missing their defaults, and returns whether the matrix then
    /// has a factor. Throws `FieldError` if one has no default.
    bool factorise(std::vector<double> matrix, std::span<const std::string> motions,
                   const std::set<std::string>& untraded, std::optional<double> other_pairs);
    [[nodiscard]] std::vector<double> row_of(const std::string& name) const;

    std::span<const Conversion> conversions_;
    std::set<std::string> uncorrelated_;
    std::map<std::string, Place> names_;
    std::size_t motions_ = 0;
    /// The first so many are given.
    std::size_t given_;
    /// The Cholesky factor of the motions' correlations, by rows.
    std::vector<double> lower_;
    /// The set's random streams: one for each motion, then those of variances, jumps and bridges.
    std::vector<std::uint32_t> streams_;
    std::map<std::uint32_t, std::size_t> other_streams_;
    bool uses_sobol_ = false;
};

}  // namespace ulam::exposure
