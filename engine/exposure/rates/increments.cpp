#include "engine/exposure/rates/increments.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/exposure/rates/state_tree.hpp"
#include "models/ir/cholesky.hpp"

namespace ulam::exposure {
namespace {

/// For each driver, its loadings by row.
using RowSums = std::vector<std::map<int, double>>;

/// The days of the tree's nodes that the increments are read from: those around each time and each
/// change of a volatility, and the margin calls.
std::set<double> anchor_days(const DatedSet& dated, const Dynamics& dynamics) {
    std::set<double> anchors;
    const auto add_around = [&](double day) {
        if (day <= std::ceil(365 * dated.joint_times.back()))
            anchors.insert({std::floor(day), std::ceil(day)});
    };
    for (const double time : dated.joint_times) add_around(365 * time);
    for (const double time : dynamics.vol_changes()) add_around(365 * time);
    for (const double day : dated.days()) {
        add_around(day);
        anchors.insert(day);
    }
    return anchors;
}

/// Each time as a day, which is an anchor's if only rounding parts the two.
std::vector<double> snapped_days(std::span<const double> times, const std::set<double>& anchors) {
    std::vector<double> days;
    for (std::size_t i = 0; i < times.size(); ++i) {
        const double day = 365 * times[i];
        const auto near = anchors.lower_bound(day - same_day);
        const bool is_crowded = (i > 0 && day - 365 * times[i - 1] < 4 * same_day) ||
                                (i + 1 < times.size() && 365 * times[i + 1] - day < 4 * same_day);
        days.push_back(!is_crowded && *near < day + same_day ? *near : day);
    }
    return days;
}

class IncrementWriter {
public:
    IncrementWriter(const DatedSet& dated, const Dynamics& dynamics)
        : dynamics_(dynamics),
          count_(dynamics.drivers().size()),
          fraction_(dated.call_fraction()),
          counter_(2 * (dated.root() + 1)),
          states_(dynamics, dated.root()),
          anchors_(anchor_days(dated, dynamics)),
          days_(snapped_days(dated.joint_times, anchors_)),
          factor_(count_ * count_),
          widest_(count_),
          step_(count_) {
        ir::cholesky(dynamics.correlations(), factor_);
        for (const double day : anchors_)
            states_.want(std::array{StateTree::provisional_row(day, 0, 1)}, fraction_);
        program_.tree = states_.grow(false);
    }

    gaussian::Program write() && {
        for (auto anchor = anchors_.begin(); next_ < days_.size(); ++anchor)
            add_span(*anchor, *std::next(anchor));
        end_level();
        return std::move(program_);
    }

private:
    /// Shares out what the motions gain between two anchors, among the steps that overlap them.
    void add_span(double from, double until) {
        const RowSums gains = gains_between(from, until);
        int bridge = -1;
        for (double day = from; day < until && next_ < days_.size();) {
            const double end = std::min(days_[next_], until);
            const double part = (end - day) / (until - day);
            add_bridge(bridge, -1);
            bridge = end == until ? -1
                                  : add_node(factor_, std::sqrt((1 - part) * (end - day) / 365),
                                             bridge, -part);
            add_bridge(bridge, 1);
            for (std::size_t i = 0; i < count_; ++i) {
                for (const auto& [row, size] : gains[i])
                    step_[i][row] += size * (end - day) / (until - from);
            }
            day = end;
            if (day == days_[next_]) end_step();
        }
    }

    /// ΔW, as its regression on ΔY = ∫σ dW and fresh noise. There is none of that unless a
    /// volatility changes within the day, or is so small that rounding would hide its noise.
    RowSums gains_between(double from, double until) {
        const auto [noise, slopes] = regression_of(noises_with_motions(from, until), count_);
        RowSums gains(count_);
        const bool is_exact = std::ranges::all_of(noise, [](double size) { return size == 0; });
        const int fresh = is_exact ? -1 : add_node(noise, 1, -1, 0);
        for (std::size_t i = 0; i < count_; ++i) {
            if (fresh >= 0) gains[i][fresh + static_cast<int>(i)] = 1;
            for (std::size_t j = 0; j < count_; ++j) {
                const double slope = slopes[i * count_ + j];
                if (std::abs(slope) * widest_[j] < 1e-9) continue;
                add_noise(j, until, slope, gains[i]);
                add_noise(j, from, -slope, gains[i]);
            }
        }
        return gains;
    }

