#pragma once

#include <functional>
#include <mutex>
#include <span>

#include "models/curves/smiles.hpp"
#include "models/dynamics.hpp"

namespace ulam {

/// What each lane's table holds for the middle of the current step, as a function of
/// log(spot / forward). `cash_share` is that of `Dynamics`.
std::function<Value(const Value&)> read_tables(
    std::vector<ir::SharedTable> lanes, Recorder& recorder, const Segment& segment,
    std::span<const std::size_t> positions, const std::function<Value(const Value&)>& cash_share);

/// A surface's table, which all trades on the surface share. It has a span up to each of its times,
/// and one more that serves all later times. Throws `FieldError` if total variance falls with time.
ir::SharedTable dupire_table(const QuotedSurface& surface, ir::TableCache& cache);
/// The same for any surface. Where total variance falls, local volatility is zero.
ir::SharedTable unchecked_dupire_table(const QuotedSurface& surface, ir::TableCache& cache);

/// The derivatives of a table's spans and columns along a move, which in a tiny `step` takes the
/// surface `from` to the surface `to`. It has no rows.
ir::SharedTable dupire_tangent(const QuotedSurface& from, const QuotedSurface& to, double step,
                               ir::TableCache& cache);

/// The parts of those functions, for a table that has more than local volatility. With a `tail`, it
/// has more spans, for so many years from the last smile.
void fill_dupire_table(const QuotedSurface& surface, double tail, ir::Table& table);
void fill_dupire_tangent(const QuotedSurface& from, const QuotedSurface& to, double tail,
                         double step, ir::Table& tangent);
ir::SharedTable without_arbitrage(ir::SharedTable table);

/// The rows of a table from one smile's time to the next, which pass at `pace` a year.
struct RowSpan {
    double start;
    double end;
    int first_row;
    double pace;
    /// Whether its end comes nearer as time passes.
    bool ends_on_date;
};

/// The rows of each span of the surface's table. The last span serves all later times.
std::vector<RowSpan> row_spans(const QuotedSurface& surface, double tail);

/// The dated curve for `source`. A step's row is `row_intercept` + `row_pace`·its middle time, and
/// `span_end` is the time of the next smile.
ir::Curve span_curve(const QuotedSurface& surface, double tail, ir::Label::Source source);

/// Added to the row of a step's middle before it is rounded down. With a half, the middle one of an
/// odd number of steps would be a tie, which float and double could settle differently.
inline constexpr double to_nearest_row = 0.51;

class ir::SurfaceQuotes {
public:
    SurfaceQuotes(QuotedSurface quoted, double tail_years);

    /// Carries the adjoints of the surface's `table`, by copy, band and column, back to each
    /// volatility, then the logarithm of each forward, then each cash share. The result is by
    /// those, then copy.
    [[nodiscard]] std::vector<double> pull_back(const Table& table,
                                                std::span<const std::int64_t> adjoints,
                                                std::size_t copies) const;

    QuotedSurface surface;
    /// See `fill_dupire_table`.
    double tail;
    Smiles smiles;
    /// Set if the smiles have a calendar arbitrage.
    std::optional<FieldError> refusal;

private:
    /// The derivative of one number of the smiles in one quote.
    struct Entry {
        std::uint32_t number;
        float slope;
    };

    /// The smiles' derivatives, by quote. They are slow to make, so are kept from their first use.
    [[nodiscard]] const std::vector<std::vector<Entry>>& jacobian() const;

    mutable std::once_flag once_;
    mutable std::vector<std::vector<Entry>> jacobian_;
};

}  // namespace ulam
