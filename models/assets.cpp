#include "models/assets.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "models/hash.hpp"
#include "models/market.hpp"

namespace ulam {

using std::numbers::log2e;

Value Asset::spot() const { return today_ * exp2(shocks_ * log2e + drift_in_bits_); }

Value Asset::term(std::span<const double> by_underlying) const {
    std::vector<double> lanes;
    lanes.reserve(positions_.size());
    for (const std::size_t position : positions_) lanes.push_back(by_underlying[position]);
    return recorder_->terms(lanes);
}

Asset Asset::lane(int index) const {
    Asset result = *this;
    result.positions_ = {positions_[index]};
    for (Value* part :
         {&result.today_, &result.shocks_, &result.shocks_before_, &result.drift_,
          &result.drift_before_, &result.drift_in_bits_, &result.variance_, &result.skew_}) {
        *part = slice(*part, index, 1);
    }
    return result;
}

struct Assets::Context {
    Recorder& recorder;
    const Market& market;
    const Timeline timeline;
    const Stretch& stretch;
    const std::function<Value(const Value&)>& integrated_rate;
};

Assets::Assets(Recorder& recorder, const Market& market, const Stretch& stretch,
               const std::function<Value(const Value&)>& integrated_rate) {
    const Context context{recorder, market, Timeline(market.date), stretch, integrated_rate};
    const auto& underlyings = market.underlyings;

    // Sorted, so that a price does not depend on the order in which the trade lists them.
    std::vector<std::size_t> order(underlyings.size());
    std::iota(order.begin(), order.end(), 0);
    const auto model_at = [&](std::size_t position) { return underlyings[position].model.index(); };
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
        if (model_at(a) != model_at(b)) return model_at(a) < model_at(b);
        return underlyings[a].name < underlyings[b].name;
    });

    Value normals = draw(context, order, "spot");
    if (order.size() > 1) {
        std::vector<double> correlation;
        for (const std::size_t row : order) {
            for (const std::size_t column : order) {
                correlation.push_back(market.correlation[row][column]);
            }
        }
        normals = correlate(recorder.quotes(correlation), normals);
    }

    recorder.program.step = recorder.section([&] {
        for (auto first = order.begin(); first != order.end();) {
            const auto last = std::find_if(first, order.end(), [&](std::size_t position) {
                return model_at(position) != model_at(*first);
            });
            const Value normal = slice(normals, static_cast<int>(first - order.begin()),
                                       static_cast<int>(last - first));
            std::visit(
                [&]<class Model>(const Model&) {
                    add_group<Model>(context, {first, last}, normal);
                },
                underlyings[*first].model);
            first = last;
        }
    });
}

void Assets::add_stream(std::string_view name, std::string_view role) {
    auto stream = static_cast<std::uint32_t>(mix(mix(0, name), role));
    // Two names with one hash would otherwise move as one.
    while (std::find(streams_.begin(), streams_.end(), stream) != streams_.end()) ++stream;
    streams_.push_back(stream);
}

Value Assets::extra_normal(Recorder& recorder, std::string_view name, std::string_view role) {
    const Value fresh = recorder.leaf(ir::Op::draw, static_cast<int>(streams_.size()));
    add_stream(name, role);
    // Only the step can read a draw, so a state hands it on.
    State kept = recorder.state(0, 1);
    recorder.program.step.push_back(recorder.section([&] { kept = fresh; }).front());
    return kept;
}

Value Assets::draw(const Context& context, std::span<const std::size_t> positions,
                   std::string_view role) {
    const auto first = static_cast<int>(streams_.size());
    for (const std::size_t position : positions)
        add_stream(context.market.underlyings[position].name, role);
    return context.recorder.leaf(ir::Op::draw, first, static_cast<int>(positions.size()));
}

template <class Model>
void Assets::add_group(const Context& context, std::vector<std::size_t> positions,
                       const Value& normal) {
    Recorder& recorder = context.recorder;
    const Stretch& stretch = context.stretch;
    Dynamics<Model> dynamics{
        recorder, context.timeline,
        {},       stretch,
        normal,   [&](std::string_view role) { return draw(context, positions, role); }};
    std::vector<double> spots;
    std::vector<double> drifts;
    std::vector<ir::Curve> yields;
    for (const std::size_t position : positions) {
        const Underlying& underlying = context.market.underlyings[position];
        dynamics.models.push_back(&std::get<Model>(underlying.model));
        spots.push_back(underlying.spot);
        drifts.push_back(underlying.future ? 0 : 1);
        yields.push_back(rate_curve(underlying.dividend_yield, context.timeline, "dividend_yield"));
        const Stepping needs = ulam::stepping(*dynamics.models.back());
        stepping_ = {std::min(stepping_.stable_step, needs.stable_step),
                     std::min(stepping_.accurate_step, needs.accurate_step),
                     std::max(stepping_.fewest_steps, needs.fewest_steps),
                     stepping_.biased || needs.biased};
    }
    const Value earns_rate = recorder.quotes(drifts);
    const auto integrated_yield = recorder.curves(std::move(yields));

    // Read before they are assigned, these are the states as a later event finds them.
    Asset group;
    State shocks = dynamics.state(0);
    State shocks_before = dynamics.state(0);
    State variance = dynamics.state(0);
    State skew = dynamics.state(0);
    group.skew_ = skew;
    group.shocks_ = shocks;
    group.shocks_before_ = shocks_before;
    group.variance_ = variance;

    const Evolution evolution = evolve(dynamics);
    shocks_before = shocks;
    shocks += evolution.shock;
    variance = evolution.variance;
    skew = evolution.skew;

    const auto drift = [&](const Value& time) {
        return earns_rate * context.integrated_rate(time) - integrated_yield(time) +
               evolution.drift(time);
    };
    const Value at_start = drift(stretch.start);
    const Value per_step = (drift(stretch.end) - at_start) * stretch.share;
    const Value step = recorder.leaf(ir::Op::step);
    group.drift_ = per_step * step + at_start;
    group.drift_before_ = per_step * step + (at_start - per_step);
    group.drift_in_bits_ = per_step * log2e * step + at_start * log2e;
    group.today_ = recorder.quotes(spots);
    group.recorder_ = &recorder;
    group.positions_ = std::move(positions);
    groups_.push_back(std::move(group));
}

Asset Assets::operator[](std::size_t position) const {
    for (const Asset& group : groups_) {
        const auto found = std::find(group.positions_.begin(), group.positions_.end(), position);
        if (found != group.positions_.end()) {
            return group.lane(static_cast<int>(found - group.positions_.begin()));
        }
    }
    throw std::logic_error("the trade has no such underlying");
}

Value Assets::fold(const Formula& formula, Value (*over_lanes)(const Value&),
                   Value (*join)(const Value&, const Value&)) const {
    Value result = over_lanes(formula(groups_.front()));
    for (std::size_t i = 1; i < groups_.size(); ++i) {
        result = join(result, over_lanes(formula(groups_[i])));
    }
    return result;
}

Value Assets::sum(const Formula& formula) const { return fold(formula, sum_over, ulam::operator+); }
Value Assets::min(const Formula& formula) const { return fold(formula, min_over, ulam::min); }
Value Assets::max(const Formula& formula) const { return fold(formula, max_over, ulam::max); }

}  // namespace ulam
