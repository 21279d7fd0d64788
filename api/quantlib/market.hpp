#pragma once

#include <functional>

#include "models/market.hpp"

namespace QuantLib {
class Date;
class StochasticProcess;
}  // namespace QuantLib

namespace ulam::quantlib {

/// Makes Ulam's market from a process, by reading its curves on dates. So each keeps its own day
/// count. Throws `QuantLib::Error` for a process that Ulam has no model of.
class MarketReader {
public:
    /// It must outlive the reader.
    explicit MarketReader(const QuantLib::StochasticProcess& process);
    ~MarketReader();

    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    [[nodiscard]] bool is_past(const QuantLib::Date& date) const;
    /// The market will be exact on every date that is asked for here.
    double years(const QuantLib::Date& date);

    /// Smiles are read at `strike`, or else at the spot. If `is_path_dependent`, curves are read
    /// between the dates too, and a smile adds to `warnings`.
    Market market(std::optional<double> strike, bool is_path_dependent,
                  std::vector<std::string>& warnings);

private:
    using Integral = std::function<double(const QuantLib::Date&)>;

    [[nodiscard]] double time_of(const QuantLib::Date& date) const;
    /// Of the integral's mean over time, or of the root of that.
    [[nodiscard]] TermStructure curve_of(const Integral& integral, bool as_root = false) const;

    const QuantLib::StochasticProcess& process_;
    /// One for each underlying.
    std::vector<const QuantLib::StochasticProcess*> parts_;
    std::vector<std::string> names_;
    std::shared_ptr<QuantLib::Date> today_;
    std::vector<QuantLib::Date> dates_;
};

}  // namespace ulam::quantlib
