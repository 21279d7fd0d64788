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

ReplicateMeans controlled(const ReplicateMeans& means, const ReplicateMeans& control) {
    const double centre = mean_of(means);
    ReplicateMeans result = means;
    for (unsigned own = 0; own < replicates; ++own) {
        const double others = centre + (centre - means[own]) / (replicates - 1);
        double products = 0;
        double squares = 0;
        for (unsigned other = 0; other < replicates; ++other) {
            if (other == own) continue;
            products += (means[other] - others) * control[other];
            squares += control[other] * control[other];
        }
        if (squares > 0) result[own] -= products / squares * control[own];
    }
    return result;
}

}  // namespace ulam
