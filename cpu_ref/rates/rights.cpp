#include "cpu_ref/rates/rights.hpp"

#include <ql/math/integrals/gaussianquadratures.hpp>
#include <ql/math/interpolations/cubicinterpolation.hpp>
#include <ql/math/solvers1d/brent.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cpu_ref/methods.hpp"

namespace ulam::cpu_ref::quantlib_rates {
namespace {

/// The normal law has less than 1e-15 beyond so many deviations.
constexpr double tail_deviations = 8;

/// A part of a flow. At time t it is worth value / P(0, t) · exp(−loading·x − ½·loading²·y(t)), so
/// that its mean is its value on the curves: a lag gets no convexity, as in a swap.
struct LognormalPart {
    double value;
    double loading;
};

std::vector<LognormalPart> parts_of(const ExerciseDay& day, const ShortRateModel& model,
                                    const CurveHandle& discount) {
    const double time = model.time(day.date);
    std::vector<LognormalPart> parts;
    for (const CashFlow* flow : day.flows) {
        const double paid = model.time(flow->paid);
        const double loading = paid > time ? model.process(paid)->G(time, paid, 0) : 0;
        const FloatingRate& rate = flow->floating;
        const double growing =
            rate.observations.empty() ? 0 : flow->accrued_notional * (rate.rate + 1 / rate.years);
        const double factor = discount->discount(flow->paid);
        parts.push_back({(flow->amount - growing) * factor, loading});
        if (growing != 0)
            parts.push_back({growing * factor, loading - model.sensitivity(rate, time)});
    }
    return parts;
}

/// One exercise day. Values on it are multiplied by today's discount factor to that day.
struct Stage {
    double time;
    /// y(t), the variance of the state.
    double variance;
    std::vector<LognormalPart> parts;

    [[nodiscard]] double factor(double loading, double state) const {
        return std::exp(-loading * (state + loading * variance / 2));
    }
    [[nodiscard]] double exercise_value(double state) const {
        double sum = 0;
        for (const auto& [value, loading] : parts) sum += value * factor(loading, state);
        return sum;
    }
    /// The deviations of the state that matter: a part's weight moves the mean by its own.
    [[nodiscard]] double reach() const {
        double most = 0;
        for (const LognormalPart& part : parts) most = std::max(most, std::abs(part.loading));
        return tail_deviations + most * std::sqrt(variance);
    }
};

std::vector<Stage> stages_of(const std::vector<ExerciseDay>& days, const ShortRateModel& model,
                             const CurveHandle& discount) {
    std::vector<Stage> stages;
    for (const ExerciseDay& day : days) {
        const double time = model.time(day.date);
        stages.push_back(
            {time, time > 0 ? model.process(time)->y(time) : 0, parts_of(day, model, discount)});
    }
    return stages;
}

/// The larger of exercise and holding on, by state. Each has its own spline, so neither has a kink.
class StageValues {
public:
    template <class Held>
    StageValues(const Stage& stage, double reach, std::size_t cells, const Held& held_at)
        : reach_(reach), panels_(cells / 8) {
        // A state that is certain still needs a grid of some width.
        const double edge = reach * std::max(std::sqrt(stage.variance), 1e-9);
        for (std::size_t i = 0; i <= cells; ++i) {
            const double state =
                edge * (2 * static_cast<double>(i) / static_cast<double>(cells) - 1);
            states_.push_back(state);
            exercised_.push_back(stage.exercise_value(state));
            held_.push_back(held_at(state));
        }
        exercise_ = ql::CubicNaturalSpline(states_.begin(), states_.end(), exercised_.begin());
        holding_ = ql::CubicNaturalSpline(states_.begin(), states_.end(), held_.begin());
        const auto gain = [&](double state) { return exercise_(state) - holding_(state); };
        for (std::size_t i = 0; i < cells; ++i) {
            const double left = states_[i];
            const double right = states_[i + 1];
            if ((gain(left) > 0) == (gain(right) > 0)) continue;
            kinks_.push_back(
                ql::Brent().solve(gain, 1e-12 * edge, (left + right) / 2, left, right));
        }
    }
    /// The splines refer to the vectors.
    StageValues(const StageValues&) = delete;
    StageValues& operator=(const StageValues&) = delete;

