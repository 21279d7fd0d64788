#include "models/joint/joint_model.hpp"

#include <numbers>

#include "models/market.hpp"

namespace ulam {

JointModel::JointModel(Recorder& recorder, const Market& market, Passing passing,
                       ir::TableCache& tables, const MeasureChange& change)
    : clock_(recorder, passing),
      integrated_rate_(
          recorder.curves({rate_curve(market.rate.value(), market.timeline(), "rate")},
                          [](std::size_t) { return ir::Label{ir::Label::Source::discount}; })),
      assets_(recorder, market, clock_, tables, change) {}

Value JointModel::deflator(const Value& from, const Value& until, const Value& step) const {
    constexpr double to_bits = -std::numbers::log2e;
    const auto integral = [&](const Value& time) {
        return integrated_rate_(clock_.model_time(time));
    };
    return exp2(to_bits * (integral(until) - integral(from)) * clock_.steps().share * step +
                to_bits * integral(from));
}

}  // namespace ulam
