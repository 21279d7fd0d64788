#include "engine/greeks/bandwidths.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ulam {
namespace {

using Sample = GapSamples::Sample;

/// A bandwidth as a share of the gap's deviation over one period. A fourth-order kernel is then
/// biased by about 0.2%.
constexpr double share_of_a_period = 0.8;
/// A bandwidth's limit, as a share of the gap's mean size on the side of zero where that is less.
constexpr double share_of_a_side = 0.55;
/// A bandwidth that has shrunk to this share is noisier than bumping.
constexpr double narrowest_share = 0.125;

double sample_mean(Sample sample) {
    return std::accumulate(sample.begin(), sample.end(), 0.0) / static_cast<double>(sample.size());
}

double sample_deviation(Sample sample) {
    const double mean = sample_mean(sample);
    double squares = 0;
    for (const float value : sample) squares += (value - mean) * (value - mean);
    return std::sqrt(squares / static_cast<double>(sample.size()));
}

/// The distance from zero of the nearest value within `reach` that many paths share exactly.
std::optional<double> nearest_atom(Sample sample, double reach) {
    // Fewer may be equal by rounding alone.
    constexpr std::size_t many = 8;
    std::vector<float> near;
    for (const float gap : sample) {
        if (std::abs(gap) < reach) near.push_back(std::abs(gap));
    }
    std::ranges::sort(near);
    for (std::size_t i = 0; i + many <= near.size(); ++i) {
        if (near[i] == near[i + many - 1]) return near[i];
    }
    return std::nullopt;
}

/// The paths on one side of another breakpoint end abruptly at some gap, and the others go on.
struct GapCut {
    double distance;
    /// The two levels are not the same.
    bool is_apart;
};

/// At a level that two breakpoints share, their gaps vanish in proportion, as the paths on one
/// `side` of the other near it. At levels a hair apart, one vanishes first.
bool vanish_together(Sample gaps, Sample others, bool side) {
    constexpr std::ptrdiff_t nearest = 3;
    constexpr std::ptrdiff_t near = 15;
    std::vector<std::pair<float, float>> ratios;
    for (std::size_t i = 0; i < gaps.size(); ++i) {
        if ((others[i] > 0) == side && gaps[i] != 0)
            ratios.emplace_back(std::abs(gaps[i]), std::abs(others[i] / gaps[i]));
    }
    if (std::ssize(ratios) < near) return true;
    std::ranges::partial_sort(ratios, ratios.begin() + near);
    const auto largest = [&](std::ptrdiff_t first, std::ptrdiff_t last) {
        return std::ranges::max(std::span(ratios).subspan(first, last - first), {},
                                &std::pair<float, float>::second)
            .second;
    };
    return std::abs(largest(0, nearest) / largest(nearest, near) - 1) < 0.05F;
}

/// `window` is how near the end the paths must be dense, for it to be more than a tail.
std::vector<GapCut> cuts_in(Sample gaps, Sample others, double window) {
    std::vector<GapCut> cuts;
    for (const bool side : {false, true}) {
        for (const float direction : {-1.0F, 1.0F}) {
            float end = -HUGE_VALF;
            for (std::size_t i = 0; i < gaps.size(); ++i)
                end = (others[i] > 0) == side ? std::max(end, direction * gaps[i]) : end;
            int before = 0;
            int beyond = 0;
            for (std::size_t i = 0; i < gaps.size(); ++i) {
                const float past = direction * gaps[i] - end;
                before += (others[i] > 0) == side && past > -window;
                beyond += past > 0 && past < window;
            }
            if (before >= 30 && beyond >= 10)
                cuts.push_back({std::abs(end), end > 0 || !vanish_together(gaps, others, side)});
        }
    }
    return cuts;
}

/// Chooses the bandwidths of one lane of one condition.
class BandwidthChoice {
public:
    BandwidthChoice(const Recording& recording, const Grid& grid, const Breakpoints& breakpoints,
                    const GapSamples& samples, std::size_t place, int lane)
        : recording_(recording),
          grid_(grid),
          breakpoints_(breakpoints),
          samples_(samples),
          place_(place),
          lane_(lane),
          dates_(steps_of(breakpoints.list()[place].events, grid)),
          together_{place},
          neighbours_(breakpoints.list()[place].events) {}

