#pragma once

#include "engine/exposure/dates.hpp"
#include "engine/exposure/trace.hpp"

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

    /// Adds what must be traced before `finish`.
    void add_traces(std::vector<Trace*>& traces);
    void finish();
    [[nodiscard]] std::span<const float> at(int step) const { return legs_[0].trace.row(step, 0); }
    /// The same, at a time in years.
    [[nodiscard]] std::span<const float> on(double time) const { return at(step_at(times_, time)); }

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
