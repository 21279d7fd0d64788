#include "models/rates/exercise.hpp"

#include <boost/math/tools/toms748_solve.hpp>
#include <numbers>

#include "models/base/black.hpp"
#include "models/rates/growth.hpp"

namespace ulam::rates {
namespace {

/// The normal density is below 1e-10 of its peak beyond so many deviations.
constexpr double deviations = 6.8;
/// Nodes for each deviation of a step. The trapezoidal rule errs at the kinks: by up to about 2e-7
/// of a price with the first, and 2e-5 of a table with the second.
constexpr double price_nodes = 5;
constexpr double table_nodes = 3;
constexpr int stencil = 8;

/// The trapezoidal rule is exact to rounding for a smooth function times a Gaussian, but not for
/// one that starts at a kink. By Euler and Maclaurin, its error there is a sum of Bernoulli
/// polynomials times derivatives, and these are that sum's weights for the nodes around the kink.
/// The kink is `offset` of a step after the node at `stencil / 2 - 1`, and the function is on its
/// right.
std::array<double, stencil> kink_weights(double offset) {
    constexpr std::array<double, stencil + 1> bernoulli = {
        1, -0.5, 1.0 / 6, 0, -1.0 / 30, 0, 1.0 / 42, 0, -1.0 / 30};
    // What the rule lacks for the m-th power of the distance from the kink: B_{m+1}(1 − offset) /
    // (m + 1).
    std::array<double, stencil> lacks = {};
    for (int m = 0; m < stencil; ++m) {
        double binomial = 1;
        for (int k = 0; k <= m + 1; binomial *= (m + 1.0 - k) / (k + 1), ++k)
            lacks[m] = lacks[m] * (1 - offset) + binomial * bernoulli[k];
        lacks[m] /= m + 1;
    }
    std::array<double, stencil> weights = {};
    for (int i = 0; i < stencil; ++i) {
        std::array<double, stencil> lagrange = {1};
        for (int j = 0; j < stencil; ++j) {
            if (j == i) continue;
            const double node = j + 1 - stencil / 2.0 - offset;
            for (int m = stencil - 1; m >= 0; --m)
                lagrange[m] = ((m > 0 ? lagrange[m - 1] : 0) - node * lagrange[m]) / (i - j);
        }
        for (int m = 0; m < stencil; ++m) weights[i] += lagrange[m] * lacks[m];
    }
    return weights;
}

/// Where the polynomial through `around` is zero, as a share of its middle step.
double root_in_middle(std::span<const double, stencil> around) {
    const auto at = [&](double offset) {
        std::array<double, stencil> neville = {};
        std::ranges::copy(around, neville.begin());
        const double x = stencil / 2.0 - 1 + offset;
        for (int order = 1; order < stencil; ++order) {
            for (int i = 0; i + order < stencil; ++i)
                neville[i] = ((x - i) * neville[i + 1] - (x - i - order) * neville[i]) / order;
        }
        return neville[0];
    };
    const double left = around[stencil / 2 - 1];
    const double slope = around[stencil / 2] - left;
    double offset = -left / slope;
    for (int step = 0; step < 3; ++step) offset = std::clamp(offset - at(offset) / slope, 0.0, 1.0);
    return offset;
}

/// Adds max(gain, 0) to `values`, with the weights that its kinks need.
void add_positive_part(std::span<const double> gains, std::span<double> values) {
    for (std::size_t i = 0; i < gains.size(); ++i) values[i] += std::max(gains[i], 0.0);
    for (std::size_t first = 0; first + stencil <= gains.size(); ++first) {
        const auto around = gains.subspan(first).first<stencil>();
        const bool rises = around[stencil / 2] > 0;
        if (rises == (around[stencil / 2 - 1] > 0)) continue;
        const std::array<double, stencil> weights = kink_weights(root_in_middle(around));
        for (int i = 0; i < stencil; ++i)
            values[first + i] += (rises ? 1 : -1) * weights[i] * around[i];
    }
}

/// The mean of `next` after a step of this variance from `state`.
double expectation(const StateGrid& next, double variance, double state) {
    const double deviation = std::sqrt(variance);
    const double step = next.spacing / deviation;
    const double origin = (next.state(0) - state) / deviation;
    const double count = static_cast<double>(next.values.size());
    const auto first =
        static_cast<std::size_t>(std::clamp((-deviations - origin) / step, 0.0, count));
    const auto end =
        static_cast<std::size_t>(std::clamp((deviations - origin) / step + 2, 0.0, count));
    // The Gaussian goes from node to node by two products.
    const double distance = origin + step * static_cast<double>(first);
    double density = step * normal_density(distance);
    double ratio = std::exp(-step * (distance + step / 2));
    const double bend = std::exp(-step * step);
    double sum = 0;
    for (std::size_t i = first; i < end; ++i, density *= ratio, ratio *= bend)
        sum += density * next.values[i];
    return sum;
}

}  // namespace

Deflated::Deflated(const Right& right, const DiscountCurve& discount,
                   const DiscountCurve& projection, const ShortRate& model)
    : model_(model), exercises_(right.exercises) {
    while (!exercises_.empty() && exercises_.front().day < discount.elapsed &&
           (right.sign < 0 || exercises_.size() > 1))
        exercises_ = exercises_.subspan(1);
    for (const Flow& flow : right.underlying.flows)
        horizon_ = std::max(horizon_, years_to(flow.pay));
    const auto h_of = [&](Day day) {
        const double time = years_to(day);
        return -std::exp(-model.mean_reversion * time) * model.loading(horizon_ - time);
    };
    const auto price_of = [&](Day day) {
        return discount(std::max(day, discount.elapsed)) / discount(discount.elapsed);
    };
    for (const Flow& flow : right.underlying.flows) {
        const auto [amount, floating] = project(flow, right.underlying, projection);
        const double h = h_of(flow.pay);
        terms_.push_back({(amount - floating) * price_of(flow.pay), h, flow.entry});
        if (floating == 0) continue;
        // Written so that plain coupons meet the next one's h exactly, and merge with it.
        const double excess =
            (growth_scale(flow, right.underlying, model) - 1) * (h_of(flow.start) - h_of(flow.end));
        terms_.push_back({floating * price_of(flow.pay),
                          h_of(flow.start) + (h - h_of(flow.end)) + excess, flow.entry});
    }
    for (const Right::Exercise& exercise : exercises_)
        fees_.push_back(
            {exercise.fee.sure * price_of(exercise.fee.pay), h_of(exercise.fee.pay), exercise.day});
    std::ranges::sort(terms_, {}, &Term::h);
}

double Deflated::state_variance(double time) const {
    return std::exp(2 * model_.mean_reversion * time) * model_.variance(time);
}

std::vector<Deflated::Term> Deflated::terms_of(std::size_t exercise) const {
    std::vector<Term> terms;
    for (const Term& term : terms_) {
        if (term.entry < exercises_[exercise].day) continue;
        if (!terms.empty() && terms.back().h == term.h) {
            terms.back().weight += term.weight;
        } else {
            terms.push_back(term);
        }
    }
    if (fees_[exercise].weight != 0) terms.push_back(fees_[exercise]);
    return terms;
}

double Deflated::reach(double variance) const {
    // A payment's weight lies about −h·ζ. No h of one that is still open is larger than this.
    const double deviation = std::sqrt(variance);
    double steepest = 0;
    for (std::size_t i = 0; i < exercises_.size() && steepest == 0; ++i) {
        const double time = years_to(exercises_[i].day);
        if (state_variance(time) >= variance * (1 - 1e-3) || i + 1 == exercises_.size())
            steepest = std::exp(-model_.mean_reversion * time) * model_.loading(horizon_ - time);
    }
    return deviation * (deviations + std::min(steepest * deviation, 2 * deviations));
}

double Deflated::european(std::size_t exercise, double variance) const {
    std::vector<Term> terms = terms_of(exercise);
    double steepest = 0;
    for (Term& term : terms) steepest = std::max(steepest, std::abs(term.h *= std::sqrt(variance)));
    const auto value_at = [&](double z) {
        double sum = 0;
        for (const Term& term : terms) sum += term.weight * std::exp(-term.h * (z + term.h / 2));
        return sum;
    };
    if (steepest == 0) return std::max(value_at(0), 0.0);
    const auto value_above = [&](double z) {
        double sum = 0;
        for (const Term& term : terms) sum += term.weight * normal_cdf(-z - term.h);
        return sum;
    };
    constexpr int pieces = 4;
    const double end = deviations + 1 + steepest;
    double left = value_at(-end);
    double value = left > 0 ? value_above(-HUGE_VAL) : 0;
    for (int piece = 0; piece < pieces; ++piece) {
        const double from = end * (2.0 * piece / pieces - 1);
        const double until = from + 2 * end / pieces;
        const double right = value_at(until);
        if ((left > 0) != (right > 0)) {
            // The value is stationary in the root, so half the digits are enough.
            std::uintmax_t trials = 50;
            const auto [low, high] = boost::math::tools::toms748_solve(
                value_at, from, until, left, right, [](double a, double b) { return b - a < 1e-8; },
                trials);
            value += (right > 0 ? 1 : -1) * value_above((low + high) / 2);
        }
        left = right;
    }
    return std::max(value, 0.0);
}

void Deflated::add_exercise_values(std::size_t exercise, double variance, StateGrid& grid) const {
    // Several chains of products at once hide each one's latency.
    constexpr std::size_t chains = 8;
    std::vector<double>& values = grid.values;
    for (const Term& term : terms_of(exercise)) {
        std::array<double, chains> parts = {
            term.weight * std::exp(-term.h * (grid.state(0) + term.h * variance / 2))};
        const double ratio = std::exp(-term.h * grid.spacing);
        for (std::size_t j = 1; j < chains; ++j) parts[j] = parts[j - 1] * ratio;
        const double stride = std::pow(ratio, chains);
        std::size_t i = 0;
        for (; i + chains <= values.size(); i += chains) {
            for (std::size_t j = 0; j < chains; parts[j++] *= stride) values[i + j] += parts[j];
        }
        for (std::size_t j = 0; i + j < values.size(); ++j) values[i + j] += parts[j];
    }
}

template <class Visit>
void Deflated::roll_back(double nodes_a_deviation, std::span<const double> shortest_steps,
                         const Visit& visit) const {
    // A step with no variance gets this share of what there is, so that it has a grid.
    constexpr double least_share = 1e-6;
    std::vector<double> variances = {0};
    for (const Right::Exercise& exercise : exercises_) {
        variances.push_back(std::max(state_variance(years_to(exercise.day)),
                                     variances.back() * (1 + least_share) + 1e-24));
    }
    StateGrid next;
    for (std::size_t k = exercises_.size(); k-- > 0;) {
        const double variance = variances[k + 1];
        const double step_after =
            k + 1 < exercises_.size() ? variances[k + 2] - variance : HUGE_VAL;
        const double finest = std::min({variance - variances[k], step_after,
                                        k < shortest_steps.size() ? shortest_steps[k] : HUGE_VAL});
        StateGrid gains = {std::sqrt(std::max(finest, least_share * variance / 2)) /
                           nodes_a_deviation};
        gains.values.resize(2 * static_cast<std::size_t>(reach(variance) / gains.spacing) + 1);
        StateGrid values = gains;
        for (std::size_t i = 0; i < values.values.size() && !next.values.empty(); ++i)
            gains.values[i] = -(values.values[i] = expectation(next, step_after, values.state(i)));
        add_exercise_values(k, variance, gains);
        add_positive_part(gains.values, values.values);
        visit(k, gains, values, variance);
        next = std::move(values);
    }
}

double Deflated::value() const {
    if (exercises_.empty()) return 0;
    if (exercises_.size() == 1) return european(0, state_variance(years_to(exercises_[0].day)));
    double value = 0;
    roll_back(
        price_nodes, {},
        [&](std::size_t exercise, const StateGrid&, const StateGrid& values, double variance) {
            if (exercise == 0) value = expectation(values, variance, 0);
        });
    return std::max(value, 0.0);
}

Deflated::Tables Deflated::tables(std::span<const double> times, std::size_t nodes) const {
    // A table does not resolve a shorter step than about its own spacing.
    const double least_share = std::pow(deviations / static_cast<double>(nodes), 2);
    const auto times_before = [&](std::size_t exercise) -> std::size_t {
        return std::ranges::lower_bound(times, years_to(exercises_[exercise].day) - same_time) -
               times.begin();
    };
    std::vector<double> shortest_steps;
    for (std::size_t k = 0; k < exercises_.size(); ++k) {
        const double variance = state_variance(years_to(exercises_[k].day));
        const std::size_t count = times_before(k);
        shortest_steps.push_back(
            std::max(variance - (count == 0 ? 0 : state_variance(times[count - 1])),
                     least_share * variance));
    }
    Tables tables = {std::vector<StateGrid>(exercises_.size()),
                     std::vector<StateGrid>(times.size())};
    roll_back(table_nodes, shortest_steps,
              [&](std::size_t k, const StateGrid& gains, const StateGrid& values, double variance) {
                  tables.gains[k] = gains;
                  const double least_step = std::pow(table_nodes * values.spacing, 2);
                  for (std::size_t i = k == 0 ? 0 : times_before(k - 1); i < times_before(k); ++i) {
                      const double own = state_variance(times[i]);
                      StateGrid& held =
                          tables.held[i] = {2 * reach(own + 1e-24) / static_cast<double>(nodes - 1),
                                            std::vector<double>(nodes)};
                      for (std::size_t node = 0; node < nodes; ++node)
                          held.values[node] = expectation(
                              values, std::max(variance - own, least_step), held.state(node));
                  }
              });
    return tables;
}

}  // namespace ulam::rates
