#pragma once

#include "engine/exposure/conversion_paths.hpp"
#include "engine/exposure/members.hpp"

namespace ulam::exposure {

/// A trade is hedged at least this often in its life, however few the dates.
inline constexpr int fewest_hedges = 16;

/// When a payment that the trade fixes at `time` is made.
double payment_time(const Position& position, double time);

/// A trade whose future values come from regressing what its paths go on to pay.
class RegressedTrade final : public Piece {
public:
    /// `conversion` is that of its currency, or null. Throws `FieldError`.
    RegressedTrade(const Member& member, const ConversionPaths* conversion, const Dates& dates,
                   const JointMarket& joint, const Settings& settings, Planner& planner);

    [[nodiscard]] Trace& trace() { return *trace_; }

    void place(Arena& kept, Arena& scratch, Batch& batch) override;
    [[nodiscard]] FieldError failure() const override;
    void add_to(NetTerms& terms) const override;
    [[nodiscard]] std::vector<rows::Addend> value_today() const override;

private:
    /// Where to read a running total of payments. Without a step, it is zero.
    struct Total {
        int step = -1;
        rows::Output output = rows::paid;
    };
    /// At one time: what is fixed, what has been paid before it, and with it.
    struct Totals {
        Total fixed;
        Total paid_before;
        Total paid;
    };

    /// One of the fitted rows at a mark. Null before the first step.
    [[nodiscard]] const float* row(int step, int part) const;

    Weight weight_;
    std::size_t paths_;
    const ConversionPaths* conversion_;
    std::vector<Totals> totals_;
    std::string failure_;
    std::optional<Trace> trace_;
    std::optional<ConversionPaths> density_;
    rows::Fit fit_ = {};
};

}  // namespace ulam::exposure
