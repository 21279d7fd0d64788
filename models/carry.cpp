#include "models/carry.hpp"

#include <algorithm>
#include <cmath>

#include "models/assets.hpp"
#include "models/limits.hpp"

namespace ulam {
namespace {

/// What is left of a spot that a dividend has emptied, so that its logarithm stays finite.
constexpr double emptied = 1e-12;

double drop_time(double ex_date) { return std::max(ex_date - moment, ex_date / 2); }

ForwardCurve::Drop drop_at(const ForwardCurve& curve, double time) {
    const auto found = std::partition_point(
        curve.drops.begin(), curve.drops.end(),
        [&](const ForwardCurve::Drop& drop) { return drop_time(drop.time) < time; });
    if (found != curve.drops.end() && drop_time(found->time) <= time + same_time) return *found;
    return {time, 1, 0};
}

}  // namespace

std::vector<double> drop_times_of(std::span<const ForwardCurve> curves) {
    std::vector<double> times;
    for (const ForwardCurve& curve : curves) {
        for (const ForwardCurve::Drop& drop : curve.drops) times.push_back(drop_time(drop.time));
    }
    std::sort(times.begin(), times.end());
    const auto same = [](double a, double b) { return b <= a + same_time; };
    times.erase(std::unique(times.begin(), times.end(), same), times.end());
    return times;
}

Carry::Carry(Recorder& recorder, const Stretch& stretch, std::vector<const Underlying*> underlyings,
             std::vector<const ForwardCurve*> curves, std::span<const std::size_t> positions,
             const std::vector<double>& drop_times)
    : recorder_(recorder),
      stretch_(stretch),
      underlyings_(std::move(underlyings)),
      curves_(std::move(curves)),
      positions_(positions),
      drop_times_(drop_times) {
    std::vector<ir::Curve> rates;
    std::vector<ir::Curve> yields;
    for (const ForwardCurve* curve : curves_) {
        rates.push_back(curve->rate);
        yields.push_back(curve->yield);
    }
    rate_ = recorder.curves(std::move(rates), [&](std::size_t lane) {
        if (underlyings_[lane]->future) return ir::Label{};
        return labels_of(underlyings_[lane]->quanto ? "foreign_rate" : "rate", positions)(lane);
    });
    yield_ = recorder.curves(std::move(yields), [&](std::size_t lane) {
        return underlyings_[lane]->future ? ir::Label{}
                                          : labels_of("dividend_yield", positions)(lane);
    });
}

bool Carry::has_drops() const {
    return std::any_of(curves_.begin(), curves_.end(),
                       [](const ForwardCurve* curve) { return !curve->drops.empty(); });
}

bool Carry::has_quanto() const {
    return std::any_of(underlyings_.begin(), underlyings_.end(),
                       [](const Underlying* underlying) { return underlying->quanto.has_value(); });
}

Value Carry::quanto_drift(const Value& variance) const {
    std::vector<double> correlations;
    std::vector<double> fx_vols;
    for (const Underlying* underlying : underlyings_) {
        correlations.push_back(underlying->quanto ? underlying->quanto->correlation : 0);
        fx_vols.push_back(underlying->quanto ? underlying->quanto->fx_vol : 0);
    }
    const auto quotes = [&](const std::vector<double>& numbers, std::string_view field) {
        return recorder_.quotes(numbers, [&](std::size_t lane) {
            return underlyings_[lane]->quanto ? labels_of(field, positions_)(lane) : ir::Label{};
        });
    };
    return -quotes(correlations, "fx_correlation") * quotes(fx_vols, "fx_vol") *
           sqrt(stretch_.step_length()) * sqrt(variance);
}

Value Carry::dated(const ByDate& number) const {
    std::vector<ir::Curve> lanes;
    for (const ForwardCurve* curve : curves_) {
        auto& nodes = lanes.emplace_back(ir::Curve{ir::Curve::Kind::dated, {}}).nodes;
        for (const double time : drop_times_) nodes.push_back({time, number(*curve, time)});
        nodes.push_back({2 * limits::years, number(*curve, 2 * limits::years)});
    }
    return recorder_.curves(std::move(lanes))(stretch_.end);
}

Value Carry::drop(const Value& spot) const {
    const Value kept = dated([](const auto& curve, double at) { return drop_at(curve, at).kept; });
    const Value cash = dated([](const auto& curve, double at) { return drop_at(curve, at).cash; });
    // A factor of 1, whose sensitivity is that to all the dividends growing in proportion.
    const Value scale =
        recorder_.quotes(std::vector<double>(curves_.size(), 1), [&](std::size_t lane) {
            return curves_[lane]->drops.empty() ? ir::Label{}
                                                : labels_of("dividends", positions_)(lane);
        });
    return log(max(1 - scale * (1 - kept) - scale * cash / (spot + 1e-30), emptied));
}

Value Carry::dropped_so_far() const {
    return dated([](const ForwardCurve& curve, double at) {
        return std::log(std::max(curve.share_left(at), emptied));
    });
}

}  // namespace ulam
