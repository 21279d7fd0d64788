#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/joint/asset.hpp"
#include "models/joint/clock.hpp"
#include "models/joint/measure_change.hpp"

namespace ulam {

class RateCoupling;
class ShortRates;
struct Market;

/// A dividend is taken this long before its ex-date, about three seconds, after all other events
/// then. So whatever runs on the date sees the drop, and a bridge never spans one.
inline constexpr double moment = 1e-7;

/// A model's `Evolution`, as formulas of the step that have a `LinearDirection`.
struct LinearShock {
    ir::Id shock;
    ir::Id variance;
    ir::Id other;
    ir::Id offset;
};

/// The random streams of one currency's short rate, as places among a recording's.
struct RateDriver {
    std::string currency;
    /// The normal of its Brownian increment. These follow the spots', and one Cholesky factor
    /// correlates the spots' and theirs, in that order.
    std::size_t increment;
    /// The normal of what its integral adds to that. These are correlated only with each other, as
    /// the rates are.
    std::size_t remainder;
};

/// All of a trade's underlyings. A function of one `Asset` is recorded once for each model, not
/// for each asset, so a hundred assets make no longer a program than two.
class Assets {
public:
    using Formula = std::function<Value(const Asset&)>;

    /// Records the dynamics of the market's underlyings as the program's step, with that of `rates`
    /// unless it is null.
    Assets(Recorder& recorder, const Market& market, const Clock& clock, ir::TableCache& tables,
           const MeasureChange& change, ShortRates* rates);

    [[nodiscard]] std::size_t size() const { return count_; }
    /// The asset at `position` among the trade's underlyings.
    [[nodiscard]] Asset operator[](std::size_t position) const;

    /// These three are 0 if there is no asset.
    [[nodiscard]] Value sum(const Formula& formula) const;
    [[nodiscard]] Value min(const Formula& formula) const;
    [[nodiscard]] Value max(const Formula& formula) const;
    /// The `count` highest values, highest first. Equal ones count once, and if that leaves too
    /// few, the lowest is repeated.
    [[nodiscard]] std::vector<Value> highest(const Formula& formula, std::size_t count) const;

    /// The mean of the stochastic volatilities, if any model has one.
    [[nodiscard]] std::optional<Value> hidden_state() const;

    /// A normal that is new at each step and independent of all else, for continuous events.
    /// `name` and `role` name its stream.
    Value extra_normal(Recorder& recorder, std::string_view name, std::string_view role);

    /// A `moment` before each ex-date of any asset, in order.
    [[nodiscard]] const std::vector<double>& dividend_times() const { return dividend_times_; }
    /// Takes the dividends off the spots: the event that runs at `dividend_times`.
    void drop_dividends() const;

    /// For replaying the past: the state of each model's assets whose growth is their log return's.
    struct Shocks {
        ir::Id state;
        ir::Id log_return;
        std::span<const std::size_t> positions;
    };
    [[nodiscard]] std::vector<Shocks> shocks(Recorder& recorder) const;

    /// A path's likelihood ratio so far under a change of measure, and otherwise 1.
    [[nodiscard]] const Value& weight() const { return weight_; }
    /// See `Measure::gauge`.
    [[nodiscard]] const Value& measure_gauge() const { return measure_gauge_; }
    /// One for each model if all have a `LinearDirection` and rates are sure, and otherwise none.
    [[nodiscard]] std::vector<LinearShock> linear_shocks() const {
        return linear_shocks_.size() == groups_.size() ? linear_shocks_
                                                       : std::vector<LinearShock>();
    }

    /// The random stream of each `draw` lane, named by underlying and role.
    [[nodiscard]] const std::vector<std::uint32_t>& streams() const { return streams_; }
    /// The underlyings' positions, in the order of their spots' streams, which come first.
    [[nodiscard]] const std::vector<std::size_t>& order() const { return order_; }
    [[nodiscard]] const std::vector<RateDriver>& rate_drivers() const { return rate_drivers_; }
    /// The strictest of the models' limits on the time step.
    [[nodiscard]] const Stepping& stepping() const { return stepping_; }

private:
    struct Context;
    /// The assets that follow one model.
    struct Group {
        std::vector<std::size_t> positions;
        /// In a mixture, if the model cannot tell its next variance: the last one, as a yearly
        /// rate.
        std::optional<State> variance_rate = {};
        Value under_share_measure = 0;
        /// In a mixture: 0 in a lane that has reached the ceiling, and otherwise 1.
        Value moves = 1;
        /// Under random rates: how they are joined, and the states that earn them.
        std::shared_ptr<RateCoupling> coupling = {};
        std::vector<State> earning = {};
    };

    template <class Model>
    static Dynamics<Model> dynamics_of(const Context& context, const Group& group);
    template <class Model>
    static Value variance_expected(const Context& context, Group& group);
    template <class Model>
    Evolution add_group(const Context& context, Group& members, const Value& normal);
    /// Ends the step for the short rates, whose correlated `normals` the groups have seen.
    void add_rates(const Context& context, std::span<Group> groups, std::vector<Value> normals);
    void add_stream(std::string_view name, std::string_view role);
    Value draw(const Context& context, std::span<const std::size_t> positions,
               std::string_view role);
    [[nodiscard]] Value fold(const Formula& formula, Value (*over_lanes)(const Value&),
                             Value (*join)(const Value&, const Value&)) const;

    std::size_t count_;
    Value weight_ = 1;
    Value measure_gauge_ = 0;
    std::vector<Asset> groups_;
    std::vector<Value> hidden_states_;
    std::vector<LinearShock> linear_shocks_;
    std::vector<double> dividend_times_;
    std::vector<std::function<void()>> drops_;
    std::vector<std::uint32_t> streams_;
    std::vector<std::size_t> order_;
    std::vector<RateDriver> rate_drivers_;
    Stepping stepping_;
};

}  // namespace ulam
