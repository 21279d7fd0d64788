#include "models/dynamics/dupire.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace ulam {
namespace {

using ir::table_columns;
using Point = Smiles::Point;

const std::array<double, table_columns>& column_moneyness() {
    static const auto all = [] {
        std::array<double, table_columns> moneyness;
        for (int column = 0; column < table_columns; ++column)
            moneyness[column] = ir::moneyness_of(column);
        return moneyness;
    }();
    return all;
}

struct TailSpan {
    /// Of the tail's years.
    double share;
    int rows;
};

/// An adjoint takes a band's leverage from the band's middle, which must be near the steps that
/// read it. Many trades end soon after the last smile, so the bands there are short.
std::vector<TailSpan> tail_spans_of(double tail) {
    if (tail == 0) return {};
    return {{0.1, 5 * ir::band_rows}, {0.9, 7 * ir::band_rows}};
}

int rows_in(const QuotedSurface& surface, std::size_t smile) {
    const double span =
        smile == 0 ? surface.first_span : surface.times[smile] - surface.times[smile - 1];
    // Local volatility changes fastest in the first span, and theta may rest on that span alone.
    const int fewest_bands = smile == 0 ? 8 : 2;
    return ir::band_rows * std::clamp(static_cast<int>(span * 32) + 1, fewest_bands, 16);
}

/// The smiles' points by time, then column. With cash dividends, the points that each span starts
/// from follow.
std::vector<Point> points_of(const QuotedSurface& surface, const Smiles& smiles) {
    std::vector<Point> points = smiles.at(column_moneyness());
    const bool has_cash = surface.forward.has_cash();
    for (std::size_t smile = 0; has_cash && smile < surface.times.size(); ++smile) {
        for (const double k : column_moneyness())
            points.push_back(surface.cash_shares[smile] > 0 ? smiles.start(smile, k) : Point{});
    }
    return points;
}

/// One span of a table, by the places among `points_of` where its two ends' points begin.
struct SpanEnds {
    /// A span without a start grows from today.
    std::optional<std::size_t> start;
    std::size_t end;
    double years;

    /// The numbers of a `SmileColumn`, in double.
    [[nodiscard]] std::array<double, 6> column(std::span<const Point> points, int column) const {
        const Point from = start ? points[*start + column] : Point{};
        const Point& to = points[end + column];
        const double pace = 1 / years;
        return {from.value,
                from.slope,
                from.bend,
                (to.value - from.value) * pace,
                (to.slope - from.slope) * pace,
                (to.bend - from.bend) * pace};
    }
};

SpanEnds ends_of(const QuotedSurface& surface, std::size_t span) {
    const std::vector<double>& times = surface.times;
    if (span == 0) return {std::nullopt, 0, times.front()};
    if (span >= times.size())
        return {std::nullopt, (times.size() - 1) * table_columns, times.back()};
    const std::size_t start = surface.cash_shares[span] > 0 ? times.size() + span : span - 1;
    return {start * table_columns, span * table_columns, times[span] - times[span - 1]};
}

ir::SmileColumn rounded(const std::array<double, 6>& numbers) {
    std::array<float, 6> floats;
    std::ranges::transform(numbers, floats.begin(), [](double x) { return static_cast<float>(x); });
    return std::bit_cast<ir::SmileColumn>(floats);
}

std::vector<ir::SpanRows> spans_of(const QuotedSurface& surface, double tail) {
    std::vector<ir::SpanRows> spans;
    int first_row = 0;
    for (std::size_t smile = 0; smile < surface.times.size(); ++smile) {
        const double years = ends_of(surface, smile).years;
        // Today's total variance is zero, where Dupire's formula has only a limit.
        first_row +=
            spans
                .emplace_back(ir::SpanRows{first_row, rows_in(surface, smile), 1e-9 * years, years})
                .rows;
    }
    for (const TailSpan& span : tail_spans_of(tail)) {
        spans.push_back({first_row, span.rows, surface.times.back(), surface.times.back()});
        first_row += span.rows;
    }
    spans.push_back({first_row, ir::band_rows, surface.times.back(), surface.times.back()});
    return spans;
}

std::optional<std::string> arbitrage_in(const ir::Table& table) {
    const Smiles& smiles = table.source->smiles;
    const std::vector<double>& times = table.source->surface.times;
    for (std::size_t smile = 0; smile < times.size(); ++smile) {
        for (int column = 0; column < table_columns; ++column) {
            const ir::SmileColumn& own = table.columns[smile * table_columns + column];
            const double k = column_moneyness()[column];
            const double factor = density_factor(k, own.after(table.spans[smile].until));
            if ((factor > 0 && own.value_growth > -1e-9) || !smiles.matters(smile, k)) continue;
            return fmt::format(
                "the surface has a {} arbitrage near strike {:.4g} at time {:g}, which local "
                "volatility cannot reprice",
                factor > 0 ? "calendar" : "butterfly", smiles.strike(smile, k), times[smile]);
        }
    }
    return std::nullopt;
}

constexpr std::array point_parts = {&Point::value, &Point::slope, &Point::bend};

}  // namespace

