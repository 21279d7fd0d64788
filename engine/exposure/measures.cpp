#include "engine/exposure/measures.hpp"

#include <algorithm>

namespace ulam::exposure {
namespace {

/// The integral of one of the exposures by trapezoids. `weight(from, until)` is that of a period.
template <class Weight>
PathMean integral_of(std::span<const DateMeans> dates, std::array<PathMean, 2> DateMeans::*exposure,
                     const Weight& weight) {
    PathMean result;
    for (std::size_t i = 1; i < dates.size(); ++i) {
        const double half = weight(dates[i - 1].time, dates[i].time) / 2;
        result.add(half, (dates[i - 1].*exposure)[1]);
        result.add(half, (dates[i].*exposure)[0]);
    }
    return result;
}

void add_averages(std::span<const DateMeans> dates, SetExposure& result) {
    result.epe = result.effective_epe = dates.front().positive[0].figure();
    if (dates.size() == 1) return;
    const double last = dates.back().time;
    result.epe = integral_of(dates, &DateMeans::positive, [&](double from, double until) {
                     return (until - from) / last;
                 }).figure();
    const double year = std::min(last, 1.0);
    PathMean effective;
    const PathMean* highest = dates.front().positive.data();
    for (std::size_t i = 1; i < dates.size(); ++i) {
        if (dates[i].positive[0].value > highest->value) highest = dates[i].positive.data();
        effective.add(std::max(std::min(dates[i].time, year) - dates[i - 1].time, 0.0) / year,
                      *highest);
    }
    result.effective_epe = effective.figure();
}

/// Funding stops when either party defaults.
void add_funding(std::span<const DateMeans> dates, const NettingSet& set, const Request& request,
                 SetExposure& result) {
    if (!request.funding_spread) return;
    const auto cost = [&](double from, double until) {
        double weight = *request.funding_spread * (until - from);
        for (const std::optional<Credit>* credit : {&set.credit, &request.own_credit})
            weight *= *credit ? (*credit)->survival((from + until) / 2) : 1;
        return weight;
    };
    result.fca = integral_of(dates, &DateMeans::discounted_positive, cost).figure();
    result.fba = integral_of(dates, &DateMeans::discounted_negative, cost).figure();
}

void add_credit_sensitivities(std::span<const DateMeans> dates, const NettingSet& set,
                              SetExposure& result) {
    constexpr double step = 1e-6;
    const Credit& credit = set.credit.value();
    const std::vector<ir::Curve::Node>& nodes = credit.hazard.nodes;
    const bool has_spreads = !credit.spreads.empty();
    const std::string& name = set.counterparty.empty() ? set.name : set.counterparty;
    const ReplicateMeans before = cva_of(dates, credit).means;
    CvaSensitivity all = {has_spreads ? "credit_spread" : "hazard_rate", name};
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        if (i > 0 && nodes[i - 1].time >= dates.back().time) break;
        CvaSensitivity one = {has_spreads ? "credit_spread_by_pillar" : "hazard_rate_by_pillar",
                              name,
                              {},
                              nodes[i].time,
                              cva_of(dates, credit.with_quote_moved(i, step)).means};
        for (unsigned r = 0; r < replicates; ++r)
            all.means[r] += one.means[r] = (one.means[r] - before[r]) / step;
        if (nodes.size() > 1) result.sensitivities.push_back(std::move(one));
    }
    result.sensitivities.push_back(std::move(all));
}

}  // namespace

PathMean cva_of(std::span<const DateMeans> dates, const Credit& credit) {
    return integral_of(dates, &DateMeans::discounted_positive,
                       [&](double from, double until) { return credit.loss(from, until); });
}

void summarise(std::span<const DateMeans> dates, const NettingSet& set, const Request& request,
               SetExposure& result) {
    std::vector<Point>& profile = result.profile;
    for (const DateMeans& date : dates) {
        profile.push_back({date.time, date.positive[0].figure(), date.negative.figure(),
                           date.discounted_positive[0].figure(),
                           date.discounted_negative[0].figure(), date.pfe,
                           date.uncollateralised.figure()});
    }
    add_averages(dates, result);
    const auto peak = std::ranges::max_element(profile, {}, [](auto& at) { return at.pfe.value; });
    result.peak = static_cast<std::size_t>(peak - profile.begin());
    add_funding(dates, set, request, result);

    PathMean cva;
    if (set.credit) {
        cva = cva_of(dates, *set.credit);
        result.cva = cva.figure();
        if (request.greeks) add_credit_sensitivities(dates, set, result);
    }
    if (!request.own_credit) return;
    const PathMean dva = integral_of(
        dates, &DateMeans::discounted_negative,
        [&](double from, double until) { return request.own_credit->loss(from, until); });
    result.dva = dva.figure();
    cva.add(-1, dva);
    if (set.credit) result.cva_less_dva = cva.figure();
}

}  // namespace ulam::exposure
