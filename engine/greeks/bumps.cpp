#include "engine/greeks/bumps.hpp"

#include <algorithm>
#include <cmath>

#include "engine/greeks/known_branches.hpp"
#include "models/market/trade_rates.hpp"

namespace ulam {
namespace {

/// With more dates than this, each matters little, and their effects merge.
constexpr std::size_t few_dates = 16;

/// A range of spots around a level, over which the value's derivatives change fast: a deviation to
/// the level's next date, or between its dates.
struct BoundaryLayer {
    /// Years to the level's first date, and its distance from the spot in deviations by then.
    double first_date;
    double distance;
    /// The time whose deviation is the layer's unit.
    double period;
    /// In that unit: the layer's half-width, and the bump that serves inside it.
    double reach;
    double inner_bump;
};

/// How far zero is from the middle of `gaps`, in their deviations on that side.
std::optional<double> deviations_to_zero(GapSamples::Sample gaps) {
    if (gaps.empty()) return std::nullopt;
    constexpr double two_deviations = 0.023;
    const std::vector<float> values(gaps.begin(), gaps.end());
    const double middle = sample_quantile(values, 0.5);
    const double tail = sample_quantile(values, middle > 0 ? two_deviations : 1 - two_deviations);
    if (tail == middle) return std::nullopt;
    return 2 * std::abs(middle / (tail - middle));
}

/// Whether the breakpoint is of a level or an extreme that is watched all the time.
bool is_continuous(const Breakpoint& breakpoint, const Recording& recording) {
    for (std::size_t i = 0; i < recording.events.size(); ++i) {
        if (recording.events[i].kind == EventTimes::Kind::continuous &&
            ((breakpoint.events | breakpoint.sources) >> i & 1U) != 0)
            return true;
    }
    return false;
}

std::vector<BoundaryLayer> boundary_layers(const BumpSizer& trade) {
    const Grid& grid = trade.grid;
    std::vector<BoundaryLayer> layers;
    for (std::size_t i = 0; i < trade.breakpoints.list().size() && trade.samples; ++i) {
        const Breakpoint& breakpoint = trade.breakpoints.list()[i];
        const std::vector<int> dates = steps_of(breakpoint.events | breakpoint.sources, grid);
        const int first = dates.front();
        const double years = grid.times[first];
        const bool is_dense = dates.size() > few_dates;
        const double spacing =
            (grid.times[dates.back()] - years) / static_cast<double>(dates.size());
        // Under local volatility a price ripples a little, as the smiles move across the table's
        // columns, and a bump of one step's size would take that for gamma. A continuous watch
        // needs none so small: its steps are no dates.
        const bool keeps_wide =
            !trade.recording.inputs.tables.empty() && is_continuous(breakpoint, trade.recording);
        const double least_period = keeps_wide ? grid.times.back() / 32 : 0;
        const auto add = [&](BoundaryLayer layer) {
            if (least_period > layer.period)
                layer.inner_bump *= std::sqrt(least_period / layer.period);
            layers.push_back(layer);
        };
        for (int lane = 0; lane < trade.recording.program.code[breakpoint.id].width; ++lane) {
            const auto distance =
                deviations_to_zero((grid.events[first] & breakpoint.events) != 0
                                       ? trade.samples->last_gap(first, i, lane)
                                       : trade.samples->current_gap(first, i, lane));
            if (!distance) continue;
            // One date's effect has a normal's tail. Those of regular dates cancel sooner.
            if (is_dense) add({years, *distance, std::max(years, spacing), 2.4, 0.3});
            if (!is_dense || years < spacing / 2) add({years, *distance, years, 4, 0.15});
        }
    }
    return layers;
}

/// The mean time between dates of the most frequent jump, among those with many.
double shortest_period(const Breakpoints& breakpoints, const Grid& grid) {
    double period = HUGE_VAL;
    for (const Breakpoint& breakpoint : breakpoints.list()) {
        const std::vector<int> dates = steps_of(breakpoint.events, grid);
        if (!breakpoint.jumps || dates.size() <= few_dates) continue;
        const double span = grid.times[dates.back()] - grid.times[dates.front()];
        period = std::min(period, span / static_cast<double>(dates.size() - 1));
    }
    return period;
}

/// The time whose deviation is the scale on which the value is smooth in the spot. With samples,
/// each event's first date is left to its boundary layer.
double smooth_years(const BumpSizer& trade) {
    const double horizon = trade.grid.times.back();
    double years = horizon;
    for (const EventTimes& event : trade.recording.events) {
        auto next = std::ranges::upper_bound(event.times, same_time);
        if (event.role == EventTimes::Role::internal || next == event.times.end()) continue;
        const auto left = static_cast<std::size_t>(event.times.end() - next);
        const bool has_layers = trade.samples && event.role != EventTimes::Role::decides;
        if (has_layers && left > 1) ++next;
        const bool is_dense = left > few_dates || event.any_time;
        years = std::min(years, is_dense ? std::max(*next, horizon / (has_layers ? 2 : 4)) : *next);
    }
    return years;
}

/// Where two assets move almost as one, which is the worse of them turns on a far smaller move than
/// either makes.
double share_beside_twins(const Matrix& correlation, int asset) {
    double closest = 0;
    for (int other = 0; other < std::ssize(correlation); ++other) {
        if (other != asset) closest = std::max(closest, correlation[asset][other]);
    }
    return std::clamp(2 * std::sqrt(std::max(1 - closest * closest, 0.0)), 0.1, 1.0);
}

/// Shrinks the bump, or makes it one-sided, until it changes none of the known branches. If no bump
/// can do that, the value has no derivative here, and the bump is left as it was.
void keep_branches(BumpDirection& direction, const KnownBranches& branches,
                   const MarketInputs& inputs, std::size_t segments) {
    const auto outcomes = [&](double size) {
        Shift bump = {.is_bump = true};
        direction.add_to(bump, size);
        const MarketInputs::Moved market = inputs.moved(bump);
        return branches.outcomes(market.inputs, std::span(market.segments).first(segments));
    };
    const std::vector<bool> today = outcomes(0);
    const auto take = [&](Stencil stencil, double step) {
        direction.stencil = stencil;
        direction.step = step;
    };
    double step = direction.step;
    for (int halvings = 0; halvings < 16; ++halvings, step /= 2) {
        // Twice a central bump is kept clear, so that it brings no atom within a bandwidth.
        if (outcomes(2 * step) == today && outcomes(-2 * step) == today)
            return take(Stencil::central, step);
        if (halvings == 0) continue;
        if (outcomes(3 * step) == today) return take(Stencil::upward, step);
        if (outcomes(-3 * step) == today) return take(Stencil::downward, step);
    }
}

}  // namespace

bool bumps_need_samples(const Breakpoints& breakpoints, const Grid& grid) {
    return std::ranges::any_of(breakpoints.list(), [&](const Breakpoint& breakpoint) {
        return breakpoint.jumps ||
               steps_of(breakpoint.events | breakpoint.sources, grid).size() > 1;
    });
}

void BumpSizer::size(std::span<BumpDirection> directions) const {
    const Timeline timeline = market.timeline();
    const auto deviation = [&](int asset, double years) {
        return std::sqrt(expected_variance(market.underlyings[asset], timeline, years));
    };
    const auto least_deviation = [&](double years) {
        if (market.underlyings.empty()) return years * short_rate_deviation(market, years);
        double least = HUGE_VAL;
        for (int asset = 0; asset < std::ssize(market.underlyings); ++asset)
            least = std::min(least, deviation(asset, years));
        return least;
    };
    const double horizon = grid.times.back();
    // Noise grows as a bump shrinks where the payoff jumps, and hardly at all where it does not.
    const bool jumps = breakpoints.any_jumps();
    const std::vector<BoundaryLayer> layers = boundary_layers(*this);
    std::vector<double> distances;
    distances.reserve(layers.size());
    for (const BoundaryLayer& layer : layers)
        distances.push_back(layer.distance * least_deviation(layer.first_date));
    // With 2κθ below ξ²/2, Heston's variance is often near zero, where a path's vega and theta have
    // no bound.
    const bool variance_hits_zero =
        recording.stepping.resolving_growth < 0.075 || recording.stepping.excursions.speed > 0;
    const double period = shortest_period(breakpoints, grid);
    const KnownBranches branches(recording, grid, breakpoints);

    const auto spot_bump = [&](int asset) {
        double share = (jumps ? 0.15 : 0.1) * deviation(asset, smooth_years(*this));
        for (std::size_t i = 0; i < layers.size(); ++i) {
            const double unit = deviation(asset, layers[i].period);
            share = std::min(share, std::max(distances[i] - layers[i].reach * unit,
                                             layers[i].inner_bump * unit));
        }
        share *= share_beside_twins(market.correlation, asset);
        return market.underlyings[asset].spot * (share > 0 ? std::clamp(share, 1e-6, 0.05) : 1e-4);
    };
    const auto size_theta = [&](BumpDirection& direction) {
        const bool is_near = std::ranges::any_of(
            layers, [](const BoundaryLayer& layer) { return layer.distance < layer.reach; });
        const double spare = inputs.time_to_spare();
        // Time's bump is too small to rise above the noise of a jump.
        direction.first_by_prices = variance_hits_zero && !jumps;
        direction.stencil = jumps && !is_near ? Stencil::forward : Stencil::upward;
        direction.step = !jumps    ? std::min(direction.step, spare / 8)
                         : is_near ? spare / 6
                                   : direction.step;
    };
    for (BumpDirection& direction : directions) {
        const std::string_view name = direction.key.name;
        if (name == "delta") direction.step = spot_bump(direction.asset);
        if (name == "theta" && horizon > 0) size_theta(direction);
        // A leverage takes all of a vega, so none of it goes through the variance.
        const bool moves_variance = name == "vega" && variance_hits_zero &&
                                    !inputs.market().assets[direction.asset].has_leverage;
        if (name == "vega" && (jumps || moves_variance) && horizon > 0) {
            direction.first_by_prices = moves_variance;
            const double vol = deviation(direction.asset, horizon) / std::sqrt(horizon);
            direction.step = std::max(direction.step, 0.04 * vol);
            // Today's variance may be far below the mean one.
            for (const AssetState::Parameter& one :
                 inputs.market().assets[direction.asset].parameters) {
                if (one.kind == ParameterKind::variance && one.value > 0)
                    direction.step = std::min(direction.step, std::sqrt(one.value) / 8);
            }
        }
        if (jumps && name == "rho") {
            const double drift = std::min(0.08 * least_deviation(horizon), 0.04) / horizon;
            direction.step = std::max(direction.step, std::min(drift, 0.05));
        }
        direction.step *= narrowing;
        // Each bumped market has a leverage to fit, so trades must share their bumps. So must they
        // in a draft, whose paths take less time than a bumped table does.
        if (std::ranges::any_of(inputs.market().assets, &AssetState::has_leverage))
            direction.step = std::exp2(std::floor(2 * std::log2(direction.step)) / 2);
        else if (is_draft && name == "delta" && !recording.inputs.tables.empty())
            direction.step = std::exp2(std::round(std::log2(direction.step)));
        if (name == "delta") keep_branches(direction, branches, inputs, 1);
        if (name == "delta" && std::isfinite(period) && direction.stencil == Stencil::central) {
            // A density between close dates is narrower than a bump of this many of their moves.
            const double periods = direction.step / market.underlyings[direction.asset].spot /
                                   deviation(direction.asset, period);
            direction.first_by_prices = periods >= 0.5;
            direction.second_by_prices = periods >= 1;
        }
        if (has_quiet_spans && (name == "vega" || name == "vega_by_pillar"))
            keep_branches(direction, branches, inputs, grid.segments.size());
        // The table of a local volatility floors its variance out of sight of those branches.
        if (has_quiet_spans && name == "vega" && !recording.inputs.tables.empty())
            direction.stencil = Stencil::upward;
    }
}

}  // namespace ulam
