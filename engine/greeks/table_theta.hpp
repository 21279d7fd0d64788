#pragma once

#include <span>
#include <vector>

#include "engine/prepare.hpp"

namespace ulam {

/// What the passing of time does to the local volatilities that a trade's steps read. No adjoint
/// of a kernel sees it, since a step reads whole rows.
///
/// Steps slide to earlier rows. And where a date of the trade sits on a smile's time, the step
/// after it takes in a sliver of the volatility before that smile.
class TableTheta {
public:
    /// `moving` says which stretches end on a date of the trade. Those ends have come `passed`
    /// years nearer, which is at most `time_to_spare`.
    TableTheta(const ir::Table& table, std::span<const StretchTimes> stretches,
               const std::vector<bool>& moving, double passed);

    /// The derivative in time of each band and column.
    [[nodiscard]] std::vector<double> slopes() const;
    /// The table with the slivers spread over their bands, or nothing if there are none.
    [[nodiscard]] ir::SharedTable with_slivers() const;
    /// Until a step with a sliver would read the rows before its smile.
    [[nodiscard]] double time_to_spare() const { return time_to_spare_; }

private:
    struct Band {
        /// Of the steps that read it.
        double years = 0;
        /// The rows that each of them slides in a year, times its length.
        double slide = 0;
        /// If it has a sliver, the first row after the smile.
        int row_of_jump = 0;
    };

    [[nodiscard]] double at(std::size_t row, int column) const;
    /// The variance that the slivers add in a year.
    [[nodiscard]] double variance_slope(const Band& band, int column) const;

    const ir::Table& table_;
    double passed_;
    std::vector<Band> bands_;
    double time_to_spare_;
};

}  // namespace ulam
