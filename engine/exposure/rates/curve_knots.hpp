#pragma once

#include "engine/device/replicates.hpp"
#include "engine/exposure/rates/set_program.hpp"

namespace ulam::exposure {

/// The numbers that a set's weights are made from: the logarithms of each curve's discount factors
/// at its pillars, and of each currency's price.
class CurveKnots {
public:
    /// The market must outlive it.
    explicit CurveKnots(const rates::RateMarket& curves);

    /// Their values in a market that has moved.
    [[nodiscard]] std::vector<double> values_in(const rates::RateMarket& moved) const;
    /// The adjoint of each, from those of a set's weights on each replicate.
    [[nodiscard]] std::vector<ReplicateMeans> pull_back(const SetProgram::Adjoints& adjoints,
                                                        const Buckets& buckets,
                                                        const Dates& dates) const;

private:
    /// Adds `size` times each replicate's `adjoint` to that of the logarithm of a discount factor.
    void add_factor(std::size_t curve, rates::Day day, double size, const double* adjoint,
                    std::vector<ReplicateMeans>& sums) const;
    /// The same for the logarithm of the value today of a unit of a currency on a day.
    void add_payment(std::size_t currency, rates::Day day, double size, const double* adjoint,
                     std::vector<ReplicateMeans>& sums) const;
    void add_projection(const Buckets::Piece& piece, const double* adjoint,
                        std::vector<ReplicateMeans>& sums) const;

    const rates::RateMarket& curves_;
    /// Where each curve's knots start. They follow those of the currencies, and a last entry ends
    /// them.
    std::vector<std::size_t> starts_;
};

}  // namespace ulam::exposure
