#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "engine/random/quantile.hpp"
#include "models/market.hpp"

/// What the made-up desks of the benchmark and of the live page are built from.
namespace ulam::bench {

using Days = std::chrono::days;

inline constexpr Date desk_date = std::chrono::year(2027) / 1 / 4;

/// Draws that are the same under every standard library.
class DeskDraws {
public:
    double between(double low, double high) {
        return std::lerp(low, high, (static_cast<double>(random_()) + 0.5) * 0x1p-32);
    }
    double normal() { return normal_quantile(between(0, 1)); }
    std::size_t below(std::size_t count) { return random_() % count; }
    template <class Item>
    Item among(std::initializer_list<Item> items) {
        return std::data(items)[below(items.size())];
    }

private:
    std::mt19937 random_{1};
};

inline Date weekday_by(Date date) {
    return date -
           Days(std::max<int>(static_cast<int>(std::chrono::weekday(date).iso_encoding()) - 5, 0));
}

/// Gatheral and Jacquier's SSVI, which has no static arbitrage at these parameters.
inline Surface desk_surface(double spot, double level, double skew) {
    constexpr std::array shares = {0.4, 0.5,  0.6, 0.7, 0.8, 0.9, 0.95,
                                   1.0, 1.05, 1.1, 1.2, 1.4, 1.7};
    Surface surface;
    for (const double share : shares) surface.strikes.push_back(spot * share);
    for (const double years : {1.0 / 12, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0}) {
        surface.times.emplace_back(years);
        const double total = level * level * years;
        const double phi = 0.7 / (std::pow(total, 0.45) * std::pow(1 + total, 0.55));
        std::vector<double>& vols = surface.vols.emplace_back();
        for (const double share : shares) {
            const double x = phi * (std::log(share) - 0.02 * years);
            vols.push_back(level *
                           std::sqrt((1 + skew * x + std::sqrt(x * x + 2 * skew * x + 1)) / 2));
        }
    }
    return surface;
}

}  // namespace ulam::bench
