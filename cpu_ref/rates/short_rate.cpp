#include "cpu_ref/rates/short_rate.hpp"

#include <ql/math/integrals/gaussianquadratures.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace ulam::cpu_ref::quantlib_rates {
namespace {

/// The observations without repeats, whose weights are added up.
std::vector<Observation> distinct(const std::vector<Observation>& observations) {
    std::vector<Observation> result;
    for (const Observation& one : observations) {
        if (!result.empty() && result.back().start == one.start) {
            result.back().weight += one.weight;
        } else {
            result.push_back(one);
        }
    }
    return result;
}

}  // namespace

ShortRateModel::ShortRateModel(const ql::Date& today, double mean_reversion,
                               const std::vector<double>& times, const std::vector<double>& vols)
    : today_(today),
      steps_(times.begin(), times.end() - 1),
      vols_(vols.begin(), vols.end()),
      reversion_(1, mean_reversion) {
    if (mean_reversion != 0 && std::abs(mean_reversion) < 1e-4)
        throw std::domain_error("GsrProcess takes a mean reversion below 0.0001 for none");
}

ql::ext::shared_ptr<ql::GsrProcess> ShortRateModel::process(double maturity) const {
    return ql::ext::make_shared<ql::GsrProcess>(steps_, vols_, reversion_, maturity);
}

double ShortRateModel::decay(double years) const { return std::exp(-reversion_[0] * years); }

double ShortRateModel::loading(double years) const {
    return reversion_[0] == 0 ? years : -std::expm1(-reversion_[0] * years) / reversion_[0];
}

double ShortRateModel::sensitivity(const FloatingRate& rate, double at) const {
    double sum = 0;
    for (const auto& [start, end, weight] : rate.observations)
        sum += weight * decay(time(start) - at) * loading(years_between(start, end));
    return sum;
}

double ShortRateModel::variance(const FloatingRate& rate) const {
    if (rate.observations.empty()) return 0;
    const auto state = process(time(rate.observations.back().end));
    const double first = time(rate.fixed_in_advance.value_or(rate.observations.front().start));
    double sum = first > 0 ? std::pow(sensitivity(rate, first), 2) * state->y(first) : 0;
    if (rate.fixed_in_advance) return sum;

    // Within the period it is ∫σ(u)²·L(u)² du, where L is the sensitivity of the nights after u.
    const ql::GaussLegendreIntegration quadrature(4);
    const std::vector<Observation> nights = distinct(rate.observations);
    double of_later_nights = 0;
    for (auto night = nights.rbegin(); night != nights.rend(); ++night) {
        const double start = time(night->start);
        const double end = time(night->end);
        const auto sensitivity_at = [&](double at) {
            return night->weight * loading(end - at) + decay(end - at) * of_later_nights;
        };
        for (double from = start; from < end;) {
            const auto* step = std::upper_bound(steps_.begin(), steps_.end(), from);
            const double until = step == steps_.end() ? end : std::min(*step, end);
            const double half = (until - from) / 2;
            sum += half * quadrature([&](double node) {
                       const double at = from + half * (1 + node);
                       return std::pow(state->sigma(at) * sensitivity_at(at), 2);
                   });
            from = until;
        }
        of_later_nights = sensitivity_at(start);
    }
    return sum;
}

}  // namespace ulam::cpu_ref::quantlib_rates
