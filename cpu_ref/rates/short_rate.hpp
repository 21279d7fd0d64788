#pragma once

#include <ql/processes/gsrprocess.hpp>

#include "cpu_ref/rates/coupons.hpp"

namespace ulam::cpu_ref::quantlib_rates {

/// Hull and White's model with a piecewise constant σ, as QuantLib's `GsrProcess`. Its state x is
/// the short rate less today's forward rate. Times are years from today.
class ShortRateModel {
public:
    /// Each of `vols` holds until that of `times`, and the last goes on.
    ShortRateModel(const ql::Date& today, double mean_reversion, const std::vector<double>& times,
                   const std::vector<double>& vols);

    [[nodiscard]] double time(const ql::Date& date) const { return years_between(today_, date); }
    /// The state under the measure of the bond that matures at `maturity`. The model must outlive
    /// it, since it refers to the model's arrays.
    [[nodiscard]] ql::ext::shared_ptr<ql::GsrProcess> process(double maturity) const;

    /// The derivative of the logarithm of a rate's growth in the state at the time `at`.
    [[nodiscard]] double sensitivity(const FloatingRate& rate, double at) const;
    /// The variance of that logarithm, from today until the rate is known.
    [[nodiscard]] double variance(const FloatingRate& rate) const;

private:
    /// The share of the state that is left after so long.
    [[nodiscard]] double decay(double years) const;
    /// The integral of `decay` from 0.
    [[nodiscard]] double loading(double years) const;

    ql::Date today_;
    ql::Array steps_;
    ql::Array vols_;
    ql::Array reversion_;
};

}  // namespace ulam::cpu_ref::quantlib_rates
