#include "engine/exposure/measures.hpp"

#include <algorithm>

#include "engine/exposure/bundles.hpp"
#include "engine/pricing/estimator.hpp"
#include "engine/runtime/parallel.hpp"

namespace ulam::exposure {
namespace {

/// A mean over paths. Its replicates count the regressions' residuals too, so that their spread
/// sees the noise in the fitted values, which all replicates share.
struct PathMean {
    double value = 0;
    ReplicateMeans means{};

    void add(double factor, const PathMean& other) {
        value += factor * other.value;
        for (unsigned r = 0; r < replicates; ++r) means[r] += factor * other.means[r];
    }
    [[nodiscard]] Figure figure(double factor = 1) const {
        return {factor * value, factor * standard_error_of(means)};
    }
};

/// What one party would owe the other on each path, and its residual.
struct Owed {
    std::vector<double> amounts;
    std::vector<float> residuals;

    /// The mean of max(sign·amount − cushion, 0).
    [[nodiscard]] PathMean mean(double sign, double cushion = 0) const {
        const std::size_t each = amounts.size() / replicates;
        PathMean result;
        for (unsigned r = 0; r < replicates; ++r) {
            double sum = 0;
            double missed = 0;
            for (std::size_t i = r * each; i < (r + 1) * each; ++i) {
                const double exposure = sign * amounts[i] - cushion;
                sum += std::max(exposure, 0.0);
                missed += exposure > 0 ? sign * residuals[i] : 0;
            }
            result.value += sum / static_cast<double>(amounts.size());
            result.means[r] = (sum + missed) / static_cast<double>(each);
        }
        return result;
    }

