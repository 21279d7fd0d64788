#include "engine/exposure/rates/noise_periods.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "engine/exposure/rates/state_tree.hpp"
#include "models/ir/cholesky.hpp"

namespace ulam::exposure {
namespace {

std::vector<double> period_starts(const Dynamics& dynamics, rates::Day root, double fraction) {
    std::set<double> days = {0, static_cast<double>(root)};
    for (const double time : dynamics.vol_changes()) {
        const double day = 365 * time;
        if (day >= root) break;
        if (std::abs(day - std::round(day)) < 1e-9) {
            days.insert(std::round(day));
        } else {
            // A margin call reads the path within the day, so each side of it needs its own mean.
            days.insert({std::floor(day), std::floor(day) + fraction, std::ceil(day)});
        }
    }
    return {days.begin(), days.end()};
}

rates::Day longest_period(std::span<const double> starts) {
    double longest = 0;
    for (std::size_t i = 1; i < starts.size(); ++i)
        longest = std::max(longest, starts[i] - starts[i - 1]);
    return static_cast<rates::Day>(std::ceil(longest));
}

/// Cholesky's factor, with a column of zeros for each driver that the earlier ones fix.
Dynamics::Square factor_with_gaps(Dynamics::Square covariance, std::span<const double> vols) {
    const std::size_t size = vols.size();
    for (std::size_t at = 0; at < covariance.size(); ++at) {
        if (covariance[at] != 0) covariance[at] /= vols[at / size] * vols[at % size];
    }
    Dynamics::Square lower(covariance.size());
    ir::cholesky(covariance, lower);
    for (std::size_t at = 0; at < lower.size(); ++at) lower[at] *= vols[at / size];
    return lower;
}

/// Writes A or M by `NoisePeriods::pair_of`, a row at a time. Returns whether there is one.
bool solve_for_mixing(const Dynamics::Square& covariance, const Dynamics::Square& change,
                      std::size_t size, double* mixing) {
    std::vector<double> vols(size);
    for (std::size_t i = 0; i < size; ++i) vols[i] = std::sqrt(covariance[i * size + i]);
    const Dynamics::Square lower = factor_with_gaps(covariance, vols);
    for (std::size_t i = 0; i < size; ++i) {
        double* row = mixing + NoisePeriods::pair_of(i, 0);
        for (std::size_t j = 0; j <= i; ++j) {
            double rest = change[i * size + j] / (j == i ? 2 : 1);
            for (std::size_t k = 0; k <= j && j < i; ++k)
                rest -= mixing[NoisePeriods::pair_of(j, k)] * covariance[k * size + i];
            for (std::size_t k = 0; k < j; ++k) rest -= lower[j * size + k] * row[k];
            const double pivot = lower[j * size + j];
            if (pivot == 0 && std::abs(rest) > 1e-6 * vols[i] * vols[j]) return false;
            row[j] = pivot > 0 ? rest / pivot : 0;
        }
        for (std::size_t j = i + 1; j-- > 0;) {
            for (std::size_t k = j + 1; k <= i; ++k) row[j] -= lower[k * size + j] * row[k];
            if (lower[j * size + j] > 0) row[j] /= lower[j * size + j];
        }
    }
    return true;
}

}  // namespace

NoisePeriods::NoisePeriods(const Dynamics& dynamics, rates::Day root, double fraction)
    : dynamics_(dynamics),
      fraction_(fraction),
      starts_(period_starts(dynamics, root, fraction)),
      unit_(dynamics.with_unit_noise(longest_period(starts_))) {
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (int state = 0; const Dynamics::Driver& driver : dynamics.drivers()) {
        const double reversion = driver.vols.mean_reversion;
        drivers_.push_back({state++, driver.integral, static_cast<float>(reversion)});
        if (driver.integral < 0) continue;
        least = std::min(least, reversion);
        most = std::max(most, reversion);
    }
    std::stable_partition(drivers_.begin(), drivers_.end(),
                          [](const auto& one) { return one.integral >= 0; });
    places_.resize(dynamics.states());
    for (std::size_t place = 0; place < drivers_.size(); ++place) {
        places_[drivers_[place].state] = place;
        if (drivers_[place].integral >= 0) places_[drivers_[place].integral] = place;
    }
    // Each base costs a sweep of its own, and those that are close would do the same good.
    for (std::size_t period = 1; period < count(); ++period) {
        if (starts_[period] > 1.2 * starts_[bases_.back()] + 7) bases_.push_back(period);
    }
    // Within a step of τ years, a sweep takes one rate's B for another's. That errs by at most
    // τ/6 times the gap of their mean reversions, as a share of the step's part, and this holds it
    // to 0.1% where a day allows.
    const double days = most > least ? 365 * 0.006 / (most - least) : root;
    longest_step_ = static_cast<rates::Day>(
        std::bit_floor(static_cast<unsigned>(std::clamp<double>(days, 1, root))));
}

std::size_t NoisePeriods::before(double day) const {
    return std::ranges::lower_bound(starts_, day) - starts_.begin() - 1;
}

std::vector<int> NoisePeriods::stops_before(double last) const {
    std::vector<int> stops;
    for (const double day : starts_) {
        if (day > 0 && day < last) stops.push_back(StateTree::provisional_row(day, 0, 1));
    }
    for (rates::Day day = longest_step_; day < last; day += longest_step_)
        stops.push_back(StateTree::provisional_row(day, 0, 1));
    std::ranges::sort(stops);
    return stops;
}

Dynamics::Square NoisePeriods::covariance_in(const Dynamics& dynamics, std::size_t period) const {
    const std::size_t size = drivers_.size();
    const double from = starts_[period] / 365;
    const double until = starts_[period + 1] / 365;
    Dynamics::Square mean(size * size);
    std::vector<double> vols(size);
    const std::vector<double>& changes = dynamics.vol_changes();
    for (double time = from; time < until;) {
        const auto next = std::ranges::upper_bound(changes, time);
        const double end = next == changes.end() ? until : std::min(*next, until);
        for (std::size_t i = 0; i < size; ++i)
            vols[i] = dynamics.drivers()[drivers_[i].state].vols.vol_at((time + end) / 2);
        // Rounding may leave a sliver of the next period, which must not wake a silent driver.
        const double share = end - time > 1e-11 ? (end - time) / (until - from) : 0;
        for (std::size_t at = 0; at < mean.size(); ++at) {
            const std::size_t i = at / size;
            const std::size_t j = at % size;
            mean[at] += share * vols[i] * vols[j] *
                        dynamics.correlations()[drivers_[i].state * size + drivers_[j].state];
        }
        time = end;
    }
    return mean;
}

Dynamics::Square NoisePeriods::after(std::size_t period, const Dynamics::Square& at_start,
                                     const Dynamics::Square& noise) const {
    const double days = starts_[period + 1] - starts_[period];
    const Dynamics::Square carry = dynamics_.carry(days);
    Dynamics::Square result = product(carry, product(carry, at_start), true);
    const int states = dynamics_.states();
    for (int i = 0; i < states; ++i) {
        for (int j = 0; j < states; ++j)
            result[i * states + j] +=
                noise[places_[i] * drivers_.size() + places_[j]] * unit_.covariance_on(days, i, j);
    }
    return result;
}

std::optional<std::vector<double>> NoisePeriods::slopes(const Dynamics& moved, double step) const {
    const std::size_t size = drivers_.size();
    const std::size_t states = places_.size();
    std::vector<double> result(slope_count());
    Dynamics::Square of_states(states * states);
    Dynamics::Square change_of_states(states * states);
    for (std::size_t period = 0, base = 1; period < count(); ++period) {
        if (base < bases_.size() && bases_[base] == period &&
            !solve_for_mixing(of_states, change_of_states, states, result.data() + base_at(base++)))
            return std::nullopt;
        const Dynamics::Square covariance = covariance_in(dynamics_, period);
        Dynamics::Square change = covariance_in(moved, period);
        for (std::size_t at = 0; at < change.size(); ++at) {
            change[at] = (change[at] - covariance[at]) / step;
            result[change_at(period) + pair_of(at / size, at % size)] = change[at];
        }
        if (!solve_for_mixing(covariance, change, size, result.data() + mixing_at(period)))
            return std::nullopt;
        of_states = after(period, of_states, covariance);
        change_of_states = after(period, change_of_states, change);
    }
    return result;
}

}  // namespace ulam::exposure