    /// The covariance of each driver's ΔY, and then of each ΔW.
    std::vector<double> noises_with_motions(double from, double until) {
        constexpr double least_share = 0.01;
        const std::size_t size = 2 * count_;
        std::vector<double> joint(size * size);
        std::vector<double> vols(size, 1);
        rates::integrate(
            from / 365, until / 365, dynamics_.vol_changes(), [&](double time, double weight) {
                for (std::size_t i = 0; i < count_; ++i) {
                    vols[i] = dynamics_.drivers()[i].vols.vol_at(time);
                    widest_[i] = std::max(widest_[i], vols[i]);
                    if (vols[i] < least_share * widest_[i]) vols[i] = 0;
                }
                for (std::size_t at = 0; at < joint.size(); ++at) {
                    const std::size_t i = at / size;
                    const std::size_t j = at % size;
                    joint[at] += weight * vols[i] * vols[j] *
                                 dynamics_.correlations()[i % count_ * count_ + j % count_];
                }
            });
        return joint;
    }

    /// Adds `size` times a driver's Y = x + a·I.
    void add_noise(std::size_t driver, double day, double size, std::map<int, double>& sum) const {
        if (day == 0) return;
        const int row = states_.row_of(StateTree::provisional_row(day, 0, 1), fraction_);
        const Dynamics::Driver& own = dynamics_.drivers()[driver];
        sum[row + static_cast<int>(driver)] += size;
        if (own.integral >= 0) sum[row + own.integral] += size * own.vols.mean_reversion;
    }

    void add_bridge(int row, double sign) {
        for (int i = 0; row >= 0 && std::cmp_less(i, count_); ++i) step_[i][row + i] += sign;
    }

    /// Appends a node whose first rows are `scale`·`lower`·normals + (1 + `pull`)·`left`.
    int add_node(const Dynamics::Square& lower, double scale, int left, double pull) {
        gaussian::Tree& tree = program_.tree;
        const auto states = static_cast<std::size_t>(tree.states);
        const std::size_t first = tree.matrices.size();
        tree.matrices.resize(first + 3 * states * states);
        for (std::size_t i = 0; i < count_; ++i) {
            float* row = &tree.matrices[first + i * states];
            for (std::size_t j = 0; j <= i; ++j)
                row[j] = static_cast<float>(scale * lower[i * count_ + j]);
            row[states * states + i] = static_cast<float>(pull);
        }
        if (left >= 0) end_level();
        tree.nodes.push_back({left, -1, static_cast<unsigned>(first), -1, counter_++});
        return static_cast<int>(tree.nodes.size() - 1) * tree.states;
    }

    void end_level() { program_.tree.level_ends.push_back(program_.tree.nodes.size()); }

    void end_step() {
        const double deviation = std::sqrt((days_[next_] - days_[next_ - 1]) / 365);
        ++next_;
        for (std::map<int, double>& sum : step_) {
            program_.forms.push_back({0, static_cast<unsigned>(program_.loadings.size()),
                                      static_cast<unsigned>(sum.size())});
            for (const auto& [row, size] : std::exchange(sum, {}))
                program_.loadings.push_back({row, static_cast<float>(size / deviation)});
        }
    }

    const Dynamics& dynamics_;
    std::size_t count_;
    double fraction_;
    /// Philox's, from past those of the tree's own nodes.
    unsigned counter_;
    StateTree states_;
    std::set<double> anchors_;
    std::vector<double> days_;
    /// Cholesky's, of the correlations.
    Dynamics::Square factor_;
    /// Each driver's largest volatility so far.
    std::vector<double> widest_;
    /// The increments so far of the step that ends on the day at `next_`.
    RowSums step_;
    std::size_t next_ = 1;
    gaussian::Program program_;
};

}  // namespace

gaussian::Program increments_program(const DatedSet& dated, const Dynamics& dynamics) {
    if (dynamics.states() == 0 || dated.joint_times.size() < 2) return {};
    return IncrementWriter(dated, dynamics).write();
}

}  // namespace ulam::exposure
