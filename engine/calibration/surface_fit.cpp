#include "engine/calibration/surface_fit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/calibration/svi.hpp"

namespace ulam::calibration {
namespace {

double to_digits(double number, int digits) {
    const double scale = std::pow(10.0, digits - 1 - std::floor(std::log10(number)));
    return std::round(number * scale) / scale;
}

/// Closest near the first forward, where the first smile turns.
Surface sampled(std::span<const Slice> slices, std::span<const Svi> smiles, double lowest,
                double highest, double step) {
    const double unit = 2 * std::sqrt(slices.front().variance_at_the_money());
    const double from = std::asinh(lowest / unit);
    const double to = std::asinh(highest / unit);
    const double count = std::ceil((to - from) / step);
    Surface surface;
    for (int i = 0; i <= count; ++i) {
        const double k = unit * std::sinh(std::lerp(from, to, i / count));
        surface.strikes.push_back(to_digits(slices.front().forward * std::exp(k), 7));
    }
    for (std::size_t i = 0; i < slices.size(); ++i) {
        surface.times.push_back(slices[i].expiry);
        std::vector<double>& row = surface.vols.emplace_back();
        for (const double strike : surface.strikes) {
            const double variance = smiles[i].at(std::log(strike / slices[i].forward)).value;
            row.push_back(to_digits(std::sqrt(variance / slices[i].years), 9));
        }
    }
    return surface;
}

/// Looks between the strikes and between the times too. Empty if there is none.
std::string find_arbitrage(const Surface& surface, const Smiles& smiles, double forward) {
    const std::vector<double>& strikes = surface.strikes;
    for (std::size_t i = 0; i < 8 * (strikes.size() - 1); ++i) {
        const double k =
            std::log(std::lerp(strikes[i / 8], strikes[i / 8 + 1], static_cast<double>(i % 8) / 8) /
                     forward);
        const std::vector<Smiles::Point> points = smiles.at(k);
        for (std::size_t row = 0; row < points.size(); ++row) {
            const Smiles::Point from = row == 0 ? Smiles::Point{} : points[row - 1];
            const auto is_dense = [&](double share) {
                return density_factor(k, Smiles::between(from, points[row], share)) >= 0;
            };
            const bool grows = points[row].value >= from.value;
            if (grows && std::ranges::all_of(std::array{0.25, 0.5, 0.75, 1.0}, is_dense)) continue;
            return fmt::format("the surface has a {} arbitrage near strike {:.5g} by {}",
                               grows ? "butterfly" : "calendar", smiles.strike(row, k),
                               as_written(surface.times[row]));
        }
    }
    return {};
}

}  // namespace

Surface fit_surface(std::span<Slice> slices, const Timeline& timeline,
                    std::vector<std::string>& warnings) {
    // The strikes reach as far as paths go, about the first forward.
    double lowest = 0;
    double highest = 0;
    double drift = 0;
    for (const Slice& slice : slices) {
        const double deviation = std::sqrt(slice.variance_at_the_money());
        const double centre = std::log(slice.forward / slices.front().forward);
        lowest = std::min({lowest, centre - 6 * deviation, centre + slice.smile.front().k});
        highest = std::max({highest, centre + 4 * deviation, centre + slice.smile.back().k});
        drift = std::max(drift, std::abs(centre));
    }
    const std::vector<Svi> fitted = fit_svi(slices, lowest - drift, highest + drift);
    const auto forward = [&](double years) {
        return std::ranges::lower_bound(slices, years - same_time, {}, &Slice::years)->forward;
    };
    for (double step = 0.08;; step /= 2) {
        Surface surface = sampled(slices, fitted, lowest, highest, step);
        const Smiles smiles(QuotedSurface(surface, timeline, forward));
        const std::string arbitrage = find_arbitrage(surface, smiles, slices.front().forward);
        if (!arbitrage.empty() && step > 0.03) continue;
        if (!arbitrage.empty()) warnings.push_back(arbitrage);
        for (Slice& slice : slices) {
            for (VolQuote& quote : slice.smile)
                quote.model = std::sqrt(smiles.total_variance(quote.k, slice.years) / slice.years);
        }
        return surface;
    }
}

}  // namespace ulam::calibration
