#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "cpu_ref/jumps.hpp"
#include "cpu_ref/leverage.hpp"
#include "cpu_ref/local_volatility.hpp"
#include "models/market.hpp"
#include "models/products/settled.hpp"

namespace ulam::cpu_ref {

struct QuantLibObjects;

/// Times closer than this are one time of a grid.
inline constexpr double one_instant = 1e-12;

/// All that an asset pays on one ex-date.
struct ExDividend {
    double time = 0;
    double kept = 1;
    double cash = 0;

    /// The spot after it.
    [[nodiscard]] double operator()(double spot) const { return std::max(kept * spot - cash, 0.0); }
    [[nodiscard]] bool happens() const { return kept < 1 || cash > 0; }
};

/// A trade's market as QuantLib's curves. It holds QuantLib's lock and evaluation date while it
/// lives, so a thread has one at a time. Times are in years from today.
class QuantLibMarket {
public:
    /// `budget` is that of an `Effort`.
    explicit QuantLibMarket(const Market& market, Unquoted unquoted = Unquoted::held,
                            double budget = 1);
    ~QuantLibMarket();
    QuantLibMarket(const QuantLibMarket&) = delete;
    QuantLibMarket& operator=(const QuantLibMarket&) = delete;

    [[nodiscard]] const Market& own() const { return market_; }

    /// The past is negative.
    [[nodiscard]] double years(const Time& time) const;
    /// Today or later.
    [[nodiscard]] std::vector<double> years(const Schedule& schedule, double expiry) const;

    /// When the trade was struck, or will be.
    [[nodiscard]] double start() const { return timeline_.start(); }

    /// Of payments whose amounts and times are known.
    [[nodiscard]] double present_value(const std::vector<Payment>& owed) const;
    /// Of a payment that is fixed at `time`, and made after any lag.
    [[nodiscard]] double discount(double time) const;
    /// The part of that which is due to the lag.
    [[nodiscard]] double deferral(double time) const;
    /// The same two, for a payment that can be fixed at any time, and so has the mean lag.
    [[nodiscard]] double mean_discount(double time) const;
    [[nodiscard]] double mean_deferral(double time) const;

    [[nodiscard]] std::size_t assets() const { return assets_.size(); }
    [[nodiscard]] double spot(std::size_t asset = 0) const;
    [[nodiscard]] std::vector<double> spots() const;
    [[nodiscard]] double correlation(std::size_t first, std::size_t second) const;

    /// The factor by which rates and yields carry the spot.
    [[nodiscard]] double growth(double time, std::size_t asset = 0) const;
    /// The spot so carried, and dropped by dividends. It is the mean if `has_known_forward`.
    [[nodiscard]] double forward(double time, std::size_t asset = 0) const;
    /// The share of the forward that dividends leave.
    [[nodiscard]] double share_left(double time, std::size_t asset = 0) const;
    /// After today and in order.
    [[nodiscard]] const std::vector<ExDividend>& dividends(std::size_t asset = 0) const;
    [[nodiscard]] ExDividend dividend_at(double time, std::size_t asset = 0) const;
    /// The drift falls by this times the volatility. Where the model is Black–Scholes or Merton,
    /// `growth` includes that, and this is 0.
    [[nodiscard]] double quanto_drag(std::size_t asset = 0) const;

    /// The total variance of the diffusion: under Heston its mean, and on a surface at the forward.
    [[nodiscard]] double variance(double time, std::size_t asset = 0) const;
    /// The same, with the squared relative jumps. It is 0 only if the path is certain.
    [[nodiscard]] double risk(double time, std::size_t asset = 0) const;
    [[nodiscard]] const Jumps& jumps(std::size_t asset = 0) const;
    /// Null unless the variance is random: with ξ = 0, Heston is Black–Scholes.
    [[nodiscard]] const Heston* heston(std::size_t asset = 0) const;
    /// Dupire's, also under stochastic local volatility.
    [[nodiscard]] const LocalVolatility* local_vol(std::size_t asset = 0) const;
    /// Null unless the model is stochastic local volatility, and its variance is random.
    [[nodiscard]] const Leverage* leverage(std::size_t asset = 0) const;
    /// `heston`, or the variance that `leverage` multiplies.
    [[nodiscard]] const Heston* square_root_variance(std::size_t asset = 0) const;
    /// Null unless the variance is random: with η = 0, it is Black–Scholes.
    [[nodiscard]] const RoughBergomi* rough_bergomi(std::size_t asset = 0) const;
    /// The least Hurst exponent of those, if there is one.
    [[nodiscard]] std::optional<double> roughest() const;

    /// These speak of every asset, up to `expiry`.
    [[nodiscard]] bool is_certain(double expiry) const;
    [[nodiscard]] bool has_dividends(double expiry) const;
    [[nodiscard]] bool has_jumps(double expiry) const;
    [[nodiscard]] bool has_known_variance(double expiry) const;
    /// No dividend can empty a spot, and no drift depends on the path.
    [[nodiscard]] bool has_known_forward(double expiry) const;
    /// The formulas of Black and Scholes hold, which need sure rates too.
    [[nodiscard]] bool is_lognormal(double expiry) const;
    /// Lognormal, with no dividends, and rates, yields and volatilities that are constant until
    /// the last payment.
    [[nodiscard]] bool is_flat(double expiry) const;

    /// `times`, the ex-dates, and the times before `expiry` at which a forward rate or volatility
    /// changes: increasing, from 0 to `expiry`.
    [[nodiscard]] std::vector<double> time_grid(std::vector<double> times, double expiry) const;

    [[nodiscard]] const QuantLibObjects& objects() const { return *objects_; }

private:
    struct Turn;

    struct Features {
        std::vector<ExDividend> dividends;
        Jumps jumps;
        double quanto_drag = 0;
        const Heston* heston = nullptr;
        std::unique_ptr<LocalVolatility> local_vol = {};
        std::unique_ptr<Heston> leveraged_variance = {};
        std::unique_ptr<Leverage> leverage = {};
        const RoughBergomi* rough_bergomi = nullptr;
    };

    void add_asset(const Underlying& underlying, Unquoted unquoted);
    void add_surface(const Surface& surface, const Model& model, Unquoted unquoted);

    const Market& market_;
    double budget_;
    Timeline timeline_;
    std::unique_ptr<Turn> turn_;
    std::unique_ptr<QuantLibObjects> objects_;
    std::vector<Features> assets_;
};

}  // namespace ulam::cpu_ref
