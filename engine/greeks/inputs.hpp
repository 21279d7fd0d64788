#pragma once

#include <span>
#include <vector>

#include <map>

#include "engine/compile/prepare.hpp"
#include "engine/device/device.hpp"
#include "engine/device/replicates.hpp"
#include "engine/greeks/directions.hpp"
#include "engine/greeks/shortening.hpp"

namespace ulam {

/// Weights on some of the `MarketInputs`.
using InputWeights = std::vector<std::pair<std::size_t, double>>;

/// Numbers the quantities that a recording's value depends on: its quotes, the quotes and times of
/// its curves' nodes, what its tables are made from, the passing of time, and last each table's
/// `TableTangents`. A bump shifts the market and binds it to the recording. An adjoint gives the
/// derivative in each of these numbers.
class MarketInputs {
public:
    /// `inputs` has labels, and is bound to `market`.
    MarketInputs(ir::Inputs inputs, MarketState market, std::vector<SegmentTimes> segments,
                 Shortening shortening);

    [[nodiscard]] const MarketState& market() const { return market_; }
    /// How far time can pass while every segment keeps half its length, and no date or pillar goes
    /// by.
    [[nodiscard]] double time_to_spare() const;

    struct Moved {
        MarketState market;
        /// The inputs, bound to the moved market. Their tables are left as they were.
        ir::Inputs inputs;
        std::vector<SegmentTimes> segments;
    };
    [[nodiscard]] Moved moved(const Shift& bump) const;

    /// Gives a laid-out simulation the parameters and tables of the moved market. Returns the
    /// trade's own parameters.
    std::vector<double> apply(const Shift& bump, Simulation& simulation, ir::TableCache& cache);

    /// The derivative in each input, from an adjoint kernel's sums over `paths` of each replicate.
    [[nodiscard]] std::vector<ReplicateMeans> gradient(const Simulation& simulation,
                                                       const AdjointSums& sums, const Shift& bump,
                                                       double paths) const;

    /// The chain rule: how the inputs change along one direction after another, in a bumped market.
    class Tangents {
    public:
        /// `inputs` and `cache` must outlive it.
        Tangents(const MarketInputs& inputs, Shift bump, ir::TableCache& cache);
        /// Time must be the last direction.
        InputWeights along(const BumpDirection& direction);
        /// What those directions need of each table's adjoints.
        std::vector<TableTangents> of_tables() && { return std::move(of_tables_); }

    private:
        std::vector<double> numbers(const Shift& bump);
        void add_table(std::size_t place, const BumpDirection& direction, double step,
                       std::span<const double> moved, InputWeights& weights);

        /// `market_` must be `tiny_step` along the direction.
        [[nodiscard]] ir::SharedTable tangent_of_leverage(int asset, const BumpDirection& direction,
                                                          double tiny_step) const;

        const MarketInputs& owner_;
        ir::TableCache& cache_;
        Shift bump_;
        MarketState market_;
        ir::Inputs inputs_;
        std::vector<double> base_;
        /// The market before any direction's step.
        MarketState bumped_;
        std::vector<TableTangents> of_tables_;
    };

private:
    [[nodiscard]] std::size_t tangent_input(std::size_t table, std::size_t tangent) const {
        return time_ + 1 + table * ir::most_tangents + tangent;
    }
    [[nodiscard]] std::size_t host_tangent_input(std::size_t table, std::size_t tangent) const {
        return tangent_input(tables_.size(), 0) + tangent * tables_.size() + table;
    }

    ir::Inputs inputs_;
    MarketState market_;
    std::vector<SegmentTimes> segments_;
    /// The parameters by segment that each kernel was last given. A spot's bump seldom changes
    /// them.
    struct Prepared {
        ir::Inputs inputs;
        SharedArray<double> segments;
    };
    std::map<const Prepare*, Prepared> prepared_;
    Shortening shortening_;
    /// The number of the first input of each curve, of each table, and of time.
    std::vector<std::size_t> curves_;
    std::vector<std::size_t> tables_;
    std::size_t time_;
};

}  // namespace ulam
