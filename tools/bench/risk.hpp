#pragma once

#include "engine/risk/matrices.hpp"
#include "io/output/json_object.hpp"
#include "tools/bench/timing.hpp"

namespace ulam::bench {

struct Request;
struct Row;

/// A time is absent where that side was not or cannot be run.
struct RiskRow {
    std::string name;
    std::size_t factors = 0;
    /// For a covariance, days.
    std::size_t scenarios = 0;
    risk::Arithmetic arithmetic = risk::Arithmetic::fp32;
    std::optional<Timing> all_cores = {};
    std::optional<Timing> gpu_warm = {};
    /// cuBLAS's products alone, on the same tiles and in the same arithmetic.
    std::optional<Timing> bare_products = {};
    /// Of the GPU's 99% VaR, as a share of that in fp32 on the same draws.
    std::optional<double> var_change = {};
};

/// Adds what was timed to `notes`.
std::vector<RiskRow> time_risk(const Request& request, std::vector<std::string>& notes);

/// For CSV: factors count as trades and scenarios as paths, and bare products get a row.
std::vector<Row> risk_as_rows(const std::vector<RiskRow>& rows);
std::vector<io::JsonObject> risk_json(const std::vector<RiskRow>& rows);

}  // namespace ulam::bench
