#pragma once

#include <mutex>

#include "engine/exact/rate_bumps.hpp"
#include "engine/exposure/rates/curve_knots.hpp"
#include "engine/exposure/rates/rate_run.hpp"

namespace ulam::exposure {

/// An amount on each replicate for each set of a run, unless it cannot be had.
using CvaMeans = std::vector<std::optional<ReplicateMeans>>;

/// The derivatives of CVA in a market's curves, exchange rates, volatilities and correlations.
///
/// One adjoint pass gives nearly all. Curves and exchange rates change only the weights of a set's
/// terms, and volatilities and correlations only its `NoisePeriods`. A mean reversion changes the
/// terms' shapes, and is a difference on the same paths. So is everything for a set with a right,
/// since an adjoint would miss the paths whose exercise changes.
class CvaGreeks {
public:
    /// The arguments must outlive it.
    CvaGreeks(const RateInputs& inputs, const Settings& settings, const ExecutionContext& context);

    /// Adds the sensitivities of the sets of `run`, of which all or none have rights. `results`
    /// are by their places in the request.
    void add(RateRun& run, std::span<SetExposure> results);

private:
    /// A bump of the curves or of the short rates.
    struct Moved {
        RateBump bump;
        /// The market on each side of it, once that is needed. It is empty if one is refused.
        std::optional<std::vector<rates::RateMarket>> sides = {};
    };
    /// A derivative for each set of a run.
    struct Row {
        CvaSensitivity key;
        CvaMeans means = {};
    };
    /// What an input changes.
    enum class Reach : std::uint8_t { noises, model, curves };
    /// An input that may take runs of its own.
    struct Input {
        CvaSensitivity key;
        double step;
        Reach reach;
        /// Moves the input by a size. Throws `FieldError`.
        std::function<void(RateInputs&, double)> move;
        /// It changes nothing that ends before this time.
        double starts = 0;
        /// Its `NoisePeriods::slopes` by the fraction of the margin calls, where it has them.
        std::map<double, std::vector<double>> slopes = {};
    };

    static Input input_of(const RateBump& bump);
    void list_short_rate(std::size_t currency, std::vector<Input>& list) const;
    void list_exchange_rate(std::size_t currency, std::vector<Input>& list) const;
    void list_correlations(std::span<const std::size_t> currencies, std::vector<Input>& list) const;
    /// All but the curves of sets that have no right, and what starts after every set has ended.
    [[nodiscard]] std::vector<Input> inputs_of(const RateRun& run) const;
    void find_slopes(const RateRun& run, Input& input) const;

    /// For each input, none if it has slopes for every set. `unmoved` is the run's own CVA.
    [[nodiscard]] std::vector<CvaMeans> take_differences(const RateRun& run,
                                                         const CvaMeans& unmoved,
                                                         std::span<const Input> list);
    /// For each input, on the sets for which it has slopes.
    [[nodiscard]] std::vector<CvaMeans> noise_derivatives(const RateRun& run,
                                                          const CvaMeans& unmoved,
                                                          std::span<const Input> list) const;
    /// Builds the sides that these currencies' `curve_derivatives` and `add_refit` read.
    void build_sides(std::span<const std::size_t> currencies);
    /// For each of `moved_` that is of the run's curves, while every σ stays.
    [[nodiscard]] std::vector<CvaMeans> curve_derivatives(const RateRun& run,
                                                          const CvaMeans& unmoved) const;
    /// Adds what a bump of curves does through the fit of σ. `rows` have the vegas.
    void add_refit(const Moved& moved, std::span<const Row> rows, CvaMeans& means) const;
    /// The moves of a currency's swaption volatilities that change σ as a bump of its curves does.
    [[nodiscard]] std::vector<double> refit_by(const Moved& moved) const;
    [[nodiscard]] std::vector<Row> rows_of(RateRun& run, const CvaMeans& unmoved);

    const RateInputs& inputs_;
    const Settings& settings_;
    const ExecutionContext& context_;
    CurveKnots knots_;
    std::vector<Moved> moved_;
    /// Held by the thread that is using the device.
    std::mutex device_;
};

}  // namespace ulam::exposure
