#include "models/dynamics/heston.hpp"

namespace ulam {
namespace {

/// The stable step keeps the argument of `log1p_excess` within its range.
double speed_of(const Heston& model) { return std::max({model.kappa, 4 * model.xi, 1.0}); }

/// The steps of a variance that is not tiny.
Stepping usual_stepping(const Heston& model) {
    double accurate = 1.0 / 32;
    while (accurate * speed_of(model) > 0.125) accurate /= 2;
    Stepping result = {.stable_step = 1 / speed_of(model),
                       .accurate_step = accurate,
                       .fewest_steps = 64,
                       .biased = true};
    // A variance v reaches zero in about v/ξ² years, which a longer step does not see.
    const double inflow = model.kappa * model.theta;
    if (model.xi > 1e-6 && model.v0 + inflow > 0) {
        result.resolving_step = 0.3 * model.v0 / (model.xi * model.xi);
        result.resolving_growth = 0.3 * inflow / (model.xi * model.xi);
    }
    return result;
}

/// Whether the quadratic-exponential scheme would need many times the usual steps for some expiry.
/// The worst is the longest that takes the fewest steps.
bool has_tiny_variance(const Heston& model) {
    const Stepping usual = usual_stepping(model);
    const double expiry = usual.fewest_steps * usual.accurate_step;
    return usual.accurate_step > 8 * (usual.resolving_step + usual.resolving_growth * expiry);
}

/// What both schemes' steps start from.
struct Step {
    explicit Step(const Dynamics<Heston>& assets)
        : kappa(assets.quote(&Heston::kappa)),
          theta(assets.quote(&Heston::theta)),
          xi(assets.quote(&Heston::xi)),
          rho(assets.quote(&Heston::rho)),
          v0(assets.quote(&Heston::v0)),
          v(assets.state(v0)),
          dt(assets.stretch.step_length()),
          k(kappa * dt),
          decay(exp(-k)),
          span(dt * select(scheme_less(k, 1e-4), 1 - k / 2 + k * k / 6, (1 - decay) / k)),
          pull(theta * kappa * span),
          rho_bar(sqrt(1 - rho * rho)),
          other(assets.normal("variance")),
          spot_normal(assets.spot_normal),
          z(rho * spot_normal + rho_bar * other) {}

    /// The part of the spot's normal that is independent of `z`, times `scale`.
    [[nodiscard]] Value residual(const Value& scale) const {
        return scale * rho_bar * spot_normal + scale * -rho * other;
    }

    Evolution finish(const Value& shock, const Value& variance, const Value& next_v) {
        v = next_v;
        return {.shock = shock,
                .variance = variance,
                .skew = select(scheme_less(0, v0 + pull), rho * xi * dt, 0),
                .hidden_state = sqrt(next_v),
                .linear = LinearDirection{other, -rho / max(rho_bar, 1e-6)}};
    }

