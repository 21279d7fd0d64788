#pragma once

#include "engine/exact/rate_bumps.hpp"
#include "engine/exposure/rates/curve_knots.hpp"
#include "engine/exposure/rates/rate_run.hpp"

namespace ulam::exposure {

/// The derivatives of CVA in a market's curves, exchange rates, volatilities and correlations.
///
/// Curves and exchange rates change only the weights of a set's terms, so one adjoint pass gives
/// them all. The model's own numbers are differences on the same paths. So is everything for a set
/// with a right, since an adjoint would miss the paths whose exercise changes.
class CvaGreeks {
public:
    /// The arguments must outlive it.
    CvaGreeks(const RateInputs& inputs, const Settings& settings, const ExecutionContext& context);

    /// Adds the sensitivities of the sets of `run`, of which all or none have rights. `results`
    /// are by their places in the request.
    void add(RateRun& run, std::span<SetExposure> results);

private:
    /// The market on each side of a bump of the curves or of the short rates, unless it is refused.
    struct Moved {
        RateBump bump;
        std::vector<rates::RateMarket> sides = {};
    };
    /// A derivative for each set of a run.
    struct Row {
        CvaSensitivity key;
        std::vector<std::optional<ReplicateMeans>> means = {};
    };
    /// The inputs after so many of its small steps.
    using Move = std::function<RateInputs(double steps)>;

    Row difference(const RateRun& run, CvaSensitivity key, double step, bool keeps_curves,
                   const Move& move) const;
    Row difference(const RateRun& run, const RateBump& bump) const;
    void add_short_rate(const RateRun& run, std::size_t currency, std::vector<Row>& rows) const;
    void add_exchange_rate(const RateRun& run, std::size_t currency, std::vector<Row>& rows) const;
    void add_correlations(const RateRun& run, std::vector<Row>& rows) const;
    void add_by_adjoint(RateRun& run, std::vector<Row>& rows);
    /// The moves of a currency's swaption volatilities that change σ as a bump of its curves does.
    [[nodiscard]] std::vector<double> refit_by(const Moved& moved) const;

    const RateInputs& inputs_;
    const Settings& settings_;
    const ExecutionContext& context_;
    CurveKnots knots_;
    std::vector<Moved> moved_;
    /// CVA on each replicate, for each set of the current run.
    std::vector<std::optional<ReplicateMeans>> unmoved_;
};

}  // namespace ulam::exposure
