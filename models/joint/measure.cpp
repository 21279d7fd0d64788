#include "models/joint/measure.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/ir/cholesky.hpp"

namespace ulam {
namespace {

/// Scales a vector to a length of 1, or to 0 if it has none to speak of. Returns which.
bool normalise(std::vector<double>& vector) {
    const double length =
        std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
    for (double& entry : vector) entry = length > 1e-9 ? entry / length : 0;
    return length > 1e-9;
}

}  // namespace

Measure::Measure(Recorder& recorder, const MeasureChange& change, std::vector<double> correlation,
                 std::size_t assets, const Value& choice)
    : recorder_(recorder),
      change_(change),
      assets_(assets),
      drivers_(std::lround(std::sqrt(correlation.size()))),
      correlation_(std::move(correlation)),
      choice_(choice) {
    if (change.kind == MeasureChange::Kind::none) return;
    lower_.resize(correlation_.size());
    ir::cholesky(correlation_, lower_);
    steps_before_ = total_.emplace(recorder.state(0, 1));
}

/// A shift stays as it is when a correlation is bumped, so its direction is made of terms.
Value Measure::row(std::size_t asset) {
    return recorder_.terms(std::span(lower_).subspan(asset * drivers_, drivers_));
}

std::pair<Value, Value> Measure::add_group(const Value& variance, int lanes) {
    const int first = groups_.empty() ? 0 : groups_.back().first + groups_.back().deviation.width();
    // The upper half of a uniform is shared among the assets. An asset's lower half is its dates.
    std::vector<double> places(lanes);
    std::iota(places.begin(), places.end(), first + static_cast<double>(assets_));
    const Value place =
        normal_cdf(choice_) * (2 * static_cast<double>(assets_)) - recorder_.terms(places);
    constexpr double never = 1e30;
    const Value date = change_.steps > 0 ? place * term(2.0 * change_.steps) : place * never;
    const State leaves_at = recorder_.state(
        select(scheme_less(place, 0.5), date, select(scheme_less(place, 1), never, 0)), lanes);

    const State log_density = recorder_.state(0, lanes);
    const Value acts = scheme_less(log_density, term(change_.ceiling)).truth;
    groups_.push_back({first, log_density, recorder_.state(0, lanes), acts,
                       acts * sqrt(variance + 1e-14), scheme_less(steps_before_, leaves_at).truth});
    return {groups_.back().is_followed * acts, acts};
}

/// The unit vector of independent normals that moves the sum of the assets' most.
std::vector<double> Measure::common_direction() const {
    std::vector<double> common(drivers_);
    for (std::size_t i = 0; i < assets_ * drivers_; ++i) common[i % drivers_] += lower_[i];
    if (!normalise(common)) common.front() = 1;
    return common;
}

/// What a focus adds to each step's normals. Householder's reflection first turns the common
/// direction into the first factor's, whose Sobol coordinate is the most even.
Value Measure::focus(const Value& draws) {
    const std::vector<double> common = common_direction();
    const Value first = slice(draws, 0, 1);
    focused_ = recorder_.state(first, 1);
    const auto moved = Focus::at(first, term(change_.focus.centre), term(change_.focus.width));
    Value shift = recorder_.terms(common) * (moved.first - first);
    if (drivers_ > 1) {
        std::vector<double> mirror = common;
        mirror.front() -= 1;
        normalise(mirror);
        const Value across = recorder_.terms(mirror);
        shift = -2 * across * sum_over(across * draws) + shift;
    }
    return recorder_.state(term(1 / std::sqrt(change_.steps)) * shift, draws.width());
}

Value Measure::shift(const Value& draws, const Value& step_length) {
    if (!total_) return draws;
    if (change_.kind == MeasureChange::Kind::focus) return draws + focus(draws);
    if (!is_mixture()) {
        const Value shift =
            recorder_.terms(common_direction()) * term(change_.drift) * sqrt(step_length);
        *total_ += sum_over(-shift * draws) - sum_over(shift * shift) / 2;
        return draws + shift;
    }
    Value shifted = draws;
    for (const Group& group : groups_) {
        const Value shift = group.is_followed * group.deviation;
        for (int lane = 0; lane < shift.width(); ++lane)
            shifted = slice(shift, lane, 1) * row(group.first + lane) + shifted;
    }
    *total_ += 1;
    normals_ = drivers_ > 1 ? correlate(recorder_.terms(correlation_), shifted) : shifted;
    return shifted;
}

void Measure::weigh_group(std::size_t group, const Evolution& evolution) {
    auto& [first, log_density, densities, acts, deviation, is_followed] = groups_[group];
    const Value normal = slice(normals_, first, deviation.width());
    log_density += deviation * (-0.5 * deviation + normal) + acts * evolution.share_log_density;
    if (change_.steps == 0) return;
    const Value steps = term(change_.steps);
    densities += select(scheme_less(steps_before_, steps), exp(log_density), 0);
}

Value Measure::weight() const {
    if (!total_) return 1;
    if (change_.kind == MeasureChange::Kind::focus)
        return Focus::at(focused_, term(change_.focus.centre), term(change_.focus.width)).second;
    if (!is_mixture()) return exp(*total_);
    Value sum = 0;
    for (const Group& group : groups_) {
        Value density = exp(group.log_density);
        if (change_.steps > 0) {
            const Value steps = term(change_.steps);
            density = (density + (group.densities + max(steps - *total_, 0) * density) / steps) / 2;
        }
        sum = sum + sum_over(density);
    }
    return 2 / (sum * (1 / static_cast<double>(assets_)) + 1);
}

Value Measure::gauge() const {
    Value result = focused_;
    for (const Group& group : groups_)
        result = max(result, scheme_less(0.7 * change_.ceiling, max_over(group.log_density)).truth);
    return result;
}

}  // namespace ulam
