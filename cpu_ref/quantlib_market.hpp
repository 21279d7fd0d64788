#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "models/market.hpp"

namespace ulam::cpu_ref {

struct QuantLibObjects;

/// A trade's market as QuantLib's curves. It holds QuantLib's lock and evaluation date while it
/// lives, so a thread has one at a time. Times are in years from today.
class QuantLibMarket {
public:
    explicit QuantLibMarket(const Market& market);
    ~QuantLibMarket();
    QuantLibMarket(const QuantLibMarket&) = delete;
    QuantLibMarket& operator=(const QuantLibMarket&) = delete;

    [[nodiscard]] double years(const Time& time) const;
    [[nodiscard]] std::vector<double> years(const Schedule& schedule, double expiry) const;

    [[nodiscard]] std::size_t assets() const { return market_.underlyings.size(); }
    [[nodiscard]] double spot(std::size_t asset = 0) const;
    [[nodiscard]] double correlation(std::size_t first, std::size_t second) const;
    [[nodiscard]] double discount(double time) const;
    [[nodiscard]] double forward(double time, std::size_t asset = 0) const;

    /// The total variance of the log spot; under Heston, its mean.
    [[nodiscard]] double variance(double time, std::size_t asset = 0) const;

    /// Whether every variance up to `expiry` is known today, as under Heston with ξ = 0 too.
    [[nodiscard]] bool is_lognormal(double expiry) const;

    /// The model of the only asset. Throws unless it is Heston.
    [[nodiscard]] const Heston& heston() const;

    /// `times`, and the times before `expiry` at which a forward rate or volatility changes:
    /// increasing, from 0 to `expiry`.
    [[nodiscard]] std::vector<double> time_grid(std::vector<double> times, double expiry) const;

    /// Whether rates, yields and Black volatilities are constant until `expiry`.
    [[nodiscard]] bool is_flat(double expiry) const { return time_grid({}, expiry).size() <= 2; }

    [[nodiscard]] const QuantLibObjects& objects() const { return *objects_; }

private:
    struct Turn;

    const Market& market_;
    std::unique_ptr<Turn> turn_;
    std::unique_ptr<QuantLibObjects> objects_;
};

}  // namespace ulam::cpu_ref
