#pragma once

#include "engine/exposure/dates.hpp"
#include "engine/exposure/trace.hpp"

namespace ulam::exposure {

/// A `Conversion` on each path: the exchange rate over its forward.
class ConversionPaths {
public:
    /// They are written at the steps `marks`, and at those of the `dates`.
    ConversionPaths(const Conversion& conversion, std::vector<int> marks, const Dates& dates,
                    const JointMarket& joint, Planner& planner);

    [[nodiscard]] Trace& trace() { return trace_; }
    /// Turns the pair's log returns into the ratios, once they are traced.
    void finish();
    [[nodiscard]] std::span<const float> at(int step) const { return trace_.row(step, 0); }
    /// The same, at a time in years.
    [[nodiscard]] std::span<const float> on(double time) const { return at(step_at(times_, time)); }

private:
    const Conversion* conversion_;
    std::span<const double> times_;
    Trace trace_;
};

}  // namespace ulam::exposure