    /// The bandwidth of each segment.
    std::optional<std::vector<Bandwidth>> run(double narrowing) && {
        // No path comes near a level that is never on, as the call of a note with no callable date.
        const auto is_off = [&](int date) { return samples_.is_switched_off(date, place_, lane_); };
        if (std::ranges::all_of(dates_, is_off))
            return std::vector(grid_.segments.size(), Bandwidth{.widest = 1, .by_step = 1});
        find_repeats();
        const double widest = bound_by_sides();
        const double slope = move_by_deviation();
        if (!(widest > 0 && slope > 0)) return std::nullopt;
        earlier_.widest = last_.widest = widest;
        avoid_atoms(widest);
        for (std::size_t other = 0; other < breakpoints_.list().size(); ++other) {
            if (other != place_ && breakpoints_.interact(place_, other)) avoid(other, widest);
        }
        const int degree = breakpoints_.degree(together_, repeats_);
        if (degree > 2) return std::nullopt;
        // A condition that is squared by itself averages two orders of change, on every date.
        if (breakpoints_.degree({&place_, 1}, repeats_) == 2)
            earlier_.has_corner = last_.has_corner = true;

        std::vector<Bandwidth> result = by_segment(share_of_a_period * slope);
        for (Bandwidth& one : result) {
            if (one.widest < narrowest_share * std::min(widest, one.by_step)) return std::nullopt;
            one.widest *= narrowing;
            one.by_step *= narrowing;
        }
        return result;
    }

private:
    struct Bound {
        double widest = 0;
        bool has_corner = false;
    };

    [[nodiscard]] Sample gaps(int step) const { return samples_.last_gap(step, place_, lane_); }
    /// Many payoffs have a kink or another level on their last date alone.
    Bound& bound_at(int step) { return step >= dates_.back() ? last_ : earlier_; }

    /// Variance to the end of a step, as the volatility curves spread it over time.
    [[nodiscard]] double clock(int step) const {
        double variance = 0;
        for (const ir::Curve& curve : recording_.inputs.curves) {
            if (curve.kind == ir::Curve::Kind::variance) variance += curve.at(grid_.times[step]);
        }
        return variance > 0 ? variance : grid_.times[step];
    }

    /// A path's variance now says little of a period of a year, and all of a period of a day.
    [[nodiscard]] Bandwidth paced(double years) const {
        if (recording_.variance_rate == ir::none || repeats_) return {};
        const Sample rates = samples_.variance_rates(samples_.steps().back());
        const double mean = rates.empty() ? 0 : sample_mean(rates);
        if (!(mean > 0)) return {};
        const double least = std::clamp(years, 1.0 / 256, 1.0);
        return {.pace_by_rate = (1 - least) / mean, .least_pace = least};
    }

    /// A running extreme often has the same gap on one date as on the one before.
    void find_repeats() {
        for (std::size_t i = 1; i < dates_.size(); ++i) {
            const Sample before = gaps(dates_[i - 1]);
            const Sample after = gaps(dates_[i]);
            if (before.empty() || after.empty()) continue;
            const std::size_t same =
                std::transform_reduce(before.begin(), before.end(), after.begin(), std::size_t{0},
                                      std::plus(), std::equal_to());
            repeats_ = repeats_ || 100 * same > before.size();
        }
    }

    /// The gap's range may end near zero, as a running extreme's does at today's spot.
    [[nodiscard]] double bound_by_sides() const {
        std::array<double, 2> sums = {};
        std::array<double, 2> counts = {};
        double deviation = 0;
        for (const int date : dates_) {
            const Sample sample = gaps(date);
            if (!sample.empty()) deviation = std::max(deviation, sample_deviation(sample));
            for (const float gap : sample) {
                sums[gap > 0] += std::abs(gap);
                ++counts[gap > 0];
            }
        }
        // A side that few paths reach is taken for a normal's tail.
        constexpr double prior_paths = 4;
        const auto mean = [&](int side) {
            return (sums[side] + prior_paths * deviation / 2) / (counts[side] + prior_paths);
        };
        return deviation > 0 ? share_of_a_side * std::min({mean(0), mean(1), deviation}) : 0;
    }

