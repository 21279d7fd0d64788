#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "models/dynamics.hpp"

namespace ulam {

struct Market;

/// What a payoff can observe of an asset, or of several side by side, at the time of its event.
class Asset {
public:
    [[nodiscard]] Value spot() const;
    [[nodiscard]] Value spot_today() const { return today_; }
    /// log(spot / today's spot): cheaper than the spot, and exact near today's.
    [[nodiscard]] Value log_return() const { return shocks_ + drift_; }
    /// `level` on the scale of `log_return`. A level of zero is far below any spot, but finite.
    [[nodiscard]] Value log_level(const Value& level) const { return log(level / today_ + 1e-200); }

    /// For events that run continuously: the log return at the start of the step just taken, and
    /// its variance over that step, and the slope of that variance in the log return.
    [[nodiscard]] Value log_return_before() const { return shocks_before_ + drift_before_; }
    [[nodiscard]] Value step_variance() const { return variance_; }
    [[nodiscard]] Value step_skew() const { return skew_; }

    /// The term of each asset, from a list in the order of the trade's underlyings.
    [[nodiscard]] Value term(std::span<const double> by_underlying) const;

private:
    friend class Assets;
    [[nodiscard]] Asset lane(int index) const;

    Recorder* recorder_ = nullptr;
    /// Where each lane stands among the trade's underlyings.
    std::vector<std::size_t> positions_;
    Value today_;
    Value shocks_;
    Value shocks_before_;
    Value drift_;
    Value drift_before_;
    Value drift_in_bits_;
    Value variance_;
    Value skew_;
};

/// All of a trade's underlyings. A function of one `Asset` is recorded once for each model, not
/// for each asset, so a hundred assets make no longer a program than two.
class Assets {
public:
    using Formula = std::function<Value(const Asset&)>;

    /// Records the dynamics of the market's underlyings as the program's step.
    Assets(Recorder& recorder, const Market& market, const Stretch& stretch,
           const std::function<Value(const Value&)>& integrated_rate);

    /// By position among the trade's underlyings.
    [[nodiscard]] Asset operator[](std::size_t position) const;

    [[nodiscard]] Value sum(const Formula& formula) const;
    [[nodiscard]] Value min(const Formula& formula) const;
    [[nodiscard]] Value max(const Formula& formula) const;

    /// A normal that is new at each step and independent of all else, for continuous events.
    /// `name` and `role` name its stream.
    Value extra_normal(Recorder& recorder, std::string_view name, std::string_view role);

    /// The random stream of each `draw` lane, named by underlying and role.
    [[nodiscard]] const std::vector<std::uint32_t>& streams() const { return streams_; }
    /// The strictest of the models' needs.
    [[nodiscard]] const Stepping& stepping() const { return stepping_; }

private:
    struct Context;
    template <class Model>
    void add_group(const Context& context, std::vector<std::size_t> positions, const Value& normal);
    void add_stream(std::string_view name, std::string_view role);
    Value draw(const Context& context, std::span<const std::size_t> positions,
               std::string_view role);
    [[nodiscard]] Value fold(const Formula& formula, Value (*over_lanes)(const Value&),
                             Value (*join)(const Value&, const Value&)) const;

    std::vector<Asset> groups_;
    std::vector<std::uint32_t> streams_;
    Stepping stepping_;
};

}  // namespace ulam
