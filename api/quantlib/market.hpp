#pragma once

#include <functional>

#include "models/market.hpp"

namespace QuantLib {
class Date;
class StochasticProcess;
class TermStructure;
}  // namespace QuantLib

namespace ulam::quantlib {

/// One of QuantLib's curves on one date.
struct Reading {
    /// In the years of Ulam's market.
    double time;
    /// Of the rate or the variance, from the curve's reference date.
    double integral;
    /// From that date, by the curve's day count.
    double own_years;
};

struct ReadCurve {
    bool is_variance;
    std::vector<Reading> readings = {};

    /// The derivative of an integral in the rate or volatility that gives it over `years`.
    [[nodiscard]] double slope(double integral, double years) const;
    [[nodiscard]] TermStructure pillars() const;
};

/// Those of one underlying.
struct ReadCurves {
    ReadCurve rate = {false};
    ReadCurve yield = {false};
    /// Of a Black–Scholes process alone.
    std::optional<ReadCurve> variance = {};
    /// Of that, on the trade's first date by which its day count has run. Every curve is read then.
    std::optional<Reading> next_date = {};
};

/// Makes Ulam's market from a process, by reading its curves on dates. So each keeps its own day
/// count and reference date. Today is the evaluation date, unless a curve starts earlier. Throws
/// `QuantLib::Error` for a process that Ulam has no model of.
class MarketReader {
public:
    /// It must outlive the reader.
    explicit MarketReader(const QuantLib::StochasticProcess& process);
    ~MarketReader();

    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    [[nodiscard]] bool is_past(const QuantLib::Date& date) const;
    /// Whether it is no later than the evaluation date or the discount curve's reference date.
    [[nodiscard]] bool is_by_settlement(const QuantLib::Date& date) const;
    /// The market will be exact on every date that is asked for here.
    double years(const QuantLib::Date& date);

    /// Smiles are read at `strike`, or else at the spot. If `is_path_dependent`, curves are read
    /// between the dates too, and a smile adds to `warnings`.
    Market market(std::optional<double> strike, bool is_path_dependent,
                  std::vector<std::string>& warnings);
    /// What `market` read of the first underlying.
    [[nodiscard]] const ReadCurves& curves() const { return curves_; }

private:
    using Integral = std::function<double(const QuantLib::Date&)>;

    [[nodiscard]] double time_of(const QuantLib::Date& date) const;
    /// `source` gives the day count. No reading is left out at the time `kept`.
    [[nodiscard]] ReadCurve read(const QuantLib::TermStructure& source, const Integral& integral,
                                 bool is_variance, double kept) const;
    [[nodiscard]] std::optional<Reading> next_date() const;

    const QuantLib::StochasticProcess& process_;
    /// One for each underlying.
    std::vector<const QuantLib::StochasticProcess*> parts_;
    std::vector<std::string> names_;
    std::shared_ptr<QuantLib::Date> today_;
    std::vector<QuantLib::Date> dates_;
    ReadCurves curves_;
};

}  // namespace ulam::quantlib
