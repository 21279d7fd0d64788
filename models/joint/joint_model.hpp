#pragma once

#include "models/joint/assets.hpp"

namespace ulam {

/// All that is simulated under a trade, apart from its payoff: the clock, the underlyings with
/// their correlated drivers, and the rates of the trade's currency, whose bank account is the
/// numeraire. A payoff discounts through it alone.
///
/// Rates are deterministic, so both of their formulas are hoisted into the prepare program.
class JointModel {
public:
    /// `market` is the trade's own. Records the models' step.
    JointModel(Recorder& recorder, const Market& market, Passing passing, ir::TableCache& tables,
               const MeasureChange& change);

    [[nodiscard]] const Clock& clock() const { return clock_; }
    [[nodiscard]] const Assets& assets() const { return assets_; }
    Assets& assets() { return assets_; }

    /// One over the numeraire, `step` steps into the segment `from`–`until`, on the steps' clock.
    [[nodiscard]] Value deflator(const Value& from, const Value& until, const Value& step) const;
    /// Today's price of 1 that is paid at this time of the models.
    [[nodiscard]] Value bond(const Value& time) const { return exp(-integrated_rate_(time)); }

private:
    Clock clock_;
    std::function<Value(const Value&)> integrated_rate_;
    Assets assets_;
};

}  // namespace ulam
