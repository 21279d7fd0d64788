#include "engine/scenarios/scenario.hpp"

#include <fmt/format.h>

#include <cmath>

#include "models/base/limits.hpp"

namespace ulam {

void check(const ScenarioSet& scenarios) {
    const std::size_t count = scenarios.size();
    if (scenarios.shocks.size() != count * scenarios.factors.size() ||
        (!scenarios.days.empty() && scenarios.days.size() != count)) {
        throw InputError("each scenario needs a shock for each factor, and days for all or none");
    }
    for (const Factor& factor : scenarios.factors) {
        const bool has_tenors = factor.kind != FactorKind::spot &&
                                factor.kind != FactorKind::dividends &&
                                factor.kind != FactorKind::correlation;
        if (factor.kind == FactorKind::parameter || factor.kind >= FactorKind::conversion)
            throw InputError("a factor is of a kind that only Greeks move");
        if (!(factor.tenor >= 0 && factor.tenor <= (has_tenors ? limits::years : 0)))
            throw InputError(fmt::format("a factor of this kind cannot have a tenor of {:g} years",
                                         factor.tenor));
    }
    for (std::size_t i = 0; i < count; ++i) {
        const std::span<const double> row = scenarios.row(i);
        for (std::size_t j = 0; j < row.size(); ++j) {
            const std::string& name = scenarios.factors[j].name;
            if (std::isfinite(row[j]) && (!is_relative(scenarios.factors[j].kind) || row[j] >= -1))
                continue;
            throw InputError(fmt::format("scenario {}: {} cannot move by {:g}%", i + 1,
                                         name.empty() ? "the market" : name, 100 * row[j]));
        }
        const double days = scenarios.days.empty() ? 0 : scenarios.days[i];
        if (!(days >= 0 && days <= 365 * limits::years))
            throw InputError(fmt::format("scenario {}: {} days cannot pass", i + 1, days));
    }
}

}  // namespace ulam
