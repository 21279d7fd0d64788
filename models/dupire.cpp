#include "models/dupire.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/limits.hpp"

namespace ulam {
namespace {

using ir::table_columns;
using Point = Smiles::Point;

/// Log-moneyness k has the column middle·(1 + k/(|k| + knee)), so the table covers every k, most
/// finely near the forward.
constexpr double middle = (table_columns - 2) / 2.0;
constexpr double knee = 0.3;

double moneyness_of(int column) {
    const double side = std::clamp(column / middle - 1, -0.999, 0.999);
    return knee * side / (1 - std::abs(side));
}

/// Local volatility jumps at each smile's time, so each span between two has its own rows, evenly
/// spaced from its start to its end. One more row serves all later times.
int rows_of(double span) { return std::clamp(static_cast<int>(span * 256) + 2, 5, 129); }

/// Dupire's local variance is ∂w/∂t over this, which is negative where the density is.
/// From J. Gatheral, "The Volatility Surface" (2006), equation 1.10.
double density_factor(double k, const Point& w) {
    const double lean = 1 - k * w.slope / (2 * w.value);
    return lean * lean - w.slope * w.slope / 4 * (1 / w.value + 0.25) + w.bend / 2;
}

float local_vol(double growth, double factor) {
    constexpr double least_factor = 0.01;
    const double variance = growth / (factor > least_factor ? factor : least_factor);
    return static_cast<float>(std::min(std::sqrt(std::max(variance, 0.0)), limits::vol));
}

ir::Table make_table(const Smiles& smiles) {
    const std::vector<double>& times = smiles.times();
    std::vector<std::vector<Point>> columns;
    columns.reserve(table_columns);
    for (int column = 0; column < table_columns; ++column) {
        columns.push_back(smiles.at(moneyness_of(column)));
    }
    ir::Table table;
    const auto add_row = [&](std::size_t smile, double span, double weight, bool from_today) {
        for (int column = 0; column < table_columns; ++column) {
            const double k = moneyness_of(column);
            const Point from = from_today ? Point{} : columns[column][smile - 1];
            const Point& to = columns[column][smile];
            const double factor = density_factor(k, {std::lerp(from.value, to.value, weight),
                                                     std::lerp(from.slope, to.slope, weight),
                                                     std::lerp(from.bend, to.bend, weight)});
            const double growth = (to.value - from.value) / span;
            table.values.push_back(local_vol(growth, factor));
            if ((factor > 0 && growth > -1e-9) || weight < 1 || !table.warnings.empty() ||
                !smiles.matters(smile, k)) {
                continue;
            }
            table.warnings.push_back(fmt::format(
                "the surface has a {} arbitrage near strike {:.4g} at time {:g}, which local "
                "volatility cannot reprice",
                factor > 0 ? "calendar" : "butterfly", smiles.strike(smile, k), times[smile]));
        }
    };
    for (std::size_t smile = 0; smile < times.size(); ++smile) {
        const double span = times[smile] - (smile == 0 ? 0 : times[smile - 1]);
        const int rows = rows_of(span);
        for (int row = 0; row < rows; ++row) {
            add_row(smile, span, std::max(row / (rows - 1.0), 1e-9), smile == 0);
        }
    }
    add_row(times.size() - 1, times.back(), 1, true);
    return table;
}

}  // namespace

std::function<Value(const Value&)> dupire_volatility(std::span<const Smiles> lanes,
                                                     Recorder& recorder, ir::TableCache& cache,
                                                     const Stretch& stretch) {
    std::vector<ir::SharedTable> tables;
    // Within a span, the row of time t is intercept + pace·t.
    std::vector<ir::Curve> intercepts;
    std::vector<ir::Curve> paces;
    for (const Smiles& smiles : lanes) {
        tables.push_back(cache.find(smiles.key(), [&] { return make_table(smiles); }));
        auto& intercept = intercepts.emplace_back(ir::Curve{ir::Curve::Kind::dated, {}}).nodes;
        auto& pace = paces.emplace_back(ir::Curve{ir::Curve::Kind::dated, {}}).nodes;
        double start = 0;
        double first_row = 0;
        for (const double end : smiles.times()) {
            const int rows = rows_of(end - start);
            pace.push_back({end, (rows - 1) / (end - start)});
            intercept.push_back({end, first_row - pace.back().quote * start});
            first_row += rows;
            start = end;
        }
        pace.push_back({2 * limits::years, 0});
        intercept.push_back({2 * limits::years, first_row});
    }
    const Value pace = recorder.curves(std::move(paces))(stretch.end);
    const Value intercept = recorder.curves(std::move(intercepts))(stretch.end);
    const Value dt = stretch.step_length();
    // The half makes it the nearest row.
    const Value row =
        pace * dt * stretch.step + (intercept + pace * (stretch.start - dt / 2) + 0.5);
    return [row, table = recorder.tables(std::move(tables))](const Value& k) {
        return table(row, middle * (k / (abs(k) + knee)) + middle);
    };
}

}  // namespace ulam
