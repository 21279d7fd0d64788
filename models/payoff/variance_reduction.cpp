// The parts of `Payoff` that weigh a path, and add what the engine fits or tries on it.

#include "models/payoff.hpp"

namespace ulam {

std::vector<Value> Payoff::controls() {
    const Value weight = assets().weight();
    std::vector<Value> list;
    if (control_) list.push_back(weight * *control_);
    if (!weight.constant()) list.push_back(term(size_) * (weight - 1));
    // Under Black–Scholes the forward depends on the first Sobol points alone, which leave it no
    // noise to take.
    if (assets().size() > 0 &&
        (!weight.constant() || stepping_.biased || stepping_.jump_intensity > 0)) {
        const double share = 1 / static_cast<double>(assets().size());
        list.push_back(term(size_) * (assets().sum(&Asset::martingale) * weight * share - 1));
    }
    return list;
}

Value Payoff::with_variance_reduction(const Value& unweighted, Recording& recording) {
    Value result = weighs_each_payment() ? unweighted : assets().weight() * unweighted;
    if (!options_.controlled || options_.statistic) return result;
    const auto switch_in = [&](std::vector<std::size_t>& list) {
        list.push_back(recorder_.inputs.terms.size());
        return term(0);
    };
    // A right has a hedge instead.
    if (offers_.empty()) {
        for (const Value& control : controls())
            result = switch_in(recording.controls) * control + result;
        recording.has_own_control = control_.has_value();
    }
    const Value& gauge = assets().measure_gauge();
    if (options_.measure.kind == MeasureChange::Kind::share_mixture) {
        for (const Value& probe : {unweighted, gauge})
            result = select({switch_in(recording.probes)}, probe, result);
    } else if (options_.measure.kind == MeasureChange::Kind::focus) {
        constexpr double far = 1e30;
        Value from = -far;
        Value until = far;
        for (int bin = 0; bin < Focus::bins; ++bin) {
            const Condition chosen = {switch_in(recording.probes)};
            const double edge = (bin - Focus::bins / 2.0) * Focus::bin_width;
            if (bin > 0) from = select(chosen, edge, from);
            if (bin + 1 < Focus::bins) until = select(chosen, edge + Focus::bin_width, until);
        }
        result = result * (scheme_less(gauge, until).truth - scheme_less(gauge, from).truth);
    }
    return result;
}

}  // namespace ulam
