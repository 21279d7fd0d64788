#include "engine/plan/heavy_tails.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ulam {
namespace {

constexpr double float_ceiling = 36;
/// A training squares its amounts.
constexpr double double_ceiling = 300;
constexpr double always_light = 0.9;

}  // namespace

std::optional<MeasureChange> mixture_for(const Plan& plan) {
    // A variance that rises with the spot can leave a payment with no second moment at all.
    const bool feeds_back = plan.carrying_deviation > 1.05 * plan.deviation;
    const double light = plan.exercise ? 2 : feeds_back ? always_light : 1.5;
    if (plan.tail_deviation <= light || plan.simulation.kernel->factors >= sobol_dimensions)
        return std::nullopt;
    // One step can overshoot the ceiling by much of its variance.
    const bool fits_float = plan.deviation < 3.5 && !plan.exercise && !plan.feels_ceiling;
    return MeasureChange{.kind = MeasureChange::Kind::share_mixture,
                         .steps = plan.exercise ? 0 : plan.simulation.steps,
                         .ceiling = fits_float ? float_ceiling : double_ceiling};
}

bool has_light_tails(const Plan& plan) { return plan.tail_deviation <= always_light; }

PathScheme scheme_for_moved_markets(const Price& price, const Plan& today, const Plan& moved) {
    // Differences have no floor for an unseen tail, and their intervals hold up to this σ√T.
    constexpr double light = 1.8;
    const bool was_tried = price.exact_method.empty() && mixture_for(today);
    const bool has_mixture = price.scheme.for_moved_markets() != MeasureChange();
    if (was_tried ? !has_mixture : moved.tail_deviation <= light) return price.scheme;
    const std::optional<MeasureChange> mixture = mixture_for(moved);
    return mixture ? PathScheme{*mixture} : price.scheme;
}

Plan with_more_volatility(Plan plan, double volatility) {
    const double more = volatility * std::sqrt(plan.horizon);
    const double ratio = plan.deviation > 0 ? plan.carrying_deviation / plan.deviation : 1;
    plan.deviation += more;
    plan.carrying_deviation += ratio * more;
    plan.tail_deviation += ratio * more;
    return plan;
}

bool overflows_float(const MeasureChange& measure) { return measure.ceiling > float_ceiling; }

bool pays_a_maximum(const ir::Program& program) {
    const std::vector<ir::Instruction>& code = program.code;
    const auto is_paid = [&](const ir::Assignment& assignment) {
        const auto reads_it = [&](const ir::Instruction& reader) {
            return std::ranges::any_of(reader.operands, [&](ir::Id id) {
                return id != ir::none && code[id].op == ir::Op::state &&
                       code[id].index == assignment.state;
            });
        };
        const ir::Instruction& update = code[assignment.value];
        return update.op == ir::Op::max && reads_it(update) &&
               std::ranges::any_of(code, [&](const ir::Instruction& other) {
                   return &other != &update && !ir::is_comparison(other.op) && reads_it(other);
               });
    };
    return std::ranges::any_of(program.events, [&](const ir::Section& event) {
        return std::ranges::any_of(event, is_paid);
    });
}

std::optional<std::string> tail_warning(const Plan& plan) {
    // Above this σ√T, 95% intervals cover much less than that.
    constexpr double heavy = 2.5;
    if (plan.deviation > heavy) {
        return fmt::format(
            "volatility × √time is {:.1f}: rare paths carry the value, so the price may be further "
            "off than its standard error says",
            plan.deviation);
    }
    if (plan.carrying_deviation <= heavy) return std::nullopt;
    return "its volatility rises so fast with its spot that rare paths carry the value, so the "
           "price may be further off than its standard error says";
}

}  // namespace ulam
