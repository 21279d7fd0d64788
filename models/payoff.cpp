#include "models/payoff.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/market.hpp"

namespace ulam {

using ir::Op;

Payoff::Payoff(const Market& market)
    : market_(market),
      timeline_(market.date),
      stretch_{recorder_.leaf(Op::stretch_start), recorder_.leaf(Op::stretch_end),
               1 / max(recorder_.leaf(Op::stretch_steps), 1)},
      integrated_rate_(recorder_.curves({rate_curve(market.rate.value(), timeline_, "rate")})),
      assets_(recorder_, market, stretch_, integrated_rate_),
      cash_(state(0)),
      stepping_(assets_.stepping()) {
    for (const Underlying& underlying : market.underlyings)
        size_ = std::max(size_, underlying.spot);
}

Value Payoff::term(double number) { return recorder_.terms({&number, 1}); }

Value Payoff::dated_term(std::span<const double> times, std::span<const double> numbers) {
    ir::Curve table{ir::Curve::Kind::dated, {}};
    for (std::size_t i = 0; i < times.size(); ++i) table.nodes.push_back({times[i], numbers[i]});
    // No stretch has a node inside, so its end finds the date. Today comes before its first step.
    const auto at = recorder_.curves({std::move(table)});
    if (times.front() > same_time) return at(stretch_.end);
    return select(scheme_less(recorder_.leaf(Op::step), 0.5), at(stretch_.start), at(stretch_.end));
}

std::vector<double> Payoff::spots_today() const {
    std::vector<double> spots;
    spots.reserve(market_.underlyings.size());
    for (const Underlying& underlying : market_.underlyings) spots.push_back(underlying.spot);
    return spots;
}

Value Payoff::extra_normal(std::string_view role) {
    return assets_.extra_normal(recorder_, market_.underlyings.front().name, role);
}

void Payoff::limit_step_variance(double variance, double years) {
    constexpr int pieces = 64;
    for (const Underlying& underlying : market_.underlyings) {
        double before = 0;
        for (int piece = 1; piece <= pieces; ++piece) {
            const double after = expected_variance(underlying, timeline_, years * piece / pieces);
            if (after > before) {
                stepping_.stable_step =
                    std::min(stepping_.stable_step, years / pieces * variance / (after - before));
            }
            before = after;
        }
    }
}

Value Payoff::intrinsic(OptionType option, const Value& level, const Value& strike) {
    const Value direction = sign(option);
    return max(direction * level - direction * strike, 0);
}

Sum Payoff::sum() {
    sums_.push_back({state(0), state(0)});
    return sums_.back();
}

void Payoff::add_event(EventTimes times, const std::function<void()>& event) {
    recorder_.program.events.push_back(recorder_.section(event));
    events_.push_back(std::move(times));
}

void Payoff::at(double time, const std::function<void()>& event) {
    at(std::vector<double>{time}, event);
}

void Payoff::at(std::vector<double> times, const std::function<void()>& event) {
    add_event({EventTimes::Kind::listed, std::move(times)}, event);
}

void Payoff::continuously(const std::function<void()>& event) {
    add_event({EventTimes::Kind::continuous}, event);
}

Value Payoff::discount(const Value& step) const {
    constexpr double to_bits = -std::numbers::log2e;
    return exp2(to_bits * stretch_.per_step(integrated_rate_) * step +
                to_bits * integrated_rate_(stretch_.start));
}

void Payoff::pay(const Value& amount) { cash_ += discount(recorder_.leaf(Op::step)) * amount; }

void Payoff::pay_within_step(const Value& amount, const Value& fraction) {
    // Discounting from the mean time of payment errs by under (rate·step)²/8 of the amount.
    stepping_.accurate_step = std::min(stepping_.accurate_step, 1.0 / 32);
    cash_ += discount(recorder_.leaf(Op::step) - 1 + fraction) * amount;
}

void Payoff::set_size_by_weights(std::span<const double> weights) {
    size_ = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
        size_ += std::abs(weights[i]) * market_.underlyings[i].spot;
    }
}

Recording Payoff::finish() && {
    if (!sums_.empty()) {
        add_event({EventTimes::Kind::periodic}, [&] {
            for (Sum& sum : sums_) {
                sum.earlier_ += sum.recent_;
                sum.recent_ = 0;
            }
        });
    }
    // `max` drops a NaN, which would turn a broken path into a price of zero. This brings it back.
    const Value broken = assets_.sum([](const Asset& asset) { return asset.log_return() * 0; });
    recorder_.program.result = recorder_.id(cash_ + broken);

    const bool continuous = std::any_of(events_.begin(), events_.end(), [](const auto& event) {
        return event.kind == EventTimes::Kind::continuous;
    });
    if (continuous && stepping_.biased) {
        // Where the variance moves within a step, the bridge is the larger part of the bias.
        stepping_.accurate_step /= 4;
        stepping_.fewest_steps *= 4;
    }
    return {.program = std::move(recorder_.program),
            .inputs = std::move(recorder_.inputs),
            .events = std::move(events_),
            .streams = assets_.streams(),
            .stepping = stepping_,
            .steps_to_nodes = continuous || market_.underlyings.size() > 1,
            .size = size_};
}

}  // namespace ulam
