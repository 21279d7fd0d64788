#pragma once

// Work on rows, which hold one number for each path and stay in a device's memory. Every pointer
// here is an address on that device. GPU kernels include this file, so it includes no library.

#include "engine/runtime/layout.hpp"

namespace ulam::rows {

/// Each stage has many tasks of one type, which do not depend on each other.
enum class Stage : unsigned char {
    check,           ///< `Check`
    convert,         ///< `Convert`
    survey,          ///< `Mark`, of `Fit`s
    add,             ///< `Part`, of `Addend`s
    weigh,           ///< `Part`, of `Addend`s
    add_formulas,    ///< `Part`, of `Strand`s
    weigh_formulas,  ///< `Part`, of `Strand`s
    measure,         ///< `Part`, of `Date`s
    allocate,        ///< `Part`, of `Date`s
    fit,             ///< `Bundle`, of `Fit`s. These make one another.
    draw,            ///< the last two are a GPU's alone: see gpu/kernels/draws.cuh
    bridge,
};

/// What all the tasks of a stage are given.
struct Work {
    const void* tasks;
    const void* items;
    const struct Formula* formulas;
    /// They start as zeros.
    double* results;
    unsigned paths;
};

/// Some of a stage's items, on some of the paths.
struct Part {
    unsigned first_item;
    unsigned items;
    unsigned first_path;
    unsigned paths;
};

constexpr int blend_motions = 16;

/// Some motions of a `Draws`, which are made together. Their weights are by stream, then motion.
struct Blend {
    unsigned first_stream;
    unsigned end_stream;
    unsigned first_weight;
    unsigned first_rows[blend_motions];
    /// A place that has no motion has no steps.
    int steps[blend_motions];
};

/// Its result is 1 if some path's log return has overflowed.
struct Check {
    const float* log_returns;
};

/// Makes `first` exp(constant + Σ sign·log return). An exchange rate has at most two legs.
struct Convert {
    float* first;
    const float* second;
    double signs[2];
    double constant;
};

/// weight·scale·(plus − minus), where a null `minus` is 0 and a null `scale` 1. `add` adds it to
/// `to`. `weigh` gives a part's sum of it, times `to` unless that is null.
struct Addend {
    double* to;
    const float* plus;
    const float* minus;
    const float* scale;
    double weight;
};

/// weight·sign·(asset·exp(log return) − cash). Unless `variance` is negative, that is floored at 0
/// after the log return has moved by so much more.
struct Formula {
    double weight;
    double sign;
    double asset;
    double cash;
    double variance;
    /// Under `Strand::rates`: what the logarithms of `asset` and `cash` gain for each unit of the
    /// short rate that discounts each.
    double asset_loading;
    double cash_loading;
};

/// The rows that follow a log return under random rates. Each rate is less its mean.
enum RateRow : int {
    cash_integral,  ///< `cash` is discounted by it, and the log return has been already
    cash_rate,
    asset_rate,
};

/// Formulas of one row. They are added and weighed as an `Addend` is, with a result for each.
struct Strand {
    double* to;
    const float* log_returns;
    const float* scale;
    /// By `RateRow` and path, or null.
    const float* rates;
    unsigned first_formula;
    unsigned formulas;
};

/// A regression takes no more of a trade's features that vary, nor of its martingales' moves.
constexpr int most_features = 27;
constexpr int most_moves = 8;

/// What a trade's regression sees at one mark.
struct Survey {
    int features;
    /// Bit i: feature i sets a path apart by being 0.
    unsigned flags;
    /// The paths of a bundle that needs no more splitting.
    unsigned largest;
    /// Each feature's output, and what makes it at most 1.
    int outputs[most_features];
    float scales[most_features];
};

/// A path in a bundle.
struct alignas(16) Entry {
    unsigned path;
    /// Bit i: it is one of `Survey::flags`, and is not 0.
    unsigned flags;
    /// Its place along the direction of the last split.
    float along;
    /// What it goes on to pay.
    float payment;
};

/// The first outputs of a regressed trade. Payments are discounted, and counted when fixed.
enum Output : int {
    paid,         ///< all payments so far
    paid_before,  ///< those, without what this very time fixes
    martingale,   ///< the first martingale. The features follow the last.
};

/// A regression leaves `paid` and `paid_before` at each mark, and then these.
enum Fitted : int {
    value = martingale,
    residual,  ///< what the path goes on to pay, hedged, less its value
    fitted_count
};

/// One trade to regress. Its `survey` result is 1 if a payment has overflowed.
struct Fit {
    /// By mark, output and path.
    const float* trace;
    /// By mark and path: that of the trade's measure over the set's. Null if they are one.
    const float* density;
    /// By mark, `Fitted` and path.
    float* fitted;
    /// Room for a survey of each mark, two entries of each path, and its `record_floats`.
    Survey* surveys;
    Entry* entries;
    float* records;
    int marks;
    int outputs;
    int martingales;
    /// The paths to the power of 2/3, which is the scale of a bundle.
    float bundle_paths;
    /// The outputs that are flags.
    int first_flag;
    int end_flag;
    /// Whether the martingales are those of the trade's measure, and not of the set's.
    bool weighs_moves;

