#include "engine/exposure/path_means.hpp"

#include <algorithm>

#include "engine/exposure/bundles.hpp"
#include "engine/runtime/parallel.hpp"

namespace ulam::exposure {
namespace {

/// What one party would owe the other on each path, and its residual.
struct Owed {
    std::vector<double> amounts;
    std::vector<float> residuals;

    /// The same in the money of its own date, where `discounts` are each path's.
    [[nodiscard]] Owed grown(const Scale& discounts) const {
        Owed result = *this;
        for (std::size_t i = 0; i < amounts.size(); ++i) {
            result.amounts[i] /= discounts[i];
            result.residuals[i] = static_cast<float>(residuals[i] / discounts[i]);
        }
        return result;
    }

    /// The mean of max(sign·amount, 0).
    [[nodiscard]] PathMean mean(double sign) const {
        const std::size_t each = amounts.size() / replicates;
        PathMean result;
        for (unsigned r = 0; r < replicates; ++r) {
            double sum = 0;
            double missed = 0;
            for (std::size_t i = r * each; i < (r + 1) * each; ++i) {
                const double exposure = sign * amounts[i];
                sum += std::max(exposure, 0.0);
                missed += exposure > 0 ? sign * residuals[i] : 0;
            }
            result.value += sum / static_cast<double>(amounts.size());
            result.means[r] = (sum + missed) / static_cast<double>(each);
        }
        return result;
    }

    /// A quantile of max(amount, 0).
    [[nodiscard]] Figure quantile(double confidence) const {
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
            quantiles[r] = std::max(ranked(std::span(sorted).subspan(r * each, each), rank), 0.0);
        }
        const double rank = confidence * static_cast<double>(amounts.size());
        const double value = std::max(ranked(sorted, rank), 0.0);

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

/// The set's value just before or just after a date's payments.
Owed value_at(const NetValues::AtTime& now, bool after_payments) {
    Owed owed = {now.value, now.residual};
    add_scaled(owed.amounts, {}, std::span(now.of_rates[gaussian::kept]));
    if (after_payments) {
        add_scaled(owed.amounts, {-1}, std::span(now.due));
    } else {
        add_scaled(owed.amounts, {}, std::span(now.of_rates[gaussian::due]));
    }
    return owed;
}

/// The value that collateral answers to: that at the margin call, less any payments since that it
/// follows.
std::vector<double> called_at(const NetValues& net, std::size_t time, bool after_payments,
                              const Collateral& collateral) {
    const NetValues::AtTime& now = net.at[time];
    std::vector<double> called = net.at[now.call].value;
    add_scaled(called, {}, std::span(now.of_rates[gaussian::called]));
    if (collateral.payments == MarginPayments::paid && now.call != time) {
        if (after_payments) add_scaled(called, {-1}, std::span(net.at[now.call].due));
        return called;
    }
    add_scaled(called, {-1}, std::span(now.paid_since_call));
    if (!after_payments) return called;
    add_scaled(called, {-1}, std::span(now.due));
    add_scaled(called, {-1}, std::span(now.of_rates[gaussian::due]));
    return called;
}

/// The value less the collateral, which earns the rate.
Owed owed_at(const NetValues& net, std::size_t time, bool after_payments,
             const std::optional<Collateral>& collateral, const Scale& discounts) {
    Owed owed = value_at(net.at[time], after_payments);
    if (!collateral) return owed;
    const std::vector<double> called = called_at(net, time, after_payments, *collateral);
    const double theirs = collateral->threshold + collateral->minimum_transfer;
    const double ours = collateral->own_threshold + collateral->minimum_transfer;
    for (std::size_t i = 0; i < owed.amounts.size(); ++i) {
        const double held =
            called[i] - std::clamp(called[i], -ours * discounts[i], theirs * discounts[i]);
        owed.amounts[i] -= held;
        if (held != 0) owed.residuals[i] -= net.at[net.at[time].call].residual[i];
    }
    return owed;
}

}  // namespace

std::vector<DateMeans> means_of(const NetValues& net, const NettingSet& set, double confidence,
                                const ir::Curve& rate, unsigned threads) {
    std::vector<DateMeans> dates(net.dates.profile.size());
    const double cushion = set.collateral ? set.collateral->independent_amount : 0;
    parallel_for(dates.size(), threads, [&](std::size_t date, unsigned) {
        const std::size_t time = net.dates.profile[date].now;
        DateMeans& own = dates[date];
        own.time = net.dates.times[time];
        const std::vector<float>& by_path = net.at[time].of_rates[gaussian::discount];
        const Scale discounts = {by_path.empty() ? std::exp(-rate.at(own.time)) : 1, by_path};
        for (const int after : {0, 1}) {
            Owed owed = owed_at(net, time, after == 1, set.collateral, discounts);
            own.discounted_negative[after] = owed.mean(-1);
            if (after == 0) own.negative = owed.grown(discounts).mean(-1);
            for (std::size_t i = 0; i < owed.amounts.size() && cushion > 0; ++i)
                owed.amounts[i] -= cushion * discounts[i];
            own.discounted_positive[after] = owed.mean(1);
            const Owed grown = owed.grown(discounts);
            own.positive[after] = grown.mean(1);
            if (after == 0) own.pfe = grown.quantile(confidence);
        }
        own.uncollateralised = set.collateral
                                   ? value_at(net.at[time], false).grown(discounts).mean(1)
                                   : own.positive[0];
    });
    return dates;
}

Figure value_today(const NetValues& net) {
    const Owed today = value_at(net.at[0], false);
    PathMean value = today.mean(1);
    value.add(-1, today.mean(-1));
    return value.figure();
}

}  // namespace ulam::exposure
