#pragma once

#include <array>
#include <span>

#include "engine/exposure/rates/rate_inputs.hpp"

namespace ulam::exposure {

/// A sum of states at some times, each times a size. It is a Gaussian of mean zero.
class Exponent {
public:
    struct Part {
        double day;
        int state;
        double size;
    };

    /// A state of −1 and today's states are zero.
    void add(double day, int state, double size);
    void add(const Exponent& other, double size);
    [[nodiscard]] std::span<const Part> parts() const { return {parts_.data(), count_}; }

private:
    std::array<Part, 16> parts_;
    std::size_t count_ = 0;
};

/// Some currencies' short rates and exchange rates, under the reporting currency's measure. The
/// states are each rate's x = ∫σ·exp(−a(t − s)) dW, its integral I, and each exchange rate's
/// M = ∫σ dW. They have no drift: a discounted price is a martingale, so it is its value today
/// times exp(G − ½·Var G) for some `Exponent` G. Times are days from today.
class Dynamics {
public:
    /// A square matrix over the states, by rows.
    using Square = std::vector<double>;
    /// A short rate or an exchange rate. Its position among them is that of its state x or M.
    struct Driver {
        std::string name;
        rates::ShortRate vols;
        /// The state I, or −1.
        int integral = -1;
        /// B(τ) for each whole number of days.
        std::vector<double> loadings = {};
    };

    enum class Covariances : std::uint8_t { tabulated, none };

    /// `currencies` are places among the curves', and include the reporting one. Volatilities and
    /// any covariances are known until `last`. Throws `FieldError`.
    Dynamics(const RateInputs& inputs, std::span<const std::size_t> currencies, rates::Day last,
             Covariances covariances = Covariances::tabulated);

    /// The same states, where every volatility and every correlation is 1.
    [[nodiscard]] Dynamics with_unit_noise(rates::Day last) const;

    [[nodiscard]] int states() const { return static_cast<int>(states_.size()); }
    [[nodiscard]] const std::vector<Driver>& drivers() const { return drivers_; }
    /// Of the drivers' Brownian motions, by rows.
    [[nodiscard]] const std::vector<double>& correlations() const { return correlations_; }
    /// The times in years at which any volatility changes, rising.
    [[nodiscard]] const std::vector<double>& vol_changes() const { return steps_; }
    /// The state x of a currency, or −1 if its rates are sure.
    [[nodiscard]] int rate_state(std::size_t currency) const { return places_[currency].rate; }
    /// B(τ) of a currency, or 0 if its rates are sure.
    [[nodiscard]] double loading(std::size_t currency, double days) const;
    /// The same of a driver, by its own mean reversion.
    [[nodiscard]] double loading_of(std::size_t driver, double days) const;

    /// Adds `size` times what is known on the day `seen` of the currency's I on the day `until`.
    void add_integral(std::size_t currency, double until, double seen, double size,
                      Exponent& sum) const;
    /// The same, for the logarithm of the discounted value of a unit that is paid on `until`.
    void add_payment(std::size_t currency, double until, double seen, double size,
                     Exponent& sum) const;
    /// The exponent of a discounted bond whose B(τ) on this day is `loading`.
    [[nodiscard]] Exponent bond(std::size_t currency, double day, double loading) const;
    [[nodiscard]] double covariance(const Exponent& one, const Exponent& other) const;
    /// That of two states.
    [[nodiscard]] double covariance_on(double day, int one, int other) const;

    /// What the states at the start of so many days give those at their end.
    [[nodiscard]] Square carry(double days) const;
    /// The covariance of the states on the day `until`, given those on the day `from`.
    [[nodiscard]] Square step(double from, double until) const;
    /// A number that two such steps of one length share only if they are the same, or else −1.
    [[nodiscard]] int kind_of_step(double from, double until) const;

    std::vector<std::string> warnings;
    /// Pairs whose implied variance the rates alone exceed, and the time in years from which they
    /// do.
    std::vector<std::pair<std::string, double>> shortfalls;

private:
    enum class Kind : std::uint8_t { rate, integral, spot };
    struct State {
        Kind kind;
        std::size_t driver;
    };
    struct Places {
        int rate = -1;
        int integral = -1;
        int spot = -1;
    };

    Dynamics() = default;

    int add_driver(Kind kind, std::string name, rates::ShortRate vols);
    void add_exchange_rate(const RateInputs& inputs, std::size_t currency, rates::Day last);
    void correlate(const Market& market);
    void tabulate(rates::Day last);

    /// The x or M of each driver in turn, and then the integrals.
    std::vector<State> states_;
    std::vector<Driver> drivers_;
    std::vector<Places> places_;
    std::vector<double> correlations_;
    std::vector<double> steps_;
    /// A `Square` for each day.
    std::vector<double> covariances_;
};

/// one · other, or with `transposed` one · otherᵀ.
Dynamics::Square product(const Dynamics::Square& one, const Dynamics::Square& other,
                         bool transposed = false);

}  // namespace ulam::exposure
