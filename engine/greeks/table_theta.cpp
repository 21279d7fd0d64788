#include "engine/greeks/table_theta.hpp"

#include <algorithm>
#include <cmath>

#include "models/dupire.hpp"

namespace ulam {

TableTheta::TableTheta(const ir::Table& table, std::span<const StretchTimes> stretches,
                       const std::vector<bool>& moving)
    : table_(table), bands_(table.values.size() / ir::table_columns / ir::band_rows) {
    const std::vector<RowSpan> spans = row_spans(table.source->surface.times);
    auto span = spans.begin();
    for (std::size_t i = 0; i < stretches.size(); ++i) {
        const auto [start, end, steps] = stretches[i];
        while (end > span->end + same_time) ++span;
        const bool start_moves = i > 0 && moving[i - 1];
        const double length = (end - start) / std::max(steps, 1);
        for (int step = 0; step < steps; ++step) {
            const double share = (step + 0.5) / steps;
            const double row = span->first_row +
                               span->pace * (std::lerp(start, end, share) - span->start) +
                               to_nearest_row;
            Band& band = bands_.at(static_cast<std::size_t>(std::max(row, 0.0)) / ir::band_rows);
            band.years += length;
            band.slide += length * span->pace *
                          std::lerp(start_moves ? 1.0 : 0.0, moving[i] ? 1.0 : 0.0, share);
            if (step == 0 && start_moves && start <= span->start + same_time)
                band.row_of_jump = span->first_row;
        }
    }
}

double TableTheta::at(std::size_t row, int column) const {
    return table_.values[row * ir::table_columns + column];
}

double TableTheta::slide_slope(std::size_t band, int column) const {
    if (bands_[band].years == 0) return 0;
    const double fall =
        at(band * ir::band_rows, column) - at((band + 1) * ir::band_rows - 1, column);
    return fall / (ir::band_rows - 1) * bands_[band].slide / bands_[band].years;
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
                slide_slope(i, column) +
                variance_slope(band, column) / std::max(first + last, 2 * least_vol);
        }
    }
    return result;
}

ir::SharedTable TableTheta::after(double years) const {
    auto moved = std::make_shared<ir::Table>(table_);
    for (std::size_t cell = 0; cell < moved->values.size(); ++cell) {
        const std::size_t band = cell / ir::table_columns / ir::band_rows;
        const auto column = static_cast<int>(cell % ir::table_columns);
        const double vol = std::max(moved->values[cell] + years * slide_slope(band, column), 0.0);
        const double more = years * variance_slope(bands_[band], column);
        moved->values[cell] = static_cast<float>(std::sqrt(std::max(vol * vol + more, 0.0)));
    }
    return moved;
}

void hold_table_rows(ir::Inputs& inputs, std::span<const StretchTimes> base,
                     std::span<const StretchTimes> moved) {
    const auto curve_of = [&](std::string_view field, int asset) -> ir::Curve& {
        const auto label = std::ranges::find_if(inputs.curve_labels, [&](const ir::Label& one) {
            return one.field == field && one.asset == asset;
        });
        return inputs.curves.at(label - inputs.curve_labels.begin());
    };
    const auto step_of = [](const StretchTimes& one) { return (one.end - one.start) / one.steps; };
    for (const ir::Label& table : inputs.table_labels) {
        ir::Curve& paces = curve_of(row_pace_field, table.asset);
        ir::Curve& intercepts = curve_of(row_intercept_field, table.asset);
        std::vector<ir::Curve::Node> new_paces;
        std::vector<ir::Curve::Node> new_intercepts;
        for (std::size_t i = 0; i < base.size(); ++i) {
            const double pace = paces.at(base[i].end);
            const double new_pace = pace * step_of(base[i]) / step_of(moved[i]);
            new_paces.push_back({moved[i].end, new_pace});
            new_intercepts.push_back(
                {moved[i].end,
                 intercepts.at(base[i].end) + pace * base[i].start - new_pace * moved[i].start});
        }
        paces.nodes = std::move(new_paces);
        intercepts.nodes = std::move(new_intercepts);
    }
}

}  // namespace ulam
