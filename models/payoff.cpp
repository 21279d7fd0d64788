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
    if (continuous && std::isfinite(stepping_.stable_step)) {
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