    /// A quantile of max(amount − cushion, 0).
    [[nodiscard]] Figure quantile(double confidence, double cushion) const {
        std::vector<double> sorted = amounts;
        const auto ranked = [](std::span<double> numbers, double rank) {
            const auto last = static_cast<double>(numbers.size());
            const auto nth = numbers.begin() +
                             static_cast<std::ptrdiff_t>(std::clamp(std::ceil(rank), 1.0, last)) -
                             1;
            std::nth_element(numbers.begin(), nth, numbers.end());
            return *nth;
        };
        const std::size_t each = amounts.size() / replicates;
        ReplicateMeans quantiles{};
        for (unsigned r = 0; r < replicates; ++r) {
            const double rank = confidence * static_cast<double>(each);
            quantiles[r] =
                std::max(ranked(std::span(sorted).subspan(r * each, each), rank) - cushion, 0.0);
        }
        const double rank = confidence * static_cast<double>(amounts.size());
        const double value = std::max(ranked(sorted, rank) - cushion, 0.0);

        // The fit there is about as noisy as the mean residual of the paths around it.
        const double reach = static_cast<double>(Bundler::neighbours(amounts.size())) / 2;
        const double lowest = ranked(sorted, rank - reach);
        const double highest = ranked(sorted, rank + reach);
        double squares = 0;
        double count = 0;
        for (std::size_t i = 0; i < amounts.size() && value > 0; ++i) {
            if (amounts[i] < lowest || amounts[i] > highest) continue;
            squares += static_cast<double>(residuals[i]) * residuals[i];
            ++count;
        }
        return {value, std::hypot(standard_error_of(quantiles),
                                  std::sqrt(squares) / std::max(count, 1.0))};
    }
};

/// What is owed just before or just after a date's payments. Collateral answers to the value at the
/// margin call, less what has been paid since, and earns the rate.
Owed owed_at(const NetValues& net, std::size_t time, bool after_payments,
             const std::optional<Collateral>& collateral, double discount) {
    const NetValues::AtTime& now = net.at[time];
    const NetValues::AtTime& call = net.at[now.call];
    Owed owed = {now.value, now.residual};
    if (after_payments) add_scaled(owed.amounts, {-1}, std::span(now.due));
    if (!collateral) return owed;
    const double theirs = discount * (collateral->threshold + collateral->minimum_transfer);
    const double ours = discount * (collateral->own_threshold + collateral->minimum_transfer);
    for (std::size_t i = 0; i < owed.amounts.size(); ++i) {
        const double called = call.value[i] - (after_payments ? now.due[i] : 0) -
                              (now.paid_since_call.empty() ? 0 : now.paid_since_call[i]);
        const double held = called - std::clamp(called, -ours, theirs);
        owed.amounts[i] -= held;
        if (held != 0) owed.residuals[i] -= call.residual[i];
    }
    return owed;
}

/// Discounted exposures just before and after a date's payments, so integrals do not smear them.
struct Sides {
    double discount = 1;
    std::array<PathMean, 2> positive;
    std::array<PathMean, 2> negative;
};

PathMean adjustment(std::span<const Point> profile, std::span<const Sides> sides,
                    std::array<PathMean, 2> Sides::*side, const Credit& credit) {
    PathMean result;
    for (std::size_t i = 1; i < profile.size(); ++i) {
        const double loss = (1 - credit.recovery) * (credit.survival(profile[i - 1].time) -
                                                     credit.survival(profile[i].time));
        result.add(loss / 2, (sides[i - 1].*side)[1]);
        result.add(loss / 2, (sides[i].*side)[0]);
    }
    return result;
}

void add_averages(std::span<const Sides> sides, SetExposure& result) {
    const std::vector<Point>& profile = result.profile;
    result.epe = result.effective_epe = profile.front().ee;
    if (profile.size() == 1) return;
    const double last = profile.back().time;
    const double year = std::min(last, 1.0);
    PathMean epe;
    PathMean effective;
    std::size_t highest = 0;
    for (std::size_t i = 1; i < profile.size(); ++i) {
        const double start = profile[i - 1].time;
        const double share = (profile[i].time - start) / last;
        epe.add(share / 2 / sides[i - 1].discount, sides[i - 1].positive[1]);
        epe.add(share / 2 / sides[i].discount, sides[i].positive[0]);
        if (profile[i].ee.value > profile[highest].ee.value) highest = i;
        const double in_year = std::max(std::min(profile[i].time, year) - start, 0.0) / year;
        effective.add(in_year / sides[highest].discount, sides[highest].positive[0]);
    }
    result.epe = epe.figure();
    result.effective_epe = effective.figure();
}

}  // namespace

void add_measures(const NetValues& net, const NettingSet& set, const Request& request,
                  const ir::Curve& rate, unsigned threads, SetExposure& result) {
    std::vector<Point>& profile = result.profile;
    profile.resize(net.dates.profile.size());
    std::vector<Sides> sides(profile.size());
    parallel_for(profile.size(), threads, [&](std::size_t date, unsigned) {
        const std::size_t time = net.dates.profile[date].now;
        Point& point = profile[date];
        Sides& own = sides[date];
        point.time = net.dates.times[time];
        own.discount = std::exp(-rate.at(point.time));
        const double growth = 1 / own.discount;
        const double cushion =
            set.collateral ? own.discount * set.collateral->independent_amount : 0;
        for (const int after : {0, 1}) {
            const Owed owed = owed_at(net, time, after == 1, set.collateral, own.discount);
            own.positive[after] = owed.mean(1, cushion);
            own.negative[after] = owed.mean(-1);
            if (after == 1) continue;
            const Figure pfe = owed.quantile(request.confidence, cushion);
            point.pfe = {growth * pfe.value, growth * pfe.std_error};
        }
        point.ee = own.positive[0].figure(growth);
        point.ene = own.negative[0].figure(growth);
        point.discounted_ee = own.positive[0].figure();
        point.discounted_ene = own.negative[0].figure();
        point.uncollateralised_ee = owed_at(net, time, false, {}, 1).mean(1).figure(growth);
    });

    const Owed today = owed_at(net, 0, false, {}, 1);
    PathMean value = today.mean(1);
    value.add(-1, today.mean(-1));
    result.value = value.figure();
    add_averages(sides, result);
    const auto peak = std::ranges::max_element(profile, {}, [](auto& at) { return at.pfe.value; });
    result.peak = static_cast<std::size_t>(peak - profile.begin());

    PathMean cva;
    if (set.credit) {
        cva = adjustment(profile, sides, &Sides::positive, *set.credit);
        result.cva = cva.figure();
    }
    if (!request.own_credit) return;
    const PathMean dva = adjustment(profile, sides, &Sides::negative, *request.own_credit);
    result.dva = dva.figure();
    cva.add(-1, dva);
    if (set.credit) result.cva_less_dva = cva.figure();
}

}  // namespace ulam::exposure