    [[nodiscard]] constexpr int moves() const { return martingales + (density ? 1 : 0); }
    /// A path's record has its features, its moves and its target.
    [[nodiscard]] constexpr int record_floats(int features) const {
        return (features + moves() + 4) / 4 * 4;
    }
};

struct Mark {
    unsigned fit;
    int mark;
};

/// Some of a trade's paths at one mark: so many entries of one of the two sides.
struct Bundle {
    enum class Step : unsigned char { gather, split_by_flags, split_by_features };

    unsigned fit;
    int mark;
    unsigned first;
    unsigned count;
    /// One over the range of all the paths' payments, or 0 before that is known.
    float unit;
    Step step;
    unsigned char side;
};

/// The paths that a bundle may have, for each one that a side of a split must.
constexpr unsigned most_lopsided = 16;

/// A netting set on a date of its profile.
struct Date {
    /// The set's values are the sums of these that are not null. Each has the rows below.
    const double* nets[3];
    /// Positions of rows, or −1. Values are discounted, and have what is paid at that very time.
    int value;
    int residual;
    int due;
    int paid_since_call;
    int called;
    int called_residual;
    int called_due;
    /// The rows of `gaussian::Part`, or null.
    const float* of_rates;
    /// The discount factor, unless `of_rates` has it.
    double discount;

    bool is_collateralised;
    /// Whether the collateral follows payments at once.
    bool follows_payments;
    /// What each side may owe before it posts, and what is held for us throughout.
    double their_threshold;
    double own_threshold;
    double cushion;

    /// For `measure`: room for two rows, or null if PFE is not wanted. The ranks count from 1.
    int* scratch;
    unsigned replicate_rank;
    /// The rank of PFE, and those of the paths around it whose residuals tell its noise.
    unsigned ranks[3];

    /// For `allocate`: the weights in CVA of the exposure before and after the payments. It adds
    /// each row's weight to `weights`, laid out as a net, and writes those of `of_rates`.
    double losses[2];
    double* weights;
    float* weights_of_rates;
};

/// What each replicate sums for a date. Those in pairs are before and after the payments.
enum Sum : int {
    discounted_positive = 0,
    discounted_negative = 2,
    positive = 4,
    negative = 6,
    uncollateralised,
    discounted_value,
    sum_count
};

/// The results of `measure`, for one date.
struct Measured {
    /// Of the fitted values, and of their residuals on the paths that count.
    double sums[replicates][sum_count][2];
    double quantiles[replicates];
    double pfe;
    /// Of the residuals around it.
    double squares;
    double neighbours;
};

}  // namespace ulam::rows
