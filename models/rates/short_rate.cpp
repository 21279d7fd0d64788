#include "models/rates/short_rate.hpp"

namespace ulam::rates {

double ShortRate::vol_at(double time) const {
    if (vols.empty() || time < elapsed) return 0;
    return std::ranges::lower_bound(vols.begin(), vols.end() - 1, time, {}, &ir::Curve::Node::time)
        ->quote;
}

double ShortRate::variance(double time) const {
    double sum = 0;
    double from = elapsed;
    for (const ir::Curve::Node& node : vols) {
        const double until = &node == &vols.back() ? time : std::min(node.time, time);
        if (until <= from) continue;
        const double fresh = decayed(2 * mean_reversion, until - from);
        sum = sum * (1 - 2 * mean_reversion * fresh) + node.quote * node.quote * fresh;
        from = until;
    }
    return sum;
}

void ShortRate::append_steps(std::vector<double>& times) const {
    for (std::size_t i = 1; i < vols.size(); ++i) times.push_back(vols[i - 1].time);
}

}  // namespace ulam::rates