ir::SurfaceQuotes::SurfaceQuotes(QuotedSurface quoted, double tail_years)
    : surface(std::move(quoted)), tail(tail_years), smiles(surface) {
    try {
        smiles.refuse_calendar_arbitrage();
    } catch (const FieldError& error) {
        refusal = error;
    }
}

const std::vector<std::vector<ir::SurfaceQuotes::Entry>>& ir::SurfaceQuotes::jacobian() const {
    std::call_once(once_, [this] {
        constexpr double bump = 1e-7;
        const std::vector<Point> base = points_of(surface, smiles);
        QuotedSurface bumped = surface;
        const auto add_quote = [&](double& quote, double step) {
            std::vector<Entry>& entries = jacobian_.emplace_back();
            if (quote == 0) return;
            const double kept = std::exchange(quote, quote + step);
            const std::vector<Point> moved = points_of(bumped, Smiles(bumped));
            quote = kept;
            std::uint32_t number = 0;
            for (std::size_t place = 0; place < base.size(); ++place) {
                for (const auto part : point_parts) {
                    const double slope = (moved[place].*part - base[place].*part) / bump;
                    if (std::abs(slope) > 1e-7)
                        entries.push_back({number, static_cast<float>(slope)});
                    ++number;
                }
            }
        };
        for (double& vol : bumped.vols) add_quote(vol, bump);
        for (double& forward : bumped.forwards) add_quote(forward, forward * std::expm1(bump));
        for (double& share : bumped.cash_shares) add_quote(share, bump);
    });
    return jacobian_;
}

std::vector<double> ir::SurfaceQuotes::pull_back(const Table& table,
                                                 std::span<const std::int64_t> adjoints,
                                                 std::size_t copies) const {
    // A few copies at a time keep the sums in the cache, and each quote's in registers.
    using Few = std::array<double, 8>;
    const std::size_t places = (surface.forward.has_cash() ? 2 : 1) * surface.times.size();
    std::vector<double> result(jacobian().size() * copies);
    std::vector<Few> by_number;
    const auto add_copy = [&](const std::int64_t* cells, std::size_t copy) {
        for (int span = 0; span < std::ssize(table.spans); ++span) {
            const SpanEnds ends = ends_of(surface, span);
            for (int column = 0; column < table_columns; ++column) {
                const ColumnAdjoint adjoint =
                    pull_back_column(table.view(), span, column, cells, nullptr);
                for (std::size_t i = 0; i < point_parts.size(); ++i) {
                    const double by_end = adjoint.by_growth.*point_parts[i] / ends.years;
                    by_number[3 * (ends.end + column) + i][copy] += by_end;
                    if (ends.start)
                        by_number[3 * (*ends.start + column) + i][copy] +=
                            adjoint.by_start.*point_parts[i] - by_end;
                }
            }
        }
    };
    for (std::size_t first = 0; first < copies; first += Few().size()) {
        const std::size_t count = std::min(Few().size(), copies - first);
        by_number.assign(3 * places * table_columns, {});
        for (std::size_t i = 0; i < count; ++i)
            add_copy(&adjoints[adjoints.size() / copies * (first + i)], i);
        for (std::size_t quote = 0; quote < jacobian_.size(); ++quote) {
            Few sums = {};
            for (const Entry& entry : jacobian_[quote]) {
                for (std::size_t i = 0; i < sums.size(); ++i)
                    sums[i] += entry.slope * by_number[entry.number][i];
            }
            std::copy_n(sums.begin(), count, &result[quote * copies + first]);
        }
    }
    return result;
}

void fill_dupire_table(const QuotedSurface& surface, double tail, ir::Table& table) {
    table.source = std::make_shared<const ir::SurfaceQuotes>(surface, tail);
    const std::vector<Point> points = points_of(surface, table.source->smiles);
    table.spans = spans_of(surface, tail);
    table.columns.reserve(table.spans.size() * table_columns);
    for (std::size_t span = 0; span < table.spans.size(); ++span) {
        const SpanEnds ends = ends_of(surface, span);
        for (int column = 0; column < table_columns; ++column)
            table.columns.push_back(rounded(ends.column(points, column)));
    }
    if (auto warning = arbitrage_in(table)) table.warnings.push_back(std::move(*warning));
}

