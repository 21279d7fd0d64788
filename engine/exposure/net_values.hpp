#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/exposure/dates.hpp"
#include "engine/gaussian/records.hpp"

namespace ulam::exposure {

/// What turns a trade's discounted unit values into its netting set's.
struct Weight {
    /// The quantity, times the price of its currency.
    double units = 0;
    /// The trade's rate curve and the set's, only if the trade has a rate of its own.
    std::optional<ir::Curve> own_rate = {};
    const ir::Curve* rate = nullptr;

    [[nodiscard]] double at(double time) const {
        return own_rate ? units * std::exp(own_rate->at(time) - rate->at(time)) : units;
    }
};

/// Sums over a netting set's trades, for each path. All are discounted to today.
struct NetValues {
    struct AtTime {
        /// The set's value, with what is paid at this very time.
        std::vector<double> value;
        /// What the paths went on to pay, hedged, less their fitted values.
        std::vector<float> residual;
        /// Only on a date of the profile: what is paid then, and what was since its margin call.
        std::vector<double> due;
        std::vector<double> paid_since_call;
        /// The position of that call among the times.
        std::size_t call = 0;
        /// Only on such a date, in a set that has rate products too: each `gaussian::Part` of them.
        std::array<std::vector<float>, gaussian::part_count> of_rates;
    };

    NetValues(const Dates& valued, std::size_t paths) : dates(valued), at(valued.times.size()) {
        for (AtTime& one : at) {
            one.value.resize(paths);
            one.residual.resize(paths);
        }
        for (const auto& [now, call] : dates.profile) {
            at[now].due.resize(paths);
            at[now].paid_since_call.resize(call == now ? 0 : paths);
            at[now].call = call;
        }
    }

    const Dates& dates;
    /// The sums at each of `dates.times`.
    std::vector<AtTime> at;
};

/// A factor that may differ by path, as an exchange rate or a discount factor does.
struct Scale {
    double factor = 1;
    std::span<const float> by_path = {};

    double operator[](std::size_t path) const {
        return by_path.empty() ? factor : factor * by_path[path];
    }
};

/// Adds `scale`·`numbers` to `sums`. Either may be empty: empty `numbers` stand for zeros.
template <class Sum, class Number>
void add_scaled(std::vector<Sum>& sums, Scale scale, std::span<Number> numbers) {
    if (numbers.empty()) return;
    for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] += static_cast<Sum>(scale[i] * numbers[i]);
}

}  // namespace ulam::exposure
