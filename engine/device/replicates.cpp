#include "engine/device/replicates.hpp"

#include <algorithm>
#include <cmath>

namespace ulam {

double spread_of_mean(const ReplicateMeans& means) {
    const double centre = mean_of(means);
    double squares = 0;
    for (const double mean : means) squares += (mean - centre) * (mean - centre);
    return std::sqrt(squares / (replicates * (replicates - 1)));
}

double mean_of(const ReplicateMeans& means) {
    // Centred on the first, so that equal means give exactly that value.
    double excess = 0;
    for (const double mean : means) excess += mean - means.front();
    return means.front() + excess / replicates;
}

double standard_error_of(const ReplicateMeans& means) {
    const double spread = spread_of_mean(means);
    if (!(spread > 0)) return spread;
    // Under Sobol, the farthest path makes most of a replicate's error, which is then skewed, and
    // Student's interval falls short by a term in skewness²/n. The sample's counts twice, since it
    // is too small in just the runs that missed the tail.
    const double centre = mean_of(means);
    const double length = spread * std::sqrt(replicates * (replicates - 1));
    double cubes = 0;
    for (const double mean : means) {
        const double away = (mean - centre) / length;
        cubes += away * away * away;
    }
    // An outlier has widened the spread already.
    return std::min(1 + 2 * cubes * cubes, 1.2) * spread;
}

ReplicateMeans controlled(const ReplicateMeans& means, std::span<const ReplicateMeans> controls) {
    // A control that explains less of what is left would only add the noise of its fit.
    constexpr double least_explained = 0.12;
    using Row = std::array<double, most_controls + 1>;
    const std::size_t last = controls.size();
    const double centre = mean_of(means);
    const auto row_of = [&](unsigned replicate) {
        Row row = {};
        for (std::size_t i = 0; i < last; ++i) row.at(i) = controls[i][replicate];
        row.at(last) = means[replicate] - centre;
        return row;
    };
    std::array<Row, most_controls + 1> all_products = {};
    Row totals = {};
    for (unsigned replicate = 0; replicate < replicates; ++replicate) {
        const Row row = row_of(replicate);
        for (std::size_t i = 0; i <= last; ++i) {
            totals[i] += row[i];
            for (std::size_t j = i; j <= last; ++j) all_products[i][j] += row[i] * row[j];
        }
    }

    ReplicateMeans result = means;
    for (unsigned own = 0; own < replicates; ++own) {
        // The other replicates' products, with the values about their own mean.
        Row row = row_of(own);
        auto products = all_products;
        for (std::size_t i = 0; i <= last; ++i) {
            for (std::size_t j = i; j <= last; ++j) products[i][j] -= row[i] * row[j];
            products[i][last] -=
                (totals[i] - row[i]) * (totals[last] - row[last]) / (replicates - 1);
        }
        // Each control in turn is taken out of the later ones, and of the values.
        for (std::size_t k = 0; k < last; ++k) {
            const double pivot = products[k][k];
            if (!(pivot > 1e-6 * all_products[k][k]) ||
                !(std::pow(products[k][last], 2) > least_explained * pivot * products[last][last]))
                continue;
            result[own] -= products[k][last] / pivot * row[k];
            for (std::size_t i = k + 1; i <= last; ++i) {
                const double share = products[k][i] / pivot;
                row[i] -= share * row[k];
                for (std::size_t j = i; j <= last; ++j) products[i][j] -= share * products[k][j];
            }
        }
    }
    return result;
}

}  // namespace ulam
