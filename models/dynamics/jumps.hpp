#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "models/dynamics/black_scholes.hpp"
#include "models/dynamics/heston.hpp"

namespace ulam {

/// A diffusion, and Poisson jumps whose logarithms are normal. The drift is compensated.
///
/// R. Merton, "Option pricing when underlying stock returns are discontinuous" (1976), on
/// Black–Scholes; D. Bates, "Jumps and stochastic volatility" (1996), on Heston.
template <class Diffusion>
struct WithJumps : Diffusion {
    /// Jumps a year.
    double jump_intensity = 0;
    double jump_mean = 0;
    double jump_vol = 0;

    static constexpr std::string_view name = std::is_same_v<Diffusion, Heston> ? "bates" : "merton";
    static constexpr auto fields = std::tuple_cat(
        Diffusion::fields, std::tuple{required("jump_intensity", &WithJumps::jump_intensity),
                                      required("jump_mean", &WithJumps::jump_mean),
                                      required("jump_vol", &WithJumps::jump_vol)});

    [[nodiscard]] const Diffusion& diffusion() const { return *this; }
};

using Merton = WithJumps<BlackScholes>;
using Bates = WithJumps<Heston>;

template <class Diffusion>
void check(const WithJumps<Diffusion>& model, const Timeline& timeline) {
    if constexpr (requires { model.surface; }) {
        require(!model.surface, "surface", "already prices the jumps: merton takes a `vol`");
    }
    check(model.diffusion(), timeline);
    require_between(model.jump_intensity, 0, 1e5, "jump_intensity");
    require_between(model.jump_mean, -10, 3, "jump_mean");
    require_between(model.jump_vol, 0, 3, "jump_vol");
}

template <class Diffusion>
double expected_variance(const WithJumps<Diffusion>& model, const Timeline& timeline, double spot,
                         double years) {
    const double square = model.jump_mean * model.jump_mean + model.jump_vol * model.jump_vol;
    return expected_variance(model.diffusion(), timeline, spot, years) +
           model.jump_intensity * years * square;
}

/// A step expects at most one jump, so that more than this many have a chance below 1e-9.
inline constexpr int most_jumps_a_step = 11;

template <class Diffusion>
Stepping stepping(const WithJumps<Diffusion>& model) {
    if (model.jump_intensity == 0) return stepping(model.diffusion());
    // Upward jumps carry the forward, and are more frequent under its measure.
    const double growth = std::exp(model.jump_mean + model.jump_vol * model.jump_vol / 2);
    const double between_jumps = 1 / (model.jump_intensity * std::max(growth, 1.0));
    return strictest(stepping(model.diffusion()),
                     {.stable_step = between_jumps,
                      .monitored_step = between_jumps / 64,
                      .jump_intensity = model.jump_intensity,
                      .jump_size = std::abs(growth - 1) + growth * model.jump_vol});
}

inline Value variance_ahead(const Dynamics<Merton>& assets) {
    return variance_ahead(assets.as<BlackScholes>());
}

/// For each n, the quantile of the chance of more than n jumps where so many are `expected`. The
/// last is that of half the chance of any.
inline std::array<Value, most_jumps_a_step + 1> jump_thresholds(const Value& expected) {
    std::array<Value, most_jumps_a_step + 1> more_than = {};
    std::array<Value, most_jumps_a_step + 1> exactly = {exp(-expected)};
    for (int n = 1; n <= most_jumps_a_step; ++n) exactly[n] = exactly[n - 1] * expected / n;
    // Summed from the small end, which keeps its digits.
    for (int n = most_jumps_a_step; n > 0; --n) more_than[n - 1] = more_than[n] + exactly[n];
    more_than.back() = more_than.front() / 2;
    for (Value& chance : more_than) chance = normal_quantile(chance + 1e-300);
    return more_than;
}

template <class Diffusion>
Evolution evolve(const Dynamics<WithJumps<Diffusion>>& assets) {
    using Model = WithJumps<Diffusion>;
    const Value intensity = assets.quote(&Model::jump_intensity);
    const Value mean = assets.quote(&Model::jump_mean);
    const Value vol = assets.quote(&Model::jump_vol);

    // Under the share measure, jumps are `growth` times as frequent, and their mean is vol² higher.
    const Value growth = exp(mean + vol * vol / 2);
    const bool may_tilt = !assets.under_share_measure.constant();
    const auto either = [&](const Value& tilted, const Value& usual) {
        return may_tilt ? select({assets.under_share_measure}, tilted, usual) : usual;
    };
    const Value expected = intensity * assets.stretch.step_length();
    const auto usual = jump_thresholds(expected);
    const auto tilted = may_tilt ? jump_thresholds(expected * growth) : usual;

    const Value luck = assets.normal("jump count");
    const auto within = [&](int n) {
        return less(luck, either(tilted[n], usual[n]), ir::Role::count);
    };
    const Condition any = within(0);
    Value count = 1;
    for (int n = 1; n < most_jumps_a_step; ++n) count = count + within(n).truth;
    const Value jump = branch(
        any,
        sqrt(count) * vol * assets.normal("jump size") + either(mean + vol * vol, mean) * count, 0);
    // Half of all jumps come before the step's diffusion and half after, so neither is favoured.
    const Value early = select(within(most_jumps_a_step), jump, 0);

    Evolution result = evolve(assets.template as<Diffusion>());
    const Value compensation = intensity * (growth - 1);
    result.drift = [=, drift = result.drift](const Value& time) {
        return drift(time) - compensation * time;
    };
    result.shock = result.shock + jump;
    result.jump_at_start = early;
    result.jump_at_end = jump - early;
    result.log_likelihood =
        result.log_likelihood.value_or(0) +
        select(any, count, 0) * either(log(expected * growth + 1e-300), log(expected + 1e-300)) -
        either(expected * growth, expected);
    result.share_log_density = jump - compensation * assets.stretch.step_length();
    return result;
}

}  // namespace ulam
