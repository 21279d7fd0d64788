#include "engine/greeks/table_theta.hpp"

#include <algorithm>
#include <cmath>

#include "models/dupire.hpp"
#include "models/limits.hpp"

namespace ulam {

TableTheta::TableTheta(const ir::Table& table, std::span<const StretchTimes> stretches,
                       const std::vector<bool>& moving, double passed)
    : table_(table),
      passed_(passed),
      bands_(table.values.size() / ir::table_columns / ir::band_rows),
      time_to_spare_(limits::years) {
    const std::vector<RowSpan> spans = row_spans(table.source->surface.times);
    auto span = spans.begin();
    for (std::size_t i = 0; i < stretches.size(); ++i) {
        const auto [start, end, steps] = stretches[i];
        while (end > span->end + same_time) ++span;
        const bool start_moves = i > 0 && moving[i - 1];
        const double length = (end - start) / std::max(steps, 1);
        for (int step = 0; step < steps; ++step) {
            const double share = (step + 0.5) / steps;
            const double row =
                span->first_row + span->pace * (std::lerp(start, end, share) - span->start) + 0.5;
            Band& band = bands_.at(static_cast<std::size_t>(std::max(row, 0.0)) / ir::band_rows);
            band.years += length;
            band.slide += length * span->pace *
                          std::lerp(start_moves ? 1.0 : 0.0, moving[i] ? 1.0 : 0.0, share);
            if (step == 0 && start_moves && start + passed <= span->start + same_time) {
                band.row_of_jump = span->first_row;
                time_to_spare_ = std::min(time_to_spare_, length / 2);
            }
        }
    }
}

double TableTheta::at(std::size_t row, int column) const {
    return table_.values[row * ir::table_columns + column];
}

double TableTheta::variance_slope(const Band& band, int column) const {
    if (band.row_of_jump == 0) return 0;
    const double before = at(band.row_of_jump - 1, column);
    const double after = at(band.row_of_jump, column);
    return (before * before - after * after) / band.years;
}

std::vector<double> TableTheta::slopes() const {
    // Where arbitrage leaves a volatility of nothing, its adjoint tells nothing of a variance's.
    constexpr double least_vol = 0.01;
    std::vector<double> result(bands_.size() * ir::table_columns);
    for (std::size_t i = 0; i < bands_.size(); ++i) {
        const Band& band = bands_[i];
        for (int column = 0; column < ir::table_columns && band.years > 0; ++column) {
            const double first = at(i * ir::band_rows, column);
            const double last = at((i + 1) * ir::band_rows - 1, column);
            result[i * ir::table_columns + column] =
                (first - last) / (ir::band_rows - 1) * band.slide / band.years +
                variance_slope(band, column) / std::max(first + last, 2 * least_vol);
        }
    }
    return result;
}

ir::SharedTable TableTheta::with_slivers() const {
    if (passed_ == 0 || time_to_spare_ == limits::years) return nullptr;
    auto blended = std::make_shared<ir::Table>(table_);
    for (std::size_t cell = 0; cell < blended->values.size(); ++cell) {
        const Band& band = bands_[cell / ir::table_columns / ir::band_rows];
        const double vol = blended->values[cell];
        const double more =
            passed_ * variance_slope(band, static_cast<int>(cell % ir::table_columns));
        blended->values[cell] = static_cast<float>(std::sqrt(std::max(vol * vol + more, 0.0)));
    }
    return blended;
}

}  // namespace ulam
