#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/assets.hpp"
#include "models/errors.hpp"
#include "models/fields.hpp"
#include "models/time.hpp"

namespace ulam {

enum class OptionType : std::uint8_t { call, put };

constexpr Words<OptionType, 2> words(OptionType /*tag*/) {
    return {{{"call", OptionType::call}, {"put", OptionType::put}}};
}

/// When one of a program's events runs.
struct EventTimes {
    enum class Kind : std::uint8_t {
        listed,      ///< at `times`
        continuous,  ///< after every step
        periodic,    ///< every few hundred steps, whatever their times
    };
    Kind kind = Kind::listed;
    std::vector<double> times = {};
};

/// A trade as the engine takes it.
struct Recording {
    ir::Program program;
    ir::Inputs inputs;
    /// One for each of the program's events.
    std::vector<EventTimes> events;
    std::vector<std::uint32_t> streams;
    Stepping stepping;
    /// Steps must end at curve nodes, or else correlations and bridges would be averaged over them.
    bool steps_to_nodes = false;
    /// The size of a typical large payment, in the trade's currency.
    double size = 0;
};

/// A running total that stays accurate in float over many thousands of terms.
class Sum {
public:
    Sum& operator+=(const Value& term) {
        recent_ += term;
        return *this;
    }
    operator Value() const { return earlier_ + recent_; }

private:
    friend class Payoff;
    Sum(const State& recent, const State& earlier) : recent_(recent), earlier_(earlier) {}

    State recent_;
    State earlier_;
};

/// What a product's `record` writes on. It says what is observed and paid, and when; models,
/// discounting and devices are the engine's business. Times are in years.
class Payoff {
public:
    /// `market` is the trade's own, from `MarketIndex::market_of`.
    explicit Payoff(const Market& market);

    [[nodiscard]] const Timeline& timeline() const { return timeline_; }
    [[nodiscard]] const Assets& assets() const { return assets_; }
    /// The underlying of a trade that has one.
    [[nodiscard]] Asset asset() const { return assets_[0]; }

    /// In the order of the trade's underlyings, for terms that default to them.
    [[nodiscard]] std::vector<double> spots_today() const;

    /// A number of this trade. Unlike a constant, it lets all such trades share a kernel.
    Value term(double number);
    /// In an event at one of `times`, which must not be empty: the number for that time.
    Value dated_term(std::span<const double> times, std::span<const double> numbers);
    /// +1 for a call, −1 for a put.
    Value sign(OptionType option) { return term(option == OptionType::call ? 1 : -1); }
    /// What the option pays when exercised on `level`.
    Value intrinsic(OptionType option, const Value& level, const Value& strike);

    State state(const Value& initial) { return recorder_.state(initial, 1); }
    Sum sum();

    /// `event` runs at these times. Events at one time run in the order of these calls.
    void at(double time, const std::function<void()>& event);
    void at(std::vector<double> times, const std::function<void()>& event);
    /// `event` runs after every step, until the last of the other events.
    void continuously(const std::function<void()>& event);

    /// For continuous events: a normal that is new at each step and independent of the spots.
    Value extra_normal(std::string_view role);
    /// Shortens the steps until `years` so that, on average, none has more variance than this.
    void limit_step_variance(double variance, double years);

    /// Inside an event: pays now.
    void pay(const Value& amount);
    /// Inside a continuous event: pays when `fraction` of the step just taken had gone by.
    void pay_within_step(const Value& amount, const Value& fraction);

    /// Error bars are judged against the size of the payments: by default the largest spot.
    void set_size(double size) { size_ = size; }
    /// The size of payments in proportion to each underlying's spot.
    void set_size_by_weights(std::span<const double> weights);

    Recording finish() &&;

private:
    void add_event(EventTimes times, const std::function<void()>& event);
    [[nodiscard]] Value discount(const Value& step) const;

    const Market& market_;
    Timeline timeline_;
    Recorder recorder_;
    Stretch stretch_;
    std::function<Value(const Value&)> integrated_rate_;
    Assets assets_;
    State cash_;
    std::vector<Sum> sums_;
    std::vector<EventTimes> events_;
    Stepping stepping_;
    double size_ = 0;
};

}  // namespace ulam
