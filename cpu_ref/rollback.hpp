#pragma once

#include <ql/shared_ptr.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

// C++17: QuantLib's operators include uBLAS, which in Boost 1.74 does not compile as C++20.

namespace QuantLib {
class StochasticProcess;
}

namespace ulam::cpu_ref {

/// The end of the log spots at which a claim has a fixed value.
struct AbsorbingEdge {
    bool upper;
    double value;
};

/// Steps values back in time by QuantLib's operator for a Black–Scholes or Heston process.
class Rollback {
public:
    /// Black–Scholes does not read `variances`.
    Rollback(const QuantLib::ext::shared_ptr<QuantLib::StochasticProcess>& process,
             const std::vector<double>& log_spots, const std::vector<double>& variances,
             std::optional<AbsorbingEdge> edge);
    ~Rollback();
    Rollback(const Rollback&) = delete;
    Rollback& operator=(const Rollback&) = delete;

    /// `values` runs through the log spots first.
    void operator()(std::vector<double>& values, double from, double to, std::size_t steps);

private:
    struct Solver;
    std::unique_ptr<Solver> solver_;
};

}  // namespace ulam::cpu_ref
