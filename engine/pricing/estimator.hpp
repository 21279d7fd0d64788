#pragma once

#include <optional>

#include "engine/device/job_list.hpp"
#include "engine/device/replicates.hpp"
#include "engine/job/results.hpp"
#include "engine/plan/plan.hpp"

namespace ulam {

/// (Σ|x|)²/Σx² over the paths' values: as many equal payments would have the same noise.
double paths_that_matter(const Accumulator& accumulator);
/// If no more paths than this matter, the spread of the replicates cannot be trusted alone.
inline constexpr double few_paths = 100;
bool few_paths_matter(const Accumulator& accumulator);

/// The first round's paths of each replicate.
std::uint32_t first_paths(const Plan& plan);

/// Decides how many paths one trade gets, from that trade's own results, and makes its price.
///
/// The paths grow in rounds, from below, until the error is small enough. With only a normal or two
/// the farthest path makes most of a replicate's error, and that would favour the runs which missed
/// it. There a pilot, which is then discarded, sets the count.
class PriceEstimator {
public:
    /// Under `Purpose::pilot`, all its paths are independent of the price's.
    PriceEstimator(const Plan& plan, const Settings& settings, Purpose purpose = Purpose::pricing);

    /// The paths to run next, if any.
    [[nodiscard]] const std::optional<PathRange>& wanted() const { return wanted_; }
    /// Adds those paths to the list, for the value and with each control variate.
    void ask(JobList& jobs) const;
    /// Takes their accumulators off the front.
    void take(std::span<const Accumulator>& accumulators);

    /// The price or the refusal, once no paths are wanted.
    [[nodiscard]] Outcome outcome() const;
    /// With the control variates taken off.
    [[nodiscard]] const ReplicateMeans& means() const { return means_; }
    [[nodiscard]] const Accumulator& accumulator() const { return accumulator_; }
    [[nodiscard]] std::uint32_t paths_a_replicate() const { return done_; }
    /// About the paths of each replicate that the tolerance needs in all.
    [[nodiscard]] double paths_needed() const;
    [[nodiscard]] double std_error() const;

private:
    [[nodiscard]] double paths() const { return static_cast<double>(replicates) * done_; }
    [[nodiscard]] ReplicateMeans plain_means() const;
    void update_means();
    [[nodiscard]] double unseen_payment() const;
    [[nodiscard]] double unseen_tail() const;
    [[nodiscard]] double unseen_beside_controls() const;
    [[nodiscard]] double rounding_error() const;
    [[nodiscard]] double target() const;
    [[nodiscard]] double aim() const;
    [[nodiscard]] std::uint32_t most() const;
    [[nodiscard]] std::uint32_t next_count() const;
    void end_pilot_round();
    [[nodiscard]] std::string_view variance_reduction() const;
    [[nodiscard]] bool has_heavy_tail() const;

    const Plan& plan_;
    const Settings& settings_;
    Purpose purpose_;
    std::optional<PathRange> wanted_;
    Accumulator accumulator_;
    /// The sums of each control variate.
    std::vector<ReplicateMeans> controls_;
    ReplicateMeans means_ = {};
    /// Paths of each replicate in `accumulator_`.
    std::uint32_t done_ = 0;
};

}  // namespace ulam
