#include "engine/exposure/rates/curve_knots.hpp"

#include <algorithm>

namespace ulam::exposure {
namespace {

void add_to_knot(double size, const double* adjoint, ReplicateMeans& sum) {
    for (unsigned r = 0; r < replicates; ++r) sum[r] += size * adjoint[r];
}

}  // namespace

CurveKnots::CurveKnots(const rates::RateMarket& curves)
    : curves_(curves), starts_{curves.currencies().size()} {
    for (const auto& curve : curves.curves())
        starts_.push_back(starts_.back() + curve.factors.zero.nodes.size());
}

std::vector<double> CurveKnots::values_in(const rates::RateMarket& moved) const {
    std::vector<double> values;
    for (const auto& currency : moved.currencies()) values.push_back(std::log(currency.fx));
    for (std::size_t i = 0; i < curves_.curves().size(); ++i) {
        for (const ir::Curve::Node& node : curves_.curves()[i].factors.zero.nodes)
            values.push_back(-moved.curves()[i].factors.zero.at(node.time));
    }
    return values;
}

void CurveKnots::add_factor(std::size_t curve, rates::Day day, double size, const double* adjoint,
                            std::vector<ReplicateMeans>& sums) const {
    const std::vector<ir::Curve::Node>& nodes = curves_.curves()[curve].factors.zero.nodes;
    const double time = rates::years_to(day);
    const auto next =
        std::ranges::lower_bound(nodes.begin(), nodes.end() - 1, time, {}, &ir::Curve::Node::time);
    const double before = next == nodes.begin() ? 0 : next[-1].time;
    const double share = (time - before) / (next->time - before);
    const std::size_t knot = starts_[curve] + (next - nodes.begin());
    add_to_knot(size * share, adjoint, sums[knot]);
    if (next != nodes.begin()) add_to_knot(size * (1 - share), adjoint, sums[knot - 1]);
}

void CurveKnots::add_payment(std::size_t currency, rates::Day day, double size,
                             const double* adjoint, std::vector<ReplicateMeans>& sums) const {
    add_to_knot(size, adjoint, sums[currency]);
    add_factor(curves_.currencies()[currency].curve.value(), day, size, adjoint, sums);
}

void CurveKnots::add_projection(const Buckets::Piece& piece, const double* adjoint,
                                std::vector<ReplicateMeans>& sums) const {
    const rates::Flow& flow = *piece.flow;
    const rates::Leg& leg = *piece.leg;
    const auto add_growth = [&](rates::Day start, rates::Day end, double size) {
        add_factor(leg.curve, start, size, adjoint, sums);
        add_factor(leg.curve, end, -size, adjoint, sums);
    };
    if (piece.floats && flow.night_count == 0) add_growth(flow.start, flow.end, piece.weight);
    // The floating part of an average is its notional, and the curve is all in its sure part.
    if (piece.floats != (leg.averaging == Averaging::compound)) return;
    const rates::DiscountCurve& curve = curves_.curves()[leg.curve].factors;
    for (const rates::Night& night :
         std::span(leg.nights).subspan(flow.first_night, flow.night_count)) {
        const double grown = night.weight * curve(night.start) / curve(night.end);
        add_growth(night.start, night.end,
                   piece.floats ? piece.weight * grown / (1 + grown - night.weight)
                                : piece.unit * flow.units * grown);
    }
}

std::vector<ReplicateMeans> CurveKnots::pull_back(const SetProgram::Adjoints& adjoints,
                                                  const Buckets& buckets,
                                                  const Dates& dates) const {
    std::vector<ReplicateMeans> sums(starts_.back());
    for (const Buckets::Piece& piece : buckets.pieces) {
        const double* adjoint = &adjoints.buckets[std::size_t{piece.bucket} * replicates];
        const rates::Leg& leg = *piece.leg;
        add_payment(leg.currency, piece.flow->pay, piece.weight, adjoint, sums);
        add_projection(piece, adjoint, sums);
        if (const std::optional<rates::Day>& reset = piece.flow->reset) {
            add_payment(leg.reset_currency, *reset, piece.weight, adjoint, sums);
            add_payment(leg.currency, *reset, -piece.weight, adjoint, sums);
        }
    }
    for (std::size_t date = 0; date < dates.profile.size(); ++date) {
        const rates::Day day = rates::nearest_day(dates.times[dates.profile[date].now]);
        add_payment(0, day, 1, &adjoints.discounts[date * replicates], sums);
    }
    return sums;
}

}  // namespace ulam::exposure
