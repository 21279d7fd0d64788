#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/compile/prepare.hpp"
#include "engine/greeks/shortening.hpp"

namespace ulam {

/// What the passing of time does to the local volatilities that a trade's steps read. No adjoint
/// of a kernel sees it, since a step reads whole rows.
///
/// Steps slide to earlier rows, unless the smiles are on dates and come nearer with them. And where
/// a node of the grid leaves a smile's time, a sliver of a step takes the volatility from the other
/// side of that smile.
class TableTheta {
public:
    TableTheta(const ir::Table& table, std::span<const SegmentTimes> segments,
               const Shortening& shortening);

    /// Those effects on each band, as a device takes them.
    [[nodiscard]] std::vector<ir::BandTheta> by_band() const;
    /// Adds those effects of some years' passing to the table of that later day, for steps that
    /// keep their rows.
    [[nodiscard]] ir::SharedTable after(double years, const ir::Table& later) const;

private:
    struct Band {
        /// The total length of the steps that read the band.
        double years = 0;
        /// The sum over those steps of the rows that each slides in a year, times its length.
        double slide = 0;
        /// For the smile at each end of the band's span: the years of sliver that the band takes
        /// in a year, and the first row after that smile.
        std::array<double, 2> slivers = {};
        std::array<int, 2> rows_of_jumps = {};
    };

    [[nodiscard]] double at(std::size_t row, int column) const;
    [[nodiscard]] double slide_slope(std::size_t band, int column) const;
    /// The variance that the slivers add to a row in a year.
    [[nodiscard]] double variance_slope(std::size_t row, int column) const;

    const ir::Table& table_;
    std::vector<Band> bands_;
};

/// Makes the steps of `moved` read the rows that those of `base` do. Otherwise a bump in time would
/// carry a few steps over to other rows, and most not at all.
void hold_table_rows(const ir::Inputs& base_inputs, std::span<const SegmentTimes> base,
                     std::span<const SegmentTimes> moved, ir::Inputs& inputs);

}  // namespace ulam
