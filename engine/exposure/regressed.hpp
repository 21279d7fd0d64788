#pragma once

#include "engine/exposure/bundles.hpp"
#include "engine/exposure/conversion_paths.hpp"
#include "engine/exposure/net_values.hpp"
#include "engine/exposure/results.hpp"

namespace ulam::exposure {

/// A trade is hedged at least this often in its life, however few the dates.
inline constexpr int fewest_hedges = 16;

/// When a payment that the trade fixes at `time` is made.
double payment_time(const Position& position, double time);

/// A trade whose future values come from regressing what its paths go on to pay.
class RegressedTrade {
public:
    /// `horizon` is the time of its last event. Throws `FieldError`.
    RegressedTrade(const Position& position, double horizon, Weight weight, const Dates& dates,
                   const JointMarket& joint, const Settings& settings, Planner& planner);

    [[nodiscard]] Trace& trace() { return *trace_; }
    /// Its own trace, and those of its exchange rate.
    [[nodiscard]] std::vector<Trace*> traces();
    /// What `fit` needs room for, in floats.
    [[nodiscard]] std::size_t fitted_size() const { return 2 * trace_->marks().size() * paths_; }

    /// Fits the trade's future values once it is traced. Returns today's value. Throws
    /// `FieldError`.
    Figure fit(float* room);
    /// Adds the fitted values to `net`, after `fit`. `time` is a position among the dates' times.
    void add_to(NetValues& net, std::size_t time) const;

private:
    /// Where to read a running total of payments. Without a step, it is zero.
    struct Total {
        int step = -1;
        Watched::Output output = Watched::paid;

        bool operator==(const Total&) const = default;
    };
    /// At one time: what is fixed, what has been paid before it, and with it.
    struct Totals {
        Total fixed;
        Total paid_before;
        Total paid;
    };

    [[nodiscard]] std::span<float> row(Total total) const;
    /// The fitted values at a mark, and then their residuals.
    [[nodiscard]] std::span<float> fitted(int step, int part) const;
    void require_finite_payments() const;
    /// Takes what a foreign trade's paths pay and gain from `step` to `next` into its own measure.
    void weigh(int step, int next, std::span<double> targets, Sample& sample) const;

    Weight weight_;
    std::size_t paths_;
    std::vector<Totals> totals_;
    int martingales_ = 0;
    bool weighed_moves_ = true;
    std::vector<bool> flags_;
    std::string failure_;
    std::optional<Trace> trace_;
    std::optional<ConversionPaths> conversion_;
    std::optional<ConversionPaths> density_;
    float* fitted_ = nullptr;
};

}  // namespace ulam::exposure
