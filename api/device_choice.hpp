#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ulam {

struct DeviceChoice {
    enum class Kind : std::uint8_t { automatic, cpu, gpu };
    Kind kind = Kind::automatic;
    int ordinal = 0;
    /// Further cards that share the work.
    std::vector<int> others = {};
    /// In place of `others`: all that are of the model of the first. Under MPI, a rank takes one.
    bool all_cards = false;

    /// From "auto", "cpu", "gpu", "gpu:1" or "gpu:0,2". Throws `InputError`.
    static DeviceChoice named(std::string_view name);
};

}  // namespace ulam
