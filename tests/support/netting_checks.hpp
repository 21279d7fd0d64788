#pragma once

#include "api/exposure.hpp"
#include "engine/exposure/rates/rate_exposure.hpp"

namespace ulam::test {

/// The example of `data/rates`, with its credit file.
struct RateDesk {
    RateDesk();

    [[nodiscard]] exposure::Exposure measure(Engine& engine, const Settings& settings = {}) const {
        return measure_exposure(trades, market, request, settings, engine).exposure;
    }

    std::vector<Trade> trades;
    Market market;
    exposure::Request request;
};

/// What a set that has other trades too gets from its rate products.
struct MixedPaths {
    /// The set is the desk's first, with every currency simulated. Its shares are by `weight_at`.
    MixedPaths(const RateDesk& desk, std::span<const double> dates, std::vector<double> joint_times,
               Engine& engine, const Settings& settings);

    static float weight_at(std::size_t place) { return static_cast<float>(place % 7) - 1; }

    std::vector<float> parts;
    exposure::RateIncrements increments;
    std::vector<double> shares;
};

/// On that desk, its exposures, shares of CVA and `MixedPaths` differ from the CPU's by rounding
/// alone, and so do the sensitivities of sets without rights. `in_full`, so do those of the desk's
/// own sets, and a set that has a stock too.
void check_netting_agrees_with_cpu(Engine& engine, const Settings& settings, bool in_full);

}  // namespace ulam::test
