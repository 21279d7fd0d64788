#pragma once

#include "engine/calibration/chain.hpp"
#include "engine/exact/plain.hpp"

namespace ulam::calibration {

/// Turns one expiry's prices into those of European options, at its forward and discount.
class EarlyExercise {
public:
    /// An American chain must have its spot. Its dividends are taken as fractions.
    EarlyExercise(const Chain& chain, const Slice& slice, const Timeline& timeline);

    /// What the right to exercise early adds, at this σ√T. It is 0 for a European chain.
    [[nodiscard]] double premium(const Quote& quote, double deviation) const;
    /// The σ√T of a price of an option out of the money.
    [[nodiscard]] std::optional<double> deviation(const Quote& quote, double price) const;
    /// The same, with a premium that is known.
    [[nodiscard]] std::optional<double> deviation(const Quote& quote, double price,
                                                  double premium) const;

private:
    const Slice& slice_;
    std::optional<exact::Plain> american_;
};

}  // namespace ulam::calibration
