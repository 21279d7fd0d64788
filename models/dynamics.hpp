#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "models/base/errors.hpp"
#include "models/base/fields.hpp"
#include "models/curves/forward_curve.hpp"
#include "models/curves/term_structure.hpp"
#include "models/ir/value.hpp"

namespace ulam {

/// A variance that is tiny beside its own volatility ξ is nearly always at zero, and rare
/// excursions carry its mean. About mass/x of them move the log spot by x or more, which takes x/ξ
/// years.
struct Excursions {
    /// ξ, or 0 if the variance is not so.
    double speed = 0;
    /// The mass today, and what it gains a year.
    double mass = 0;
    double inflow = 0;
};

/// The time steps that a model needs. The default is an exact scheme, which needs none.
struct Stepping {
    /// Longest step at which the scheme is still sound, in years, whatever the user asks.
    double stable_step = std::numeric_limits<double>::infinity();
    /// Default longest step, and fewest steps, that keep its bias small.
    double accurate_step = std::numeric_limits<double>::infinity();
    int fewest_steps = 0;
    /// The model itself has a bias on any step, however short.
    bool biased = false;
    /// The share of its volatility by which a fitted model may miss its quotes, on any step.
    double vol_error = 0;
    /// All paths start at one point, so errors of the first steps do not average out. With this, no
    /// step is longer than a quarter of the time until the next node or date.
    bool is_graded = false;
    /// Its steps are Brownian bridges all the same, so continuous monitoring needs no shorter ones.
    bool has_exact_bridges = false;
    /// It has a function `coarsened`, by which that bias is measured on each trade.
    bool measures_bias = false;
    /// Steps must end at the nodes of its curves.
    bool to_nodes = false;
    /// If the spot jumps: the default longest step under continuous monitoring.
    double monitored_step = std::numeric_limits<double>::infinity();
    /// Steps longer than this, plus `resolving_growth` of the trade's life, miss some of what the
    /// model does. They are shortened within reason, and the bound on their bias grows beyond that.
    double resolving_step = std::numeric_limits<double>::infinity();
    double resolving_growth = std::numeric_limits<double>::infinity();
    Excursions excursions = {};
    /// If the spot jumps: the jumps expected a year, and a large jump as a share of the spot.
    double jump_intensity = 0;
    double jump_size = 0;
};

/// A model that is `coarsened` has the bias of steps so many times as long, on the same grid.
inline constexpr int coarsening = 4;

/// The stricter of two models' limits on the time step.
Stepping strictest(const Stepping& a, const Stepping& b);

/// A way to move a step's normals along which its shock is linear and all else stays as it is. The
/// spot's normal moves by 1 and `other` by `offset`, and the shock then grows by √variance.
struct LinearDirection {
    Value other = 0;
    Value offset = 0;
};

/// One time step of a model. The spot is forward(t)·exp(drift(t) + the sum of the shocks so far),
/// and that exponential must be a martingale.
struct Evolution {
    Value shock;
    /// Variance of the log spot's diffusion over the step, for Brownian bridges.
    Value variance;
    /// The derivative of `variance` in the log spot.
    Value skew = 0;
    /// A function of time that is linear within a segment. Kept apart from the shocks, because
    /// adding a small drift thousands of times in float loses digits.
    std::function<Value(const Value&)> drift = [](const Value&) { return Value(0); };
    /// The parts of `shock` that are jumps, which bridges place at the step's two ends.
    Value jump_at_start = 0;
    Value jump_at_end = 0;
    /// What else an exercise decision should know, at the step's end: a stochastic volatility.
    std::optional<Value> hidden_state = {};
    /// The step's part of `ir::Program::log_likelihood`.
    std::optional<Value> log_likelihood = {};
    /// With it, one normal can be integrated out of a payoff.
    std::optional<LinearDirection> linear = {};
    /// The logarithm of the share measure's density, for a step's parts that are not Brownian.
    Value share_log_density = 0;
};

/// The equal steps being taken, in years. A model's are on its own clock: see `Clock`.
struct Segment {
    Value start;
    Value end;
    /// 1 / the number of steps.
    Value share;
    /// Steps taken so far, the current one included.
    Value step;