    /// For a normal state, by Gauss–Legendre rules on panels that end at the kinks.
    [[nodiscard]] double mean(double centre, double deviation) const {
        if (deviation == 0) return at(centre);
        std::vector<double> ends;
        for (std::size_t i = 0; i <= panels_; ++i)
            ends.push_back(reach_ *
                           (2 * static_cast<double>(i) / static_cast<double>(panels_) - 1));
        for (const double kink : kinks_)
            ends.push_back(std::clamp((kink - centre) / deviation, -reach_, reach_));
        std::ranges::sort(ends);
        double sum = 0;
        for (std::size_t i = 0; i + 1 < ends.size(); ++i) {
            const double half = (ends[i + 1] - ends[i]) / 2;
            sum += half * quadrature_([&](double node) {
                       const double normal = ends[i] + half * (1 + node);
                       return at(centre + deviation * normal) * std::exp(-normal * normal / 2);
                   });
        }
        return sum / std::sqrt(2 * std::numbers::pi);
    }

private:
    [[nodiscard]] double at(double state) const {
        const double inside = std::clamp(state, states_.front(), states_.back());
        return std::max(exercise_(inside), holding_(inside));
    }

    double reach_;
    std::size_t panels_;
    ql::GaussLegendreIntegration quadrature_{5};
    std::vector<double> states_;
    std::vector<double> exercised_;
    std::vector<double> held_;
    ql::Interpolation exercise_;
    ql::Interpolation holding_;
    std::vector<double> kinks_;
};

/// Each step is taken under the measure of the bond that matures at its end.
double roll_back(const std::vector<Stage>& stages, const ShortRateModel& model, std::size_t cells) {
    double reach = 0;
    for (const Stage& stage : stages) reach = std::max(reach, stage.reach());
    auto later = std::make_unique<StageValues>(stages.back(), reach, cells,
                                               [](double /*state*/) { return 0.0; });
    for (std::size_t next = stages.size() - 1; next > 0; --next) {
        const Stage& stage = stages[next - 1];
        const double step = stages[next].time - stage.time;
        // The sum can exceed the later time by a rounding error, which `GsrProcess` would refuse.
        const double end = stage.time + step;
        const auto process = model.process(end);
        const double deviation = process->stdDeviation(stage.time, 0, step);
        const double loading = process->G(stage.time, end, 0);
        later = std::make_unique<StageValues>(stage, reach, cells, [&](double state) {
            return stage.factor(loading, state) *
                   later->mean(process->expectation(stage.time, state, step), deviation);
        });
    }
    return later->mean(0, std::sqrt(stages.front().variance));
}

}  // namespace

double right_value_on_grid(const std::vector<ExerciseDay>& days, const ShortRateModel& model,
                           const CurveHandle& discount, std::size_t cells) {
    return roll_back(stages_of(days, model, discount), model, cells);
}

Reference right_value(const std::vector<ExerciseDay>& days, const ShortRateModel& model,
                      const CurveHandle& discount) {
    constexpr double goal = 1e-7;
    constexpr double useless = 1e-2;
    constexpr std::size_t most_work = 100'000'000;
    const std::vector<Stage> stages = stages_of(days, model, discount);
    double size = 0;
    for (const LognormalPart& part : stages.front().parts) size += std::abs(part.value);
    const double rounding = 1e-12 * size;

    std::size_t cells = 128;
    double value = roll_back(stages, model, cells / 2);
    double last_change = 0;
    for (;; cells *= 2) {
        const double coarse = std::exchange(value, roll_back(stages, model, cells));
        // Two grids can agree by chance, so the error is not believed to fall faster than h⁴.
        const double change = std::abs(value - coarse);
        const double bias = std::max(change, std::exchange(last_change, change) / 16) + rounding;
        const bool is_close = cells > 128 && bias <= goal * value + 2 * rounding;
        if (!is_close && 4 * cells * cells * stages.size() <= most_work) continue;
        if (!(bias <= useless * value + 2 * rounding))
            return no_reference("the quadrature on GsrProcess is too uncertain to judge by");
        return {.value = value, .method = "quadrature on GsrProcess", .bias = bias};
    }
}

}  // namespace ulam::cpu_ref::quantlib_rates
