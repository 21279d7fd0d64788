#include "engine/greeks/table_theta.hpp"

#include <algorithm>
#include <cmath>

#include "engine/device/leverages.hpp"
#include "models/dynamics/dupire.hpp"

namespace ulam {
namespace {

/// The part of a smile's sliver that goes to the band after it, and not to the one before. What a
/// variance is worth changes at a date of the trade, so a band that has one is passed over.
double part_after(const RowSpan& before, const RowSpan& after, std::span<const double> dates) {
    const auto next = std::ranges::upper_bound(dates, after.start + same_time);
    const double since = next == dates.begin() ? HUGE_VAL : after.start - *(next - 1);
    const double until = next == dates.end() ? HUGE_VAL : *next - after.start;
    if (since <= same_time) return 1;
    const bool has_date_before = since * before.pace < 1.5 * ir::band_rows;
    const bool has_date_after = until * after.pace < 1.5 * ir::band_rows;
    return has_date_before == has_date_after ? 0.5 : has_date_before ? 1 : 0;
}

}  // namespace

TableTheta::TableTheta(const ir::Table& table, std::span<const SegmentTimes> segments,
                       const Shortening& shortening)
    : table_(table), bands_(table.size() / ir::table_columns / ir::band_rows) {
    const std::vector<RowSpan> spans = row_spans(table.source->surface, table.source->tail);
    auto span = spans.begin();
    Band* last_read = nullptr;
    for (std::size_t i = 0; i < segments.size(); ++i) {
        const auto [start, end, steps] = segments[i];
        while (end > span->end + same_time) ++span;
        const double start_moves = shortening.share_at_start(i);
        const auto smile = static_cast<std::size_t>(span - spans.begin());
        const double opening_moves = smile > 0 && span[-1].ends_on_date ? 1 : 0;
        const double closing_moves = span->ends_on_date ? 1 : 0;
        const double length = (end - start) / std::max(steps, 1);
        for (int step = 0; step < steps; ++step) {
            const double share = (step + 0.5) / steps;
            const double row = span->first_row +
                               span->pace * (std::lerp(start, end, share) - span->start) +
                               to_nearest_row;
            Band& band = bands_.at(static_cast<std::size_t>(std::max(row, 0.0)) / ir::band_rows);
            band.years += length;
            const double through =
                (std::lerp(start, end, share) - span->start) / (span->end - span->start);
            band.slide += length * span->pace *
                          (std::lerp(start_moves, shortening.shares[i], share) -
                           std::lerp(opening_moves, closing_moves, through));
            if (step == 0 && smile > 0 && start <= span->start + same_time) {
                const double part = part_after(*(span - 1), *span, shortening.dates);
                band.slivers[0] = part * (start_moves - opening_moves);
                last_read->slivers[1] = (1 - part) * (start_moves - opening_moves);
                band.rows_of_jumps[0] = last_read->rows_of_jumps[1] = span->first_row;
            }
            last_read = &band;
        }
    }
}

double TableTheta::at(std::size_t row, int column) const {
    return table_.values()[row * ir::table_columns + column];
}

double TableTheta::slide_slope(std::size_t band, int column) const {
    if (bands_[band].years == 0) return 0;
    const double fall =
        at(band * ir::band_rows, column) - at((band + 1) * ir::band_rows - 1, column);
    return fall / (ir::band_rows - 1) * bands_[band].slide / bands_[band].years;
}

double TableTheta::variance_slope(std::size_t row, int column) const {
    const Band& band = bands_[row / ir::band_rows];
    const auto factor = [&](std::size_t of_row) {
        return table_.leverage ? table_.leverage->rows()[of_row].at(ir::moneyness_of(column)) : 1;
    };
    double slope = 0;
    for (const int end : {0, 1}) {
        if (band.slivers[end] == 0) continue;
        const double before = at(band.rows_of_jumps[end] - 1, column);
        const double after = at(band.rows_of_jumps[end], column);
        // A row's paths meet the mean variance of its own time, which its own leverage undoes.
        const double releverage = std::pow(factor(row) / factor(band.rows_of_jumps[end]), 2);
        slope += band.slivers[end] * releverage * (before * before - after * after) / band.years;
    }
    return slope;
}

std::vector<ir::BandTheta> TableTheta::by_band() const {
    std::vector<ir::BandTheta> thetas(bands_.size());
    for (std::size_t i = 0; i < bands_.size(); ++i) {
        const Band& band = bands_[i];
        if (band.years > 0)
            thetas[i] = {static_cast<float>(band.slide / band.years),
                         static_cast<float>(band.slivers[0] / band.years),
                         static_cast<float>(band.slivers[1] / band.years)};
    }
    return thetas;
}

ir::SharedTable TableTheta::after(double years, const ir::Table& later) const {
    fit_on_host(table_);
    fit_on_host(later);
    std::vector<float> values = later.values();
    for (std::size_t cell = 0; cell < values.size(); ++cell) {
        const std::size_t row = cell / ir::table_columns;
        const auto column = static_cast<int>(cell % ir::table_columns);
        const double vol =
            std::max(values[cell] + years * slide_slope(row / ir::band_rows, column), 0.0);
        const double more = years * variance_slope(row, column);
        values[cell] = static_cast<float>(std::sqrt(std::max(vol * vol + more, 0.0)));
    }
    return std::make_shared<const ir::Table>(std::move(values));
}

void hold_table_rows(const ir::Inputs& base_inputs, std::span<const SegmentTimes> base,
                     std::span<const SegmentTimes> moved, ir::Inputs& inputs) {
    using Source = ir::Label::Source;
    const auto place_of = [&](Source source, int asset) {
        const std::vector<ir::Label>& labels = base_inputs.curve_labels;
        return std::ranges::find_if(labels,
                                    [&](const ir::Label& one) {
                                        return one.source == source && one.asset == asset;
                                    }) -
               labels.begin();
    };
    const auto step_of = [](const SegmentTimes& one) { return (one.end - one.start) / one.steps; };
    for (const ir::Label& table : base_inputs.table_labels) {
        const ir::Curve& paces = base_inputs.curves.at(place_of(Source::row_pace, table.asset));
        const ir::Curve& intercepts =
            base_inputs.curves.at(place_of(Source::row_intercept, table.asset));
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
        inputs.curves[place_of(Source::row_pace, table.asset)].nodes = std::move(new_paces);
        inputs.curves[place_of(Source::row_intercept, table.asset)].nodes =
            std::move(new_intercepts);
    }
}

}  // namespace ulam