    Value kappa;
    Value theta;
    Value xi;
    Value rho;
    Value v0;
    State v;
    Value dt;
    Value k;
    Value decay;
    /// ∫exp(−κt) dt over the step.
    Value span;
    /// What the next variance's mean would be from a variance of zero.
    Value pull;
    Value rho_bar;
    Value other;
    Value spot_normal;
    /// The variance's normal: a rotation of the spot's own, so that spots keep their correlation.
    Value z;
};

/// L. Andersen, "Simple and efficient simulation of the Heston stochastic volatility model" (2008),
/// with martingale correction. The quadratic arm is centred on its mean, with ξ cancelled, so that
/// it holds in float down to ξ = 0.
Evolution quadratic_exponential(Step step) {
    const auto& [kappa, theta, xi, rho, v0, v, dt, k, decay, span, pull, rho_bar, other, normal,
                 z] = step;
    const Value a = rho * (1 + k / 2) - xi * dt * rho * rho / 4;

    // The residual carries the deviation of its step, for each √(v + v').
    const Value deviation = rho_bar * sqrt(dt / 2);

    // The next variance has mean m, which is never quite zero, and variance ξ²·w/2. Its squared
    // coefficient of variation ψ falls as m rises, and is 1.5 at the threshold.
    const Value m = decay * v + (pull + 1e-30);
    const Value w = 2 * decay * span * v + pull * span;
    const Value reach = xi * xi * span;
    const Condition near_zero =
        scheme_less(m, (reach + sqrt(max(reach * (reach - 3 * pull), 0))) / 3);

    // Each arm's shock is a·(v' − m)/ξ, less the logarithm of the mean of its exponential.
    // Quadratic arm: v' = m + ξ·d. With y = −a·ξ·q/2, that logarithm is
    // a²·h·q/(2(1 + y)) − (log(1 + y) − y)/2.
    const Value h = sqrt(-xi * xi / 4 * w + m * m);
    const Value q = w / (m + h);
    const Value hq = h * q;
    const Value d = sqrt(hq) * z + xi / 4 * q * (z * z - 1);
    const Value y_by_q = -a * xi / 2;
    const Value divisor = -2 / max(a * a, 1e-20);
    const Value quadratic_v = max(xi * d + m, 0);
    const Value quadratic_shock =
        a * d + (log1p_excess(0.5, y_by_q, q) + hq / (divisor * y_by_q * q + divisor));

    // Exponential arm: v' is zero, or else exponential with mean `scale`.
    const Value a_by_xi = a / max(xi, 1e-30);
    const Value scale = xi * xi / 4 * (w / m) + 0.5 * m;
    const Value exponential_v = scale * log(max(m / (scale * normal_cdf(-z) + 1e-37), 1));
    const Value u = a_by_xi * m / (-a_by_xi * scale + 1);
    const Value exponential_shock = a_by_xi * exponential_v + (log1p_excess(-1, 1, u) - u);

    const Value next_v = branch(near_zero, exponential_v, quadratic_v);
    const Value v_shock = branch(near_zero, exponential_shock, quadratic_shock);
    const Value ends = v + next_v;
    return step.finish(
        sqrt(ends) * step.residual(deviation) + (-deviation * deviation / 2 * ends + v_shock),
        dt / 2 * ends, next_v);
}

/// E. Abi Jaber, "Simulation of square-root processes made simple" (2024). It draws the step's
/// integrated variance, from an inverse Gaussian law. That law is right however soon the variance
/// dies out within the step, and the spot is exactly a martingale.
///
/// The integral is its mean times r², where r − 1/r is proportional to a normal. The density of
/// that normal is the standard one's times 2/(1 + r²), so a positive one may be turned round.
Evolution inverse_gaussian(Step step, const Value& luck) {
    const auto& [kappa, theta, xi, rho, v0, v, dt, k, decay, span, pull, rho_bar, other, normal,
                 z] = step;
    // The share of the step's inflow that the integral's mean counts, about a half.
    const Value early = select(scheme_less(k, 1e-3), 0.5 + k / 12, 1 / (1 - decay) - 1 / k);
    const Value inflow = kappa * theta * dt;
    const Value level = v + (inflow * early + 1e-20);
    const Value half_gap = xi / 2 * sqrt(span) * abs(z) / sqrt(level);
    const Value root = half_gap + sqrt(half_gap * half_gap + 1);
    const Value stays = select(scheme_less(0, z), 2 / (root * root + 1), 0);
    const Condition rises = less(normal_cdf(luck), stays, ir::Role::count);
    const Value ratio = select(rises, root, 1 / root);
    const Value reached = level * ratio * ratio;
    const Value integral = span * reached;
    const Value driver = select(rises, rho, -rho) * abs(z) + step.residual(rho_bar);
    const Value deviation = sqrt(span + 1e-30) * sqrt(level) * ratio;

    Evolution result = step.finish(deviation * driver - 0.5 * integral, integral,
                                   decay * reached + inflow * (1 - early));
    // An excursion that ends within the step is about as high as its own deviation.
    result.skew = rho * min(xi * dt, 3.5 * deviation);
    result.log_likelihood = log(select(rises, stays, 1 - stays) + 1e-30);
    return result;
}

}  // namespace

Stepping stepping(const Heston& model) {
    Stepping result = usual_stepping(model);
    if (!has_tiny_variance(model)) return result;
    // The inverse Gaussian scheme is only of the first order in the step.
    result.accurate_step /= 2;
    result.fewest_steps *= 4;
    result.resolving_step = result.resolving_growth = HUGE_VAL;
    result.excursions = {model.xi, model.v0 / model.xi, model.kappa * model.theta / model.xi};
    return result;
}

Evolution evolve(const Dynamics<Heston>& assets) {
    const Step step(assets);
    if (std::ranges::none_of(assets.models,
                             [](const Heston* one) { return has_tiny_variance(*one); }))
        return quadratic_exponential(step);
    return inverse_gaussian(step, assets.normal("variance's sign"));
}

}  // namespace ulam
