#pragma once

#include "engine/exposure/rates/dynamics.hpp"
#include "engine/exposure/rates/rate_sets.hpp"

namespace ulam::exposure {

/// Payments whose discounted values keep their ratios on every path, so that they net today.
struct Bucket {
    /// The position among the set's rights of the one that brings it, or −1.
    int gate = -1;
    std::uint32_t currency = 0;
    /// The last day on which it is a bond to `Collapse`, or −1.
    rates::Day open_until = -1;
    rates::Day pay = 0;
    /// If `end` is not 0, it pays an index's growth, as a `rates::Flow` does.
    rates::Day start = 0;
    rates::Day end = 0;
    rates::Day fixing = 0;
    /// The day of a `rates::Flow::reset`, or −1.
    rates::Day reset = -1;
    std::uint32_t reset_currency = 0;
    /// Exercise after the first of these days, and by the second, brings it.
    rates::Day after = -1;
    rates::Day entry = 0;
    /// Its position among the halves of options, or −1.
    int half = -1;
    /// See `rates::growth_scale`.
    double growth_scale = 1;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison with 0 for one.
    auto operator<=>(const Bucket&) const = default;

    /// The logarithm of its discounted value on a day, but for a constant.
    [[nodiscard]] Exponent exponent(const Dynamics& dynamics, double day) const;
};

/// A netting set's payments, as buckets.
struct Buckets {
    /// The floating or the sure part of a flow.
    struct Piece {
        const rates::Flow* flow;
        const rates::Leg* leg;
        /// Its value today, in the reporting currency.
        double weight;
        /// The value today of a unit of the flow's amount.
        double unit;
        std::uint32_t member;
        std::uint32_t bucket;
        bool floats;
    };
    /// Two buckets that are paid only if their sum is positive on the day of expiry, or for a short
    /// position negative. Halves 2i and 2i + 1 are those of option i.
    struct Option {
        std::array<std::uint32_t, 2> buckets;
        rates::Day expiry;
        double sign;
        double variance_ratio;
    };

    /// The set must outlive it.
    Buckets(const RateSet& set, const rates::RateMarket& curves);

    /// Sorted, so that those of a gate and a currency lie together.
    std::vector<Bucket> kinds;
    /// The value of each today.
    std::vector<double> weights;
    std::vector<Piece> pieces;
    std::vector<Option> options;
    /// The position among the members of each right's owner.
    std::vector<std::uint32_t> owners;
};

}  // namespace ulam::exposure
