#include "engine/exposure/path_means.hpp"

#include <algorithm>
#include <cstring>

#include "engine/gaussian/records.hpp"

namespace ulam::exposure {
namespace {

rows::Date date_of(const SetRows& set, std::size_t place) {
    const NetRows& layout = set.layout;
    const auto [time, call_time] = layout.dates.profile[place];
    const NetRows::AtTime& now = layout.at[time];
    const NetRows::AtTime& call = layout.at[call_time];
    const Collateral terms = set.terms.collateral.value_or(Collateral());
    rows::Date date{};
    std::ranges::copy(set.nets, date.nets);
    date.value = now.value;
    date.residual = now.residual;
    date.due = now.due;
    date.paid_since_call = now.paid_since_call;
    date.called = call.value;
    date.called_residual = call.residual;
    date.called_due = call.due;
    if (set.of_rates) date.of_rates = set.of_rates + place * gaussian::part_count * layout.paths;
    date.discount = std::exp(-set.rate.at(layout.dates.times[time]));
    date.is_collateralised = set.terms.collateral.has_value();
    date.follows_payments = terms.payments == MarginPayments::netted || call_time == time;
    date.their_threshold = terms.threshold + terms.minimum_transfer;
    date.own_threshold = terms.own_threshold + terms.minimum_transfer;
    date.cushion = terms.independent_amount;
    return date;
}

void set_ranks(double confidence, std::size_t paths, rows::Date& date) {
    const auto all = static_cast<double>(paths);
    const auto among = [](double rank, double count) {
        return static_cast<unsigned>(std::clamp(std::ceil(rank), 1.0, count));
    };
    date.replicate_rank = among(confidence * (all / replicates), all / replicates);
    // About as many paths as decide one fitted value lie within this reach.
    const double reach = 3 * std::pow(all, 2.0 / 3) / 16;
    date.ranks[0] = among(confidence * all, all);
    date.ranks[1] = among(confidence * all - reach, all);
    date.ranks[2] = among(confidence * all + reach, all);
}

DateMeans means_from(const rows::Measured& measured, double time, std::size_t paths) {
    const auto mean = [&](int sum) {
        PathMean result;
        for (unsigned r = 0; r < replicates; ++r) {
            const auto [fitted, missed] = measured.sums[r][sum];
            result.value += fitted / static_cast<double>(paths);
            result.means[r] = (fitted + missed) * replicates / static_cast<double>(paths);
        }
        return result;
    };
    const auto both = [&](int sum) { return std::array{mean(sum), mean(sum + 1)}; };
    ReplicateMeans quantiles{};
    std::ranges::copy(measured.quantiles, quantiles.begin());
    // The fit at the quantile is about as noisy as the mean residual of the paths around it.
    const double noise = measured.pfe > 0 ? std::sqrt(measured.squares) / measured.neighbours : 0;
    return {time,
            both(rows::discounted_positive),
            both(rows::discounted_negative),
            both(rows::positive),
            mean(rows::negative),
            mean(rows::uncollateralised),
            {measured.pfe, std::hypot(standard_error_of(quantiles), noise)},
            mean(rows::discounted_value).figure()};
}

}  // namespace

std::size_t SetRows::rate_floats() const {
    return layout.dates.profile.size() * gaussian::part_count * layout.paths;
}

std::vector<std::vector<DateMeans>> means_of(std::span<const SetRows> sets,
                                             std::optional<double> confidence, RowStore& store,
                                             const std::function<Arena(std::size_t)>& scratch) {
    const std::size_t paths = store.paths();
    std::vector<rows::Date> dates;
    std::vector<rows::Part> parts;
    for (const SetRows& set : sets) {
        for (std::size_t i = 0; i < set.layout.dates.profile.size(); ++i) {
            parts.push_back(
                {static_cast<unsigned>(dates.size()), 1, 0, static_cast<unsigned>(paths)});
            dates.push_back(date_of(set, i));
        }
    }
    if (confidence) {
        Arena arena = scratch(dates.size() * 2 * paths * sizeof(int));
        for (rows::Date& date : dates) {
            date.scratch = arena.take<int>(2 * paths);
            set_ranks(*confidence, paths, date);
        }
    }
    constexpr std::size_t each = sizeof(rows::Measured) / sizeof(double);
    const std::vector<double> numbers =
        store.run(rows::Stage::measure, parts, dates.size() * each, dates);
    const double* next = numbers.data();
    std::vector<std::vector<DateMeans>> result;
    for (const SetRows& set : sets) {
        std::vector<DateMeans>& own = result.emplace_back();
        for (const Dates::Date& date : set.layout.dates.profile) {
            rows::Measured measured{};
            std::memcpy(&measured, std::exchange(next, next + each), sizeof measured);
            own.push_back(means_from(measured, set.layout.dates.times[date.now], paths));
        }
    }
    return result;
}

void find_cva_weights(const SetRows& set, double* weights, float* weights_of_rates,
                      RowStore& store) {
    const Dates& valued = set.layout.dates;
    const std::size_t paths = store.paths();
    std::vector<rows::Date> dates;
    for (std::size_t i = 0; i < valued.profile.size(); ++i) {
        rows::Date& date = dates.emplace_back(date_of(set, i));
        date.weights = weights;
        if (weights_of_rates)
            date.weights_of_rates = weights_of_rates + i * gaussian::part_count * paths;
        if (i == 0) continue;
        // CVA's trapezoids run from just after one date's payments to just before the next one's.
        const double loss = set.terms.credit.value().loss(valued.times[valued.profile[i - 1].now],
                                                          valued.times[valued.profile[i].now]);
        dates[i - 1].losses[1] = date.losses[0] = loss / 2;
    }
    // Dates share the rows of their margin calls, so one task has all the dates of its paths.
    constexpr unsigned part_paths = 256;
    std::vector<rows::Part> parts;
    for (unsigned first = 0; first < paths; first += part_paths)
        parts.push_back({0, static_cast<unsigned>(dates.size()), first, part_paths});
    store.zero(weights, set.layout.size() * sizeof(double));
    store.run(rows::Stage::allocate, parts, 0, dates);
}

}  // namespace ulam::exposure
