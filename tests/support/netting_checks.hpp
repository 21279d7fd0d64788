#pragma once

#include "api/exposure.hpp"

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

/// On that desk, its exposures and shares of CVA differ from the CPU's by rounding alone.
/// `in_full`, so do its sensitivities, and a set that has a stock too.
void check_netting_agrees_with_cpu(Engine& engine, const Settings& settings, bool in_full);

}  // namespace ulam::test