    /// The deviation of the gap's move over a period, for each √`clock` of it, at a pace of 1. It
    /// comes from a low quantile, which jumps and the wilder of several assets do not raise.
    [[nodiscard]] double move_by_deviation() const {
        constexpr double share = 0.3;
        constexpr double normal_at_share = 0.385;
        double least = HUGE_VAL;
        for (std::size_t i = 0; i < dates_.size(); ++i) {
            const int start = i == 0 || repeats_ ? 0 : dates_[i - 1];
            const Sample after = gaps(dates_[i]);
            const Sample before = start == 0 ? Sample() : gaps(start);
            if (after.empty() || (start > 0 && before.empty())) continue;
            std::vector<float> moves(after.begin(), after.end());
            std::vector<float> distances(moves.size());
            for (std::size_t path = 0; path < before.size(); ++path) {
                moves[path] -= before[path];
                distances[path] = std::abs(before[path]);
            }
            const double centre = sample_quantile(moves, 0.5);
            const double near = sample_quantile(distances, 0.5);
            const Bandwidth pace = paced(grid_.times[dates_[i]] - grid_.times[start]);
            const Sample rates = samples_.variance_rates(dates_[i]);
            std::vector<float> sizes;
            for (std::size_t path = 0; path < rates.size(); ++path) {
                const double own = std::min(pace.pace_by_rate * rates[path] + pace.least_pace,
                                            Bandwidth::most_pace);
                if (distances[path] <= near && moves[path] != centre)
                    sizes.push_back(
                        static_cast<float>(std::abs(moves[path] - centre) / std::sqrt(own)));
            }
            if (sizes.size() < std::min<std::size_t>(100, after.size() / 8)) continue;
            least = std::min(least, sample_quantile(sizes, share) / normal_at_share /
                                        std::sqrt(clock(dates_[i]) - clock(start)));
        }
        return std::isfinite(least) ? least : 0;
    }

    /// Paths that share a gap have no density. Room is left for the spot's bump to bring it nearer.
    void avoid_atoms(double widest) {
        constexpr double share = 0.45;
        for (const int date : dates_) {
            if (const auto atom = nearest_atom(gaps(date), widest / share))
                bound_at(date).widest = std::min(bound_at(date).widest, share * *atom);
        }
    }

    void avoid(std::size_t other, double widest) {
        const Breakpoint& theirs = breakpoints_.list()[other];
        for (const int step : samples_.steps()) {
            const Sample own = gaps(step);
            if (own.empty()) continue;
            const bool is_own_date = std::ranges::binary_search(dates_, step);
            const double window = std::min(widest, sample_deviation(own) / 2);
            const auto keep_off = [&](Sample others, bool is_same_date) {
                if (others.empty()) return;
                for (const GapCut& cut : cuts_in(own, others, window)) {
                    Bound& bound = bound_at(step);
                    if (cut.is_apart || cut.distance > narrowest_share * window) {
                        // Between dates the spot moves on, and a cut is three deviations wide.
                        const double share = is_same_date ? 0.9 : 0.25;
                        bound.widest = std::min(bound.widest, share * cut.distance);
                        continue;
                    }
                    // Two spellings of one condition may each act on a part of the payoff.
                    if (theirs.jumps && breakpoints_.degree(std::array{place_, other}, false) < 2)
                        continue;
                    bound.has_corner = true;
                    neighbours_ |= theirs.events | theirs.sources;
                    if (theirs.jumps) together_.push_back(other);
                }
            };
            for (int lane = 0; lane < recording_.program.code[theirs.id].width; ++lane) {
                keep_off(samples_.last_gap(step, other, lane),
                         is_own_date && (grid_.events[step] & theirs.events) != 0);
                if (theirs.jumps && is_own_date && (grid_.events[step] & theirs.sources) != 0)
                    keep_off(samples_.current_gap(step, other, lane), true);
            }
        }
    }

