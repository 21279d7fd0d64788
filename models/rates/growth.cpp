#include "models/rates/growth.hpp"

#include <utility>

namespace ulam::rates {

double growth_scale(const Flow& flow, const Leg& leg, const ShortRate& model) {
    if (flow.night_count == 0) return 1;
    const auto loading = [&](Day day) { return model.loading(years_to(day - flow.start)); };
    double sum = 0;
    for (const Night& night : std::span(leg.nights).subspan(flow.first_night, flow.night_count))
        sum += night.weight * (loading(night.end) - loading(night.start));
    return sum / loading(flow.end);
}

double growth_variance(const Flow& flow, const Leg& leg, const ShortRate& model) {
    const Night whole = {flow.start, flow.end, 1};
    const auto nights = flow.night_count == 0
                            ? std::span(&whole, 1)
                            : std::span(leg.nights).subspan(flow.first_night, flow.night_count);
    std::vector<double> steps;
    model.append_steps(steps);
    // Going back in time, `later` is the loading on x at `time` of the nights from then on.
    double later = 0;
    double time = years_to(flow.end);
    double sum = 0;
    const auto go_back = [&](double until, double weight) {
        const auto loading_at = [&](double earlier) {
            const double own = model.loading(time - earlier);
            return weight * own + (1 - model.mean_reversion * own) * later;
        };
        integrate(std::max(until, model.elapsed), std::min(time, years_to(flow.fixing)), steps,
                  [&](double at, double share) {
                      sum += share * std::pow(model.vol_at(at) * loading_at(at), 2);
                  });
        later = loading_at(until);
        time = until;
    };
    double weight = 0;
    for (std::size_t i = nights.size(); i-- > 0;) {
        // A lockout repeats a night.
        weight += nights[i].weight;
        if (i > 0 && nights[i - 1].start == nights[i].start) continue;
        go_back(years_to(nights[i].end), 0);
        go_back(years_to(nights[i].start), std::exchange(weight, 0));
    }
    go_back(std::min(time, years_to(flow.fixing)), 0);
    return sum + later * later * model.variance(time);
}

}  // namespace ulam::rates
