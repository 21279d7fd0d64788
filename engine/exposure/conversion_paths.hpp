#pragma once

#include "engine/exposure/piece.hpp"

namespace ulam::exposure {

/// On each path, a product over the conversions from a trade's currency to the reporting one.
class ConversionPaths {
public:
    /// The exchange rate over its forward, on the `dates`. Nothing if it is not simulated.
    static std::optional<ConversionPaths> rate(const Market& own, const Dates& dates,
                                               const JointMarket& joint, Planner& planner);
    /// The density of the trade's measure over the set's, at the steps `marks`.
    static std::optional<ConversionPaths> density(const Market& own, const std::vector<int>& marks,
                                                  const JointMarket& joint, Planner& planner);

    void place(Arena& arena, Batch& batch);
    /// The row at a time in years. That of the next mark follows it.
    [[nodiscard]] const float* on(double time) const {
        return legs_[0].trace.row(step_at(times_, time));
    }

private:
    /// Its factor is exp(sign·(log return − centre)), with a centre for each mark.
    struct Leg {
        Trace trace;
        double sign;
        std::vector<double> centres = {};
    };

    static std::optional<ConversionPaths> of(const Market& own, bool is_density,
                                             const std::vector<int>& marks,
                                             const JointMarket& joint, Planner& planner);

    std::span<const double> times_;
    std::vector<Leg> legs_;
};

}  // namespace ulam::exposure