void fill_dupire_tangent(const QuotedSurface& from, const QuotedSurface& to, double tail,
                         double step, ir::Table& tangent) {
    const std::vector<Point> before = points_of(from, Smiles(from));
    const std::vector<Point> after = points_of(to, Smiles(to));
    const std::vector<ir::SpanRows> moved = spans_of(to, tail);
    tangent.spans = spans_of(from, tail);
    tangent.columns.reserve(tangent.spans.size() * table_columns);
    for (std::size_t span = 0; span < tangent.spans.size(); ++span) {
        ir::SpanRows& rows = tangent.spans[span];
        rows = {0, 0, (moved.at(span).from - rows.from) / step,
                (moved[span].until - rows.until) / step};
        const SpanEnds old_ends = ends_of(from, span);
        const SpanEnds new_ends = ends_of(to, span);
        for (int column = 0; column < table_columns; ++column) {
            std::array<double, 6> slopes = new_ends.column(after, column);
            const std::array<double, 6> old = old_ends.column(before, column);
            for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] = (slopes[i] - old[i]) / step;
            tangent.columns.push_back(rounded(slopes));
        }
    }
}

std::vector<RowSpan> row_spans(const QuotedSurface& surface, double tail) {
    std::vector<RowSpan> spans;
    double start = 0;
    int first_row = 0;
    for (const double end : surface.times) {
        const int rows = rows_in(surface, spans.size());
        spans.push_back(
            {start, end, first_row, (rows - 1) / (end - start), surface.on_dates[spans.size()]});
        first_row += rows;
        start = end;
    }
    for (const TailSpan& span : tail_spans_of(tail)) {
        const double years = span.share * tail;
        spans.push_back(
            {start, start + years, first_row, (span.rows - 1) / years, surface.on_dates.back()});
        first_row += span.rows;
        start += years;
    }
    spans.push_back({start, 2 * limits::years, first_row, 0, false});
    return spans;
}

ir::Curve span_curve(const QuotedSurface& surface, double tail, ir::Label::Source source) {
    using Source = ir::Label::Source;
    ir::Curve curve = {ir::Curve::Kind::dated, {}};
    for (const RowSpan& span : row_spans(surface, tail)) {
        const std::size_t smile = curve.nodes.size();
        const bool is_beyond = smile >= surface.times.size();
        const double number = source == Source::row_pace ? span.pace
                              : source == Source::row_intercept
                                  ? span.first_row - span.pace * span.start
                              : is_beyond ? 0
                                          : span.end;
        curve.nodes.push_back({span.end, number, span.ends_on_date});
    }
    return curve;
}

ir::SharedTable unchecked_dupire_table(const QuotedSurface& surface, ir::TableCache& cache) {
    return cache.find(surface.key(),
                      [&](ir::Table& table) { fill_dupire_table(surface, 0, table); });
}

ir::SharedTable dupire_table(const QuotedSurface& surface, ir::TableCache& cache) {
    return without_arbitrage(unchecked_dupire_table(surface, cache));
}

ir::SharedTable without_arbitrage(ir::SharedTable table) {
    if (const std::optional<FieldError>& refusal = table->source->refusal)
        throw FieldError(*refusal);
    return table;
}

ir::SharedTable dupire_tangent(const QuotedSurface& from, const QuotedSurface& to, double step,
                               ir::TableCache& cache) {
    // A surface's own key starts with its spot, which is positive.
    std::vector<double> key = {-1, step};
    for (const QuotedSurface* surface : {&from, &to})
        std::ranges::copy(surface->key(), std::back_inserter(key));
    return cache.find(std::move(key),
                      [&](ir::Table& tangent) { fill_dupire_tangent(from, to, 0, step, tangent); });
}

std::function<Value(const Value&)> read_tables(
    std::vector<ir::SharedTable> lanes, Recorder& recorder, const Segment& segment,
    std::span<const std::size_t> positions, const std::function<Value(const Value&)>& cash_share) {
    using Source = ir::Label::Source;
    const auto read = [&](Source source) {
        std::vector<ir::Curve> curves;
        curves.reserve(lanes.size());
        for (const ir::SharedTable& table : lanes)
            curves.push_back(span_curve(table->source->surface, table->source->tail, source));
        return recorder.curves(std::move(curves), labels_of(source, positions))(segment.end);
    };
    const Value pace = read(Source::row_pace);
    const Value intercept = read(Source::row_intercept);
    const Value dt = segment.step_length();
    const Value row =
        pace * dt * segment.step + (intercept + pace * (segment.start - dt / 2) + to_nearest_row);
    auto tabled = [row = max(row, 0),
                   table = recorder.tables(lanes, labels_of(Source::surface, positions))](
                      const Value& k) {
        return table(row, ir::middle_column * (k / (abs(k) + ir::column_knee)) + ir::middle_column);
    };
    if (std::ranges::none_of(
            lanes, [](const auto& lane) { return lane->source->surface.forward.has_cash(); }))
        return tabled;

    // The table is of the spot less the cash to come in the span, and that cash has no volatility.
    return [tabled, cash = cash_share(read(Source::span_end))](const Value& k) {
        const Value level = exp(k) + 1e-6;
        const Value rest = max(level - cash, 1e-7);
        return tabled(log(rest / (1 - cash))) * (rest / level);
    };
}

}  // namespace ulam
