#include "engine/exposure/conversion_paths.hpp"

#include <algorithm>
#include <cmath>

#include "models/curves/forward_curve.hpp"

namespace ulam::exposure {

std::optional<ConversionPaths> ConversionPaths::rate(const Market& own, const Dates& dates,
                                                     const JointMarket& joint, Planner& planner) {
    std::vector<int> marks;
    marks.reserve(dates.times.size());
    for (const double time : dates.times) marks.push_back(step_at(joint.times, time));
    return of(own, false, marks, joint, planner);
}

std::optional<ConversionPaths> ConversionPaths::density(const Market& own,
                                                        const std::vector<int>& marks,
                                                        const JointMarket& joint,
                                                        Planner& planner) {
    return of(own, true, marks, joint, planner);
}

std::optional<ConversionPaths> ConversionPaths::of(const Market& own, bool is_density,
                                                   const std::vector<int>& marks,
                                                   const JointMarket& joint, Planner& planner) {
    ConversionPaths paths;
    paths.times_ = joint.times;
    const double horizon = joint.times[std::ranges::max(marks)];
    const std::vector<const Conversion*> conversions = joint.drivers.conversions_of(own);
    if (conversions.empty() || horizon == 0) return std::nullopt;
    for (const Conversion* conversion : conversions) {
        const bool is_lognormal =
            is_density && !(conversion == conversions[0] && joint.drivers.converts_itself(own));
        const Market& pair = is_lognormal ? conversion->lognormal : conversion->market;
        const Market market = joint.drivers.as_simulated(pair);
        Leg& leg = paths.legs_.emplace_back(Leg{
            Trace(watch_spots(market, horizon, planner.tables()), market, marks, joint, planner),
            conversion->sign});
        const ForwardCurve forward = forward_of(pair.underlyings.front(), pair);
        for (const int step : leg.trace.marks()) {
            const double time = joint.times[step];
            // The inverse of a lognormal martingale drifts up by its variance.
            const double drift = is_lognormal && leg.sign < 0 ? conversion->variance.at(time) : 0;
            leg.centres.push_back(std::log(forward.at(time) / forward.spot) - drift);
        }
    }
    return paths;
}

void ConversionPaths::add_traces(std::vector<Trace*>& traces) {
    for (Leg& leg : legs_) traces.push_back(&leg.trace);
}

void ConversionPaths::finish() {
    for (std::size_t mark = 0; const int step : legs_[0].trace.marks()) {
        const std::span<float> product = legs_[0].trace.row(step, 0);
        for (const Leg& leg : legs_) {
            const std::span<const float> log_returns = leg.trace.row(step, 0);
            for (std::size_t i = 0; i < product.size(); ++i) {
                const auto factor =
                    static_cast<float>(std::exp(leg.sign * (log_returns[i] - leg.centres[mark])));
                product[i] = &leg == legs_.data() ? factor : product[i] * factor;
            }
        }
        ++mark;
    }
}

}  // namespace ulam::exposure
