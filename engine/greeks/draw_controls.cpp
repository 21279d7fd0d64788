#include "engine/greeks/draw_controls.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace ulam {

using ir::Op;

ControlRecorder::ControlRecorder(Recording& recording, const Grid& grid, double price)
    : recording_(recording), grid_(grid), price_(price) {
    recorder_.program = std::move(recording.program);
    recorder_.inputs = std::move(recording.inputs);
    // The spots' draws come first, and are correlated if there are several.
    const std::vector<ir::Instruction>& code = recorder_.program.code;
    auto found = std::ranges::find(code, Op::correlate, &ir::Instruction::op);
    if (found == code.end()) found = std::ranges::find(code, Op::draw, &ir::Instruction::op);
    normals_ = static_cast<ir::Id>(found - code.begin());
}

ControlRecorder::~ControlRecorder() {
    recording_.program = std::move(recorder_.program);
    recording_.inputs = std::move(recorder_.inputs);
}

Value ControlRecorder::by_segment(const std::function<double(std::size_t, double)>& number) {
    ir::Curve curve = {ir::Curve::Kind::dated, {}};
    for (const auto& [start, end, steps] : grid_.segments)
        curve.nodes.push_back({end, number(curve.nodes.size(), (end - start) / steps)});
    return recorder_.curves({std::move(curve)})(recorder_.leaf(Op::segment_end));
}

ir::Id ControlRecorder::unread_quotes(int count) {
    return recorder_.id(recorder_.quotes(std::vector<double>(count), nullptr));
}

/// With τ the time that shortens, the early weight is √Δt/τ on every step, and the late one
/// √Δt·τ/t² after τ. A date at t then has a variance of 4/(3t), where it had 1/τ.
InputWeights ControlRecorder::for_theta(const Shortening& shortening, DrawControls& controls) {
    const std::vector<double>& shares = shortening.shares;
    const auto last = static_cast<std::size_t>(std::ranges::find(shares, 1.0) - shares.begin());
    const double tau = grid_.segments.at(last).end;
    const Value early = by_segment([&](std::size_t i, double length) {
        const double loss = (shares[i] - shortening.share_at_start(i)) / grid_.segments[i].steps;
        return i <= last ? loss / std::sqrt(length) : std::sqrt(length) / tau;
    });
    const Value length = by_segment([](std::size_t, double own) { return own; });
    const Value end = length * recorder_.leaf(Op::step) + by_segment([&](std::size_t i, double) {
                          return std::max(grid_.segments[i].start, tau);
                      });
    const Value late = by_segment([&](std::size_t i, double own) {
                           return i <= last ? 0 : std::sqrt(own) * tau;
                       }) /
                       (end * (end - length));
    controls.normals = normals_;
    controls.rotation = {recorder_.id(early), recorder_.id(late), unread_quotes(1)};
    return {{instruction(controls.rotation->angle).index, 1}};
}

/// For each underlying, the control of a drift in its normal alone. There is none if the
/// correlations are singular.
std::vector<InputWeights> ControlRecorder::drift(const Value& weight, DrawControls& controls) {
    const int lanes = instruction(normals_).width;
    Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(lanes, lanes);
    std::vector<int> assets(lanes);
    if (lanes > 1) {
        const ir::Id root = instruction(normals_).operands[0];
        const int first = instruction(instruction(root).operands[0]).index;
        const Eigen::LLT<Eigen::MatrixXd> factors(
            Eigen::Map<const Eigen::MatrixXd>(&recorder_.inputs.quotes[first], lanes, lanes));
        if (factors.info() != Eigen::Success || factors.rcond() < 1e-6) return {};
        factors.solveInPlace(inverse);
        for (int lane = 0; lane < lanes; ++lane)
            assets[lane] = recorder_.inputs.quote_labels[first + lane].other;
    }

    State total = recorder_.state(0, lanes);
    controls.normals = normals_;
    controls.drift = {recorder_.id(weight), recorder_.id(total),
                      recorder_.id(recorder_.terms({&price_, 1})), unread_quotes(lanes),
                      unread_quotes(lanes)};
    recorder_.program.step.push_back(
        recorder_.section([&] { total += weight * recorder_.value(normals_); }).front());

    std::vector<InputWeights> result(lanes);
    for (int lane = 0; lane < lanes; ++lane) {
        InputWeights& weights = result[assets[lane]];
        weights.emplace_back(instruction(controls.drift->by_path).index + lane, 1);
        for (int other = 0; other < lanes; ++other)
            weights.emplace_back(instruction(controls.drift->by_weight).index + other,
                                 -inverse(lane, other));
    }
    return result;
}

std::vector<InputWeights> ControlRecorder::by_steady_drift(DrawControls& controls) {
    return drift(by_segment([](std::size_t, double length) { return std::sqrt(length); }),
                 controls);
}

std::vector<InputWeights> ControlRecorder::by_early_drift(DrawControls& controls) {
    const double closes = grid_.times.back() / 3;
    const Value intercept = by_segment([&](std::size_t i, double length) {
        return std::sqrt(length) * (closes - grid_.segments[i].start + length);
    });
    const Value slope =
        by_segment([](std::size_t, double length) { return -length * std::sqrt(length); });
    return drift(max(slope * recorder_.leaf(Op::step) + intercept, 0), controls);
}

}  // namespace ulam
