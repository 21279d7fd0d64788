#include "engine/exposure/regressed.hpp"

#include <algorithm>

#include "engine/pricing/estimator.hpp"

namespace ulam::exposure {
namespace {

/// A formula that is read away from its own dates may have no value there. Returns whether the
/// feature differs between paths.
bool clean_feature(std::span<float> feature) {
    for (float& number : feature) number = std::abs(number) < 1e20F ? number : 0;
    return std::ranges::any_of(feature, [&](float number) { return number != feature.front(); });
}

/// Whether one is the other but for scale and shift, judged by the first paths.
bool is_same_feature(std::span<const float> a, std::span<const float> b) {
    constexpr std::size_t paths = 512;
    std::vector<double> first(a.begin(), a.begin() + paths);
    std::vector<double> second(b.begin(), b.begin() + paths);
    standardise(first);
    standardise(second);
    return std::abs(dot(first, second)) > 0.999999 * paths;
}

}  // namespace

double payment_time(const Position& position, double time) {
    const auto* settled = std::get_if<Settled>(&position.terms);
    if (!settled) return position.market.timeline().paid(time);
    double last = 0;
    for (const Payment& payment : settled->owed) last = std::max(last, payment.due);
    return last;
}

RegressedTrade::RegressedTrade(const Position& position, double horizon, Weight weight,
                               const Dates& dates, const JointMarket& joint,
                               const Settings& settings, Planner& planner)
    : weight_(std::move(weight)), paths_(joint.paths) {
    const int last = step_at(joint.times, horizon);
    const std::span<const double> life = std::span(joint.times).first(last + 1);
    const auto paid_by = [&](double time) {
        const auto unpaid = std::partition_point(life.begin(), life.end(), [&](double fixing) {
            return payment_time(position, fixing) <= time;
        });
        return Total{static_cast<int>(unpaid - life.begin()) - 1};
    };
    std::vector<int> marks = {0, last};
    for (const double time : dates.times) {
        const int step = step_at(joint.times, time);
        Totals totals = {{std::min(step, last)}, {last}, {std::min(step, last)}};
        if (payment_time(position, time) > time) {
            totals.paid_before = paid_by(time - same_time);
            totals.paid = paid_by(time + same_time);
        } else if (step <= last) {
            totals.paid_before = {step, Watched::paid_before};
        } else {
            totals.paid_before = paid_by(time - same_time);
        }
        totals_.push_back(totals);
        for (const Total total : {totals.fixed, totals.paid_before, totals.paid})
            marks.push_back(std::max(total.step, 0));
    }
    std::sort(marks.begin(), marks.end());
    const std::vector<int> dated = marks;
    for (int step = 1, previous = 0; step < last; ++step) {
        const bool is_late = life[step + 1] - life[previous] > 1.001 * horizon / fewest_hedges;
        if (is_late || std::binary_search(dated.begin(), dated.end(), step))
            marks.push_back(previous = step);
    }

    const Position simulated = {position.terms, joint.drivers.as_simulated(position.market)};
    // A trade that converts itself hedges with a martingale of the set's measure already.
    weighed_moves_ = !joint.drivers.converts_itself(position.market);
    Watched watched = watch_trade(simulated, settings.steps_per_year, planner.tables());
    martingales_ = watched.martingales;
    flags_ = watched.flags;
    failure_ = watched.recording.failure;
    conversion_ = ConversionPaths::rate(position.market, dates, joint, planner);
    density_ = ConversionPaths::density(position.market, marks, joint, planner);
    trace_.emplace(std::move(watched), simulated.market, std::move(marks), joint, planner);
}

std::vector<Trace*> RegressedTrade::traces() {
    std::vector<Trace*> all = {&trace()};
    if (conversion_) conversion_->add_traces(all);
    if (density_) density_->add_traces(all);
    return all;
}

std::span<float> RegressedTrade::row(Total total) const {
    return total.step < 0 ? std::span<float>() : trace_->row(total.step, total.output);
}

std::span<float> RegressedTrade::fitted(int step, int part) const {
    const std::vector<int>& marks = trace_->marks();
    const auto mark = std::lower_bound(marks.begin(), marks.end(), step) - marks.begin();
    return {fitted_ + (2 * mark + part) * paths_, paths_};
}

void RegressedTrade::require_finite_payments() const {
    const auto is_sound = [](float number) { return std::abs(number) < 1e30F; };
    for (const int step : trace_->marks()) {
        for (int output = 0; output < Watched::martingale + martingales_; ++output) {
            require(std::ranges::all_of(trace_->row(step, output), is_sound), "price",
                    failure_.empty() ? "overflows on some path" : failure_);
        }
    }
}

void RegressedTrade::weigh(int step, int next, std::span<double> targets, Sample& sample) const {
    const std::span<const float> before = density_.value().at(step);
    const std::span<const float> after = density_.value().at(next);
    for (std::size_t i = 0; i < paths_; ++i) {
        const float density = after[i] / before[i];
        targets[i] *= density;
        for (int move = 0; weighed_moves_ && move < martingales_; ++move)
            sample.moves[move][i] *= density;
        // The density's own move hedges the noise that it adds.
        sample.moves.back()[i] = density - 1;
    }
}

Figure RegressedTrade::fit(float* room) {
    require_finite_payments();
    if (conversion_) conversion_->finish();
    if (density_) density_->finish();
    fitted_ = room;
    const std::vector<int>& marks = trace_->marks();
    const std::span<const float> in_all = row({marks.back()});
    for (const int part : {0, 1}) std::ranges::fill(fitted(marks.back(), part), 0.0F);

    Bundler bundler;
    Sample sample;
    sample.moves.assign(martingales_ + (density_ ? 1 : 0), std::vector<float>(paths_));
    sample.payments.resize(paths_);
    std::vector<double> targets(paths_);
    for (std::size_t mark = marks.size() - 1; mark-- > 0;) {
        const int step = marks[mark];
        const std::span<const float> so_far = row({step});
        const std::span<const float> by_next = row({marks[mark + 1]});
        for (std::size_t i = 0; i < paths_; ++i) {
            targets[i] += by_next[i] - so_far[i];
            sample.payments[i] = in_all[i] - so_far[i];
        }
        for (int i = 0; i < martingales_; ++i) {
            std::ranges::transform(trace_->row(marks[mark + 1], Watched::martingale + i),
                                   trace_->row(step, Watched::martingale + i),
                                   sample.moves[i].begin(), std::minus());
        }
        if (density_) weigh(step, marks[mark + 1], targets, sample);
        sample.features.clear();
        sample.flags.clear();
        for (int i = 0; i < std::ssize(flags_); ++i) {
            const auto feature = trace_->row(step, Watched::martingale + martingales_ + i);
            const auto is_same = [&](auto other) { return is_same_feature(feature, other); };
            if (!clean_feature(feature) && i > 0) continue;
            if (!flags_[i] && std::ranges::any_of(sample.features, is_same)) continue;
            if (flags_[i]) sample.flags.push_back(sample.features.size());
            sample.features.emplace_back(feature);
        }
        const std::span<float> values = fitted(step, 0);
        const std::span<float> residuals = fitted(step, 1);
        bundler.fit(sample, targets, values);
        for (std::size_t i = 0; i < paths_; ++i)
            residuals[i] = static_cast<float>(targets[i] - values[i]);
    }

    const std::span<const float> today = row({0});
    const std::size_t each = paths_ / replicates;
    ReplicateMeans means{};
    for (std::size_t i = 0; i < paths_; ++i)
        means[i / each] += (today[i] + targets[i]) / static_cast<double>(each);
    return {weight_.units * mean_of(means), std::abs(weight_.units) * standard_error_of(means)};
}

void RegressedTrade::add_to(NetValues& net, std::size_t time) const {
    const double now = net.dates.times[time];
    const Scale weight = {weight_.at(now),
                          conversion_ ? conversion_->on(now) : std::span<const float>()};
    NetValues::AtTime& sums = net.at[time];
    // Trade by trade, so that what is settled leaves no rounding behind.
    const auto add_between = [&](std::vector<double>& to, Total from, Total until) {
        if (from == until || until.step < 0) return;
        const std::span<const float> earlier = row(from);
        const std::span<const float> later = row(until);
        for (std::size_t i = 0; i < to.size(); ++i)
            to[i] += weight[i] * (later[i] - (earlier.empty() ? 0 : earlier[i]));
    };
    const auto [fixed, paid_before, paid] = totals_[time];
    if (fixed.step < trace_->marks().back()) {
        add_scaled(sums.value, weight, fitted(fixed.step, 0));
        add_scaled(sums.residual, weight, fitted(fixed.step, 1));
    }
    add_between(sums.value, paid_before, fixed);
    add_between(sums.due, paid_before, paid);
    add_between(sums.paid_since_call, totals_[sums.call].paid_before, paid_before);
}

}  // namespace ulam::exposure
