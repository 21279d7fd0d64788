#include "engine/exposure/conversion_paths.hpp"

#include <cmath>

namespace ulam::exposure {
namespace {

std::vector<int> with_steps_of(const Dates& dates, std::vector<int> marks,
                               std::span<const double> times) {
    for (const double time : dates.times) marks.push_back(step_at(times, time));
    return marks;
}

}  // namespace

ConversionPaths::ConversionPaths(const Conversion& conversion, std::vector<int> marks,
                                 const Dates& dates, const JointMarket& joint, Planner& planner)
    : conversion_(&conversion),
      times_(joint.times),
      trace_(watch_spots(conversion.market, dates.times.back(), planner.tables()),
             conversion.market, with_steps_of(dates, std::move(marks), joint.times), joint,
             planner) {}

void ConversionPaths::finish() {
    for (const int step : trace_.marks()) {
        const double variance = conversion_->variance.at(times_[step]);
        for (float& number : trace_.row(step, 0))
            number =
                static_cast<float>(std::exp(conversion_->sign > 0 ? number : -number - variance));
    }
}

}  // namespace ulam::exposure
