#pragma once

#include "engine/exact/rate_bumps.hpp"
#include "engine/exposure/rates/curve_knots.hpp"
#include "engine/exposure/rates/rate_run.hpp"

namespace ulam::exposure {

/// An amount on each replicate for each set of a run, unless it cannot be had.
using CvaMeans = std::vector<std::optional<ReplicateMeans>>;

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
    void add(RateRun& run, std::span<SetExposure> results) const;

private:
    /// The market on each side of a bump of the curves or of the short rates, unless it is refused.
    struct Moved {
        RateBump bump;
        std::vector<rates::RateMarket> sides = {};
    };
    /// A derivative for each set of a run.
    struct Row {
        CvaSensitivity key;
        CvaMeans means = {};
    };
    /// An input that takes runs of its own.
    struct Difference {
        CvaSensitivity key;
        double step;
        bool keeps_curves;
        /// Moves the input by a size. Throws `FieldError`.
        std::function<void(RateInputs&, double)> move;
        /// It changes nothing that ends before this time.
        double starts = 0;
    };

    static Difference difference_of(const RateBump& bump);
    void list_short_rate(std::size_t currency, std::vector<Difference>& list) const;
    void list_exchange_rate(std::size_t currency, std::vector<Difference>& list) const;
    void list_correlations(std::span<const std::size_t> currencies,
                           std::vector<Difference>& list) const;
    /// `unmoved` is the run's own CVA. An input that starts after every set has ended gets no row.
    [[nodiscard]] std::vector<Row> take_differences(const RateRun& run, const CvaMeans& unmoved,
                                                    std::vector<Difference> list) const;
    /// `rows` are those of the differences.
    void add_by_adjoint(RateRun& run, const CvaMeans& unmoved, std::vector<Row>& rows) const;
    /// The moves of a currency's swaption volatilities that change σ as a bump of its curves does.
    [[nodiscard]] std::vector<double> refit_by(const Moved& moved) const;

    const RateInputs& inputs_;
    const Settings& settings_;
    const ExecutionContext& context_;
    CurveKnots knots_;
    std::vector<Moved> moved_;
};

}  // namespace ulam::exposure