    /// Each segment takes the strictest needs of its dates.
    [[nodiscard]] std::vector<Bandwidth> by_segment(double by_deviation) const {
        const std::vector<int> neighbours = steps_of(neighbours_, grid_);
        std::vector<Bandwidth> result;
        auto date = dates_.begin();
        int end = 0;
        for (const SegmentTimes& segment : grid_.segments) {
            end += segment.steps;
            Bound bound = {HUGE_VAL};
            double variance = HUGE_VAL;
            double years = HUGE_VAL;
            const auto take_period = [&](int from, int until) {
                variance = std::min(variance, clock(until) - clock(from));
                years = std::min(years, grid_.times[until] - grid_.times[from]);
            };
            for (; date != dates_.end() && *date <= end; ++date) {
                const auto here = std::ranges::lower_bound(neighbours, *date);
                take_period(here == neighbours.begin() || repeats_ ? 0 : here[-1], *date);
                if (here + 1 != neighbours.end() && !repeats_) take_period(*date, here[1]);
                const Bound& own = *date == dates_.back() ? last_ : earlier_;
                bound = {std::min(bound.widest, own.widest), bound.has_corner || own.has_corner};
            }
            Bandwidth& one = result.emplace_back(paced(years));
            one.widest = bound.widest;
            one.by_step = by_deviation * std::sqrt(variance);
            one.has_corner = bound.has_corner;
        }
        return result;
    }

    const Recording& recording_;
    const Grid& grid_;
    const Breakpoints& breakpoints_;
    const GapSamples& samples_;
    std::size_t place_;
    int lane_;
    /// The steps at whose end the condition is tested.
    std::vector<int> dates_;
    bool repeats_ = false;
    Bound earlier_;
    Bound last_;
    /// The conditions that change at this one's level, and the events that watch that level.
    std::vector<std::size_t> together_;
    EventSet neighbours_;
};

/// Whether two conditions test the same gap on the same dates, as one and its opposite do.
bool are_twins(std::size_t one, std::size_t other, int lane, const Grid& grid,
               const Breakpoints& breakpoints, const GapSamples& samples) {
    const std::vector<int> dates = steps_of(breakpoints.list()[one].events, grid);
    const auto same_size = [](float a, float b) { return std::abs(a) == std::abs(b); };
    return dates == steps_of(breakpoints.list()[other].events, grid) &&
           std::ranges::equal(samples.last_gap(dates.back(), one, lane),
                              samples.last_gap(dates.back(), other, lane), same_size);
}

/// The jumps of twins often cancel, and their noise does so too only under the same kernel.
void equalise(std::vector<Bandwidth>& one, std::vector<Bandwidth>& other) {
    for (std::size_t i = 0; i < one.size(); ++i) {
        Bandwidth both = one[i].by_step < other[i].by_step ? one[i] : other[i];
        both.widest = std::min(one[i].widest, other[i].widest);
        both.has_corner = one[i].has_corner || other[i].has_corner;
        one[i] = other[i] = both;
    }
}

}  // namespace

std::optional<std::vector<ConditionBandwidths>> choose_bandwidths(const Recording& recording,
                                                                  const Grid& grid,
                                                                  const Breakpoints& breakpoints,
                                                                  const GapSamples& samples,
                                                                  double narrowing) {
    std::vector<ConditionBandwidths> result;
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < breakpoints.list().size(); ++place) {
        const Breakpoint& breakpoint = breakpoints.list()[place];
        if (!breakpoint.jumps) continue;
        result.push_back({breakpoint.id, {}});
        for (int lane = 0; lane < recording.program.code[breakpoint.id].width; ++lane) {
            auto bandwidths =
                BandwidthChoice(recording, grid, breakpoints, samples, place, lane).run(narrowing);
            if (!bandwidths) return std::nullopt;
            for (std::size_t i = 0; i < places.size(); ++i) {
                if (lane < std::ssize(result[i].lanes) &&
                    are_twins(places[i], place, lane, grid, breakpoints, samples))
                    equalise(result[i].lanes[lane], *bandwidths);
            }
            result.back().lanes.push_back(std::move(*bandwidths));
        }
        places.push_back(place);
    }
    return result;
}

}  // namespace ulam
