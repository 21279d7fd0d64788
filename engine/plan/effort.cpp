#include "engine/plan/effort.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ulam {

double guess_paths(const Plan& plan, const Settings& settings) {
    if (settings.paths) return static_cast<double>(*settings.paths);
    const Tolerance& tolerance = settings.tolerance;
    const double typical_price = 0.08 * plan.size;
    const double tighter =
        Tolerance::usual * (tolerance.relative ? 1 : typical_price) / tolerance.value;
    // One step suits Sobol points well.
    const bool easy = plan.simulation.kernel->sampling == Sampling::sobol;
    const double usual = settings.rng == Rng::philox ? 0x1p22 : 0x1p20;
    return std::min(easy ? 0x1p16 * tighter : usual * tighter * tighter,
                    static_cast<double>(settings.max_paths));
}

bool is_greeks_draft(const Settings& settings) {
    return settings.fixes_greeks_paths() && settings.paths < 16'384U;
}

double guess_greeks_paths(const Plan& plan, const Settings& settings) {
    const auto most = static_cast<double>(settings.paths.value_or(settings.max_paths));
    if (settings.fixes_greeks_paths()) return most;
    const bool is_noisy = plan.simulation.kernel->payoff_jumps && plan.simulation.steps > 1;
    const double usual = is_noisy ? 0x1p22 : fewest_greeks_paths;
    return std::min(usual / std::pow(settings.greeks_bias_factor(), 2), most);
}

int rules_for_greeks(const Plan& plan) {
    const double draws = static_cast<double>(plan.exercise->training().all_paths()) *
                         plan.simulation.steps * plan.simulation.kernel->factors;
    return draws > 0x1p24 ? 4 : 8;
}

double seconds_a_path(const Simulation& simulation) {
    constexpr double seconds_an_operation = 5.5e-11;
    const Kernel& kernel = *simulation.kernel;
    const auto operations_of = [](const std::vector<Block>& blocks) {
        std::vector<int> counts(blocks.size());
        std::ranges::transform(blocks, counts.begin(), operations_in);
        return counts;
    };
    const std::vector<int> loops = operations_of(kernel.loops);
    const std::vector<int> events = operations_of(kernel.events);
    double operations =
        operations_in(kernel.start) + operations_in(kernel.finish) + operations_in(kernel.settle);
    for (const Run& run : simulation.runs) {
        if (run.steps > 0) operations += static_cast<double>(run.steps) * loops[run.loop];
        for (EventSet rest = run.events; rest != 0; rest &= rest - 1)
            operations += events[std::countr_zero(rest)];
    }
    // Starting a path costs about as much as a step's draws, and so does a point of its bridge.
    const std::size_t points = kernel.sampling == Sampling::bridge ? simulation.splits.size() : 0;
    const auto draws = static_cast<double>((simulation.steps + 1 + points) * kernel.factors);
    return (kernel.precision == Precision::full ? 4 : 1) *
           (draws * seconds_a_draw + operations * seconds_an_operation);
}

double seconds_beyond_paths(const Trade& trade, const Plan& plan, const Settings& settings) {
    double more = 0;
    // Training costs about ten steps a path and date, and the dual bound dwarfs the rest.
    const double training = plan.exercise ? 10.0 * replicates * plan.exercise->paths : 0;
    if (plan.exercise) more += settings.upper_bound ? 0x1p26 : training;
    if (settings.greeks != Greeks::none) {
        const auto assets = static_cast<double>(underlying_names(trade.terms).size());
        const double sweeps = settings.greeks == Greeks::first ? 3 : 3 + 6 * assets;
        more += sweeps * guess_greeks_paths(plan, settings);
        if (plan.exercise) more += (rules_for_greeks(plan) - 1) * training;
    }
    return more * seconds_a_path(plan.simulation);
}

}  // namespace ulam