    [[nodiscard]] Value step_length() const { return (end - start) * share; }
    [[nodiscard]] Value per_step(const std::function<Value(const Value&)>& of_time) const {
        return (of_time(end) - of_time(start)) * share;
    }
};

/// The end of a grid, and about the length of its shortest steps, in years.
struct GridScales {
    double horizon;
    double step;
};

/// A model whose variance has a driver of its own. That is `rho` times the spot's normal, plus the
/// rest of a normal with the role "variance".
template <class Model>
concept HasVarianceDriver = requires(const Model& model) {
    model.rho;
};

/// The labels, lane by lane, of one input of the assets at `positions`.
inline auto labels_of(ir::Label::Source source, std::span<const std::size_t> positions,
                      std::string_view field = {}) {
    return [=](std::size_t lane) {
        return ir::Label{source, static_cast<int>(positions[lane]), -1, field};
    };
}

/// The name that the model's `fields` table gives `member`.
template <class Model, class Member>
std::string_view name_of_field(Member Model::*member) {
    std::string_view name;
    const auto match = [&](const auto& entry) {
        if constexpr (std::is_convertible_v<decltype(entry.member), Member Model::*>) {
            if (member == entry.member) name = entry.name;
        }
    };
    std::apply([&](const auto&... entry) { (match(entry), ...); }, Model::fields);
    return name;
}

/// What a model's `evolve` sees: all of a trade's assets that follow `Model`, one to a lane.
template <class Model>
struct Dynamics {
    Recorder& recorder;
    const Timeline& timeline;
    ir::TableCache& tables;
    std::vector<const Model*> models;
    /// Each lane's position among the trade's underlyings.
    std::span<const std::size_t> positions;
    /// The segment of the grid that is being simulated.
    Segment stretch;
    /// The normals that drive the spots, correlated across assets.
    Value spot_normal;
    /// Further normals, independent of all others. The role names their random stream.
    std::function<Value(std::string_view role)> normal;
    /// Each lane's forward prices, in the asset's own currency.
    std::span<const ForwardCurve* const> forwards;
    /// log(spot / that forward) at the step's start, for a model that leaves `drift` alone.
    std::function<Value()> log_moneyness;
    /// The share of that forward which is paid out as cash amounts by a later time.
    std::function<Value(const Value& until)> cash_share;
    /// 1 in a lane whose step is drawn under its own share measure. `spot_normal` already is, so
    /// only a model with a `share_log_density` reads it.
    Value under_share_measure = 0;
    /// Set where random rates give the spot part of its implied variance. For a model that has no
    /// `LinearDirection`: the volatility to take in place of the one that sure rates would need.
    std::function<Value(const Value& vol)> own_vol = nullptr;
    /// Set where trades with other expiries must have the same paths, as in a netting set, or where
    /// steps are shorter than usual. A model that suits its scheme to the trade's life takes these.
    std::optional<GridScales> shared_grid = {};
    /// 1 in a lane that is the very exchange rate at which payments are converted. Its spot is
    /// given its variance as a drift, and a model must give the like to whatever is correlated with
    /// it.
    std::optional<Value> is_quanto_on_itself = {};

    [[nodiscard]] Value quote(double Model::*field) const {
        std::vector<double> lanes;
        lanes.reserve(models.size());
        for (const Model* model : models) lanes.push_back(model->*field);
        return recorder.quotes(
            lanes, labels_of(ir::Label::Source::parameter, positions, name_of_field(field)));
    }

    [[nodiscard]] std::function<Value(const Value&)> total_variance(
        TermStructure Model::*vols) const {
        std::vector<ir::Curve> lanes;
        lanes.reserve(models.size());
        for (const Model* model : models) {
            lanes.push_back(variance_curve(model->*vols, timeline, name_of_field(vols)));
        }
        return recorder.curves(std::move(lanes), labels_of(ir::Label::Source::volatility, positions,
                                                           name_of_field(vols)));
    }

    [[nodiscard]] State state(const Value& initial) const {
        return recorder.state(initial, static_cast<int>(models.size()));
    }

    /// The same assets, for the `evolve` of a model that this one extends.
    template <class Base>
    [[nodiscard]] Dynamics<Base> as() const {
        return {recorder,
                timeline,
                tables,
                {models.begin(), models.end()},
                positions,
                stretch,
                spot_normal,
                normal,
                forwards,
                log_moneyness,
                cash_share,
                under_share_measure,
                own_vol,
                shared_grid,
                is_quanto_on_itself};
    }
};

/// weight·(log(1 + u) − u) at u = scale·x, within weight·u⁷/6 for |u| ≤ 0.2. A series keeps the
/// digits that the difference loses, and its coefficients are worked out on the host.
Value log1p_excess(const Value& weight, const Value& scale, const Value& x);

}  // namespace ulam
