#include "engine/exposure/credit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/tools/roots.hpp>

#include "models/base/errors.hpp"

namespace ulam::exposure {
namespace {

constexpr double highest_hazard = 100;

/// The value of buying protection on one unit. Periods count back from the swap's end.
double swap_value(const ir::Curve::Node& swap, const Credit& credit, const ir::Curve& rate) {
    constexpr double period = 0.25;
    // Default is taken to come in the middle of a piece, which is about a week.
    constexpr int pieces = 12;
    const double premium = swap.quote * 365 / 360;
    double value = 0;
    for (int count = 0; count * period < swap.time; ++count) {
        const double end = swap.time - count * period;
        const double start = std::max(end - period, 0.0);
        const double piece = (end - start) / pieces;
        value -= premium * (end - start) * std::exp(-rate.at(end)) * credit.survival(end);
        for (int i = 0; i < pieces; ++i) {
            const double accrued = (i + 0.5) * piece;
            const double chance =
                credit.survival(start + i * piece) - credit.survival(start + (i + 1) * piece);
            value += chance * std::exp(-rate.at(start + accrued)) *
                     (1 - credit.recovery - premium * accrued);
        }
    }
    return value;
}

}  // namespace

Credit Credit::with_quote_moved(std::size_t pillar, double step) const {
    Credit moved = *this;
    std::vector<ir::Curve::Node>& nodes = moved.hazard.nodes;
    const auto move_hazard = [&](std::size_t period, double size) {
        const double length = nodes[period].time - (period == 0 ? 0 : nodes[period - 1].time);
        for (ir::Curve::Node& node : std::span(nodes).subspan(period))
            node.quote += size * length / node.time;
    };
    if (spreads.empty()) {
        move_hazard(pillar, step);
        return moved;
    }
    // A secant's step for each swap from this one on. Unlike a new fit, it may pass below zero.
    moved.spreads[pillar].quote += step;
    for (std::size_t i = pillar; i < spreads.size(); ++i) {
        const double before = swap_value(moved.spreads[i], moved, rate);
        move_hazard(i, step);
        const double after = swap_value(moved.spreads[i], moved, rate);
        move_hazard(i, step * (swap_value(spreads[i], *this, rate) - after) / (after - before));
    }
    return moved;
}

Credit credit_of_spreads(std::span<const ir::Curve::Node> spreads, double recovery,
                         const ir::Curve& rate) {
    Credit credit = {{ir::Curve::Kind::rate, {}}, recovery, {spreads.begin(), spreads.end()}, rate};
    for (double before = 0; const ir::Curve::Node& swap : spreads) {
        const double so_far = before > 0 ? credit.hazard.at(before) : 0;
        credit.hazard.nodes.push_back({swap.time, 0});
        const auto value_at = [&](double hazard) {
            credit.hazard.nodes.back().quote = (so_far + hazard * (swap.time - before)) / swap.time;
            return swap_value(swap, credit, rate);
        };
        require(value_at(0) <= 0, "spread",
                fmt::format("falls so fast by time {:g} that the chance of default would too",
                            swap.time));
        require(value_at(highest_hazard) > 0, "spread",
                fmt::format("rises so fast by time {:g} that not even a sure default explains it",
                            swap.time));
        std::uintmax_t trials = 100;
        value_at(boost::math::tools::toms748_solve(value_at, 0.0, highest_hazard,
                                                   boost::math::tools::eps_tolerance<double>(40),
                                                   trials)
                     .first);
        before = swap.time;
    }
    return credit;
}

}  // namespace ulam::exposure
