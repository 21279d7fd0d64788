#pragma once

#include <array>
#include <span>
#include <vector>

#include "models/rates/short_rate.hpp"

namespace ulam::exposure {

/// Any number of payments in one currency, as a few bonds on each date. Until a payment's rate
/// starts to fix, its discounted value is its weight times a smooth function of its loading b on
/// x. So bonds at Chebyshev's points of b stand for all of them, with the weights that
/// interpolation gives. Those follow from the payments' Chebyshev moments, which pass from each
/// date to the one before, so a payment is read only once.
class Collapse {
public:
    static constexpr int most_bonds = 20;

    struct Bond {
        double loading;
        double weight;
    };
    /// A payment on the last of the `days` that it counts on.
    struct Entry {
        std::size_t time;
        Bond bond;
    };

    /// `entries` fall in time. Without a `model`, rates are sure.
    Collapse(std::span<const double> days, const rates::ShortRate* model,
             std::vector<Entry> entries);

    /// How many bonds serve where x has this deviation: 0 if no payment is left. Throws
    /// `FieldError` if no number does.
    [[nodiscard]] int bonds_needed(std::size_t time, double deviation) const;
    /// One of `count` bonds.
    [[nodiscard]] Bond bond(std::size_t time, int count, int which) const;

    /// Turns the adjoints of bonds' weights into those of the entries'. Each has so many `copies`.
    class Adjoint {
    public:
        Adjoint(const Collapse& collapse, std::size_t copies);
        void add(std::size_t time, int count, int which, std::span<const double> adjoint);
        /// By entry, then copy.
        [[nodiscard]] std::vector<double> of_entries() &&;

    private:
        void add_at(std::size_t time, double loading, double* sums) const;

        const Collapse& collapse_;
        std::size_t copies_;
        /// By time, moment and copy.
        std::vector<double> moments_;
    };

private:
    using Moments = std::array<double, most_bonds>;

    /// The payments that count on one date.
    struct Stage {
        double centre = 0;
        double half_width = 0;
        Moments moments = {};

        [[nodiscard]] Moments polynomials_at(double loading) const;
    };

    /// A loading of the date after `time`, as one of that date.
    [[nodiscard]] double carried_back(std::size_t time, double loading) const;
    /// How many bonds stand for a stage exactly.
    [[nodiscard]] int all_bonds(std::size_t time) const {
        return stages_[time].half_width > 0 ? most_bonds : 1;
    }

    std::vector<Entry> entries_;
    std::vector<Stage> stages_;
    /// B(τ) from each date to the next.
    std::vector<double> gaps_;
    double mean_reversion_ = 0;
};

}  // namespace ulam::exposure
