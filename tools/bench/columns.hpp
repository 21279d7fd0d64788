#pragma once

#include <array>

#include "tools/bench/bench.hpp"

/// What every format shows of a row.
namespace ulam::bench {

using Time = std::optional<Timing>;

struct Side {
    const char* title;
    const char* key;
    Time Row::*time;
};

inline constexpr std::array<Side, 5> all_sides = {{{"QuantLib", "quantlib", &Row::quantlib},
                                                   {"CPU 1 core", "cpu_one_core", &Row::one_core},
                                                   {"CPU all", "cpu_all_cores", &Row::all_cores},
                                                   {"GPU cold", "gpu_cold", &Row::gpu_cold},
                                                   {"GPU warm", "gpu_warm", &Row::gpu_warm}}};

struct SpeedUp {
    const char* title;
    const char* key;
    Time Row::*fast;
    Time Row::*slow;

    [[nodiscard]] std::optional<double> of(const Row& row) const {
        return ratio_of(row.*slow, row.*fast);
    }
};

inline constexpr std::array<SpeedUp, 4> speed_ups = {
    {{"1 core vs QL", "one_core_vs_quantlib", &Row::one_core, &Row::quantlib},
     {"warm vs QL", "gpu_warm_vs_quantlib", &Row::gpu_warm, &Row::quantlib},
     {"cold vs CPU all", "gpu_cold_vs_all_cores", &Row::gpu_cold, &Row::all_cores},
     {"warm vs CPU all", "gpu_warm_vs_all_cores", &Row::gpu_warm, &Row::all_cores}}};

/// The first row from which the GPU stays ahead of all the CPU's cores.
inline std::optional<std::uint64_t> break_even(const std::vector<Row>& rows, Time Row::*gpu,
                                               bool in_trades) {
    std::optional<std::uint64_t> size;
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
        if (ratio_of(row->all_cores, *row.*gpu).value_or(0) <= 1) break;
        size = in_trades ? row->trades : row->paths;
    }
    return size;
}

}  // namespace ulam::bench
