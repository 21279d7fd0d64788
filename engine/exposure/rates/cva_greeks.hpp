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
/// terms' shapes, and is a difference on the same paths. So is whatever may move a right, since an
/// adjoint would miss the paths whose exercise changes: the whole model, and its currency's curves.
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
    struct Input {
        CvaSensitivity key;
        double step;
        Reach reach;
        /// Moves the input by a size. Throws `FieldError`.
        std::function<void(RateInputs&, double)> move;
        /// It changes nothing that ends before this time.
        double starts = 0;
        /// For curves, its place in `moved_`.
        std::size_t moved = 0;
        /// The places of the run's sets for which it is a difference.
        std::vector<std::size_t> differenced = {};
        /// Its `NoisePeriods::slopes` by the fraction of the margin calls, where it has them.
        std::map<double, std::vector<double>> slopes = {};

        [[nodiscard]] bool is_by_adjoint(std::size_t set) const {
            return !std::ranges::binary_search(differenced, set);
        }
    };

    static Input input_of(const RateBump& bump);
    void list_short_rate(std::size_t currency, std::vector<Input>& list) const;
    void list_exchange_rate(std::size_t currency, std::vector<Input>& list) const;
    void list_correlations(std::span<const std::size_t> currencies, std::vector<Input>& list) const;
    /// All that start before the run's sets have ended. Those of the curves come last.
    [[nodiscard]] std::vector<Input> inputs_of(const RateRun& run) const;
    void find_slopes(const RateRun& run, Input& input) const;
    void choose_differences(const RateRun& run, Input& input) const;

    /// These three set some of `rows`, which has one for each of the `list`. `unmoved` is the run's
    /// own CVA.
    void take_differences(const RateRun& run, const CvaMeans& unmoved, std::span<const Input> list,
                          std::span<Row> rows);
    void take_noises(const RateRun& run, const CvaMeans& unmoved, std::span<const Input> list,
                     std::span<Row> rows) const;
    /// It holds every σ still.
    void take_curves(const RateRun& run, const CvaMeans& unmoved, std::span<const Input> list,
                     std::span<Row> rows) const;
    /// Builds the sides that `take_curves` and `add_refit` read for these currencies.
    void build_sides(std::span<const std::size_t> currencies);
    /// Adds to what `take_curves` gave the effect of fitting σ again. `rows` have the vegas.
    void add_refit(const Input& input, std::span<const Row> rows, CvaMeans& means) const;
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
