#pragma once

#include "engine/device/row_store.hpp"
#include "engine/exposure/measures.hpp"
#include "engine/exposure/net_rows.hpp"

namespace ulam::exposure {

/// A netting set's values on every path, in a device's memory.
struct SetRows {
    const NettingSet& terms;
    const NetRows& layout;
    /// The reporting currency's.
    const ir::Curve& rate;
    /// The values are the sums of those that are not null.
    std::array<const double*, 3> nets;
    /// By date of the profile, `gaussian::Part` and path. Null if no curves are simulated.
    const float* of_rates = nullptr;

    /// The floats of `of_rates`.
    [[nodiscard]] std::size_t rate_floats() const;
};

/// For each set, the exposures on each date of its profile. PFE is found only with a `confidence`.
/// `scratch` gives room for so many bytes.
std::vector<std::vector<DateMeans>> means_of(std::span<const SetRows> sets,
                                             std::optional<double> confidence, RowStore& store,
                                             const std::function<Arena(std::size_t)>& scratch);

/// Fills `weights` and any `weights_of_rates`, which are laid out as the set's values. The mean
/// over paths of the values times those is CVA. The set has a credit curve.
void find_cva_weights(const SetRows& set, double* weights, float* weights_of_rates,
                      RowStore& store);

}  // namespace ulam::exposure
