#include "io/markets/correlation_repair.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "io/markets/nearest_correlation.hpp"
#include "models/base/limits.hpp"
#include "models/market/correlation.hpp"
#include "models/market/currencies.hpp"
#include "models/rates/spot_variance.hpp"

namespace ulam::io {
namespace {

/// `entry_at` names an entry by its row and column.
std::string repair(const std::string& field, Matrix& matrix,
                   const std::function<std::string(std::size_t, std::size_t)>& entry_at) {
    if (matrix.size() > limits::repaired_rows) {
        throw FieldError(field, fmt::format("is not positive semi-definite, and has {} "
                                            "rows; the limit for a repair is {}",
                                            matrix.size(), limits::repaired_rows));
    }
    Matrix nearest = nearest_correlation(matrix);
    const auto move_of = [&](std::size_t i, std::size_t j) {
        return std::abs(nearest[i][j] - matrix[i][j]);
    };
    double squares = 0;
    std::size_t row = 0;
    std::size_t column = 0;
    for (std::size_t i = 0; i < matrix.size(); ++i) {
        for (std::size_t j = i + 1; j < matrix.size(); ++j) {
            squares += 2 * move_of(i, j) * move_of(i, j);
            if (move_of(i, j) > move_of(row, column)) std::tie(row, column) = std::pair(i, j);
        }
    }
    const std::string distance = fmt::format(
        "at a Frobenius distance of {:.3g}; {} moves most, from {:g} to {:g}", std::sqrt(squares),
        entry_at(row, column), matrix[row][column], nearest[row][column]);
    if (move_of(row, column) > limits::correlation_repair) {
        throw FieldError(
            field, fmt::format("is too far from positive semi-definite to repair: the nearest "
                               "valid matrix is {}, and the limit for a move is {}",
                               distance, limits::correlation_repair));
    }
    matrix = std::move(nearest);
    return field +
           ": is not positive semi-definite, and is replaced by the nearest valid "
           "matrix, " +
           distance;
}

/// The matrix's underlyings, and then the other drivers of `correlations`. A pair and its inverse
/// are one.
std::vector<std::string> drivers_of(const Market& market) {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < market.correlation.size(); ++i)
        names.push_back(market.underlyings[i].name);
    for (const DriverCorrelation& entry : market.correlations) {
        for (const std::string& name : entry.between) {
            const auto is_it = [&](const std::string& known) {
                return rates::likeness(market, known, name) != 0;
            };
            if (std::ranges::none_of(names, is_it)) names.push_back(name);
        }
    }
    return names;
}

}  // namespace

std::string repair_matrix(Matrix& matrix) {
    return repair("correlation", matrix, [](std::size_t row, std::size_t column) {
        return fmt::format("row {}, column {}", row + 1, column + 1);
    });
}

std::optional<std::string> repair_drivers(Market& market) {
    const std::vector<std::string> names = drivers_of(market);
    const std::size_t listed = market.correlation.size();
    Matrix whole(names.size(), std::vector<double>(names.size(), 1));
    for (std::size_t i = 0; i < names.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            whole[i][j] = whole[j][i] =
                i < listed ? market.correlation[i][j]
                           : rates::driver_correlation(market, names[i], names[j]).value_or(0);
        }
    }
    if (is_semi_definite(whole)) return std::nullopt;
    std::string done = repair("correlations", whole, [&](std::size_t row, std::size_t column) {
        return fmt::format("that of {} with {}", names[row], names[column]);
    });
    const auto is_share = [&](const std::string& name) {
        return !pair_in(market, name) &&
               std::ranges::count(market.underlyings, name, &Underlying::name) > 0;
    };
    std::vector<DriverCorrelation> entries;
    for (std::size_t i = 0; i < names.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            if (i < listed) {
                market.correlation[i][j] = market.correlation[j][i] = whole[i][j];
            } else if (rates::driver_correlation(market, names[i], names[j]) ||
                       !is_share(names[i]) || !is_share(names[j])) {
                // Two shares have no default, so a correlation that they lack stays missing.
                entries.push_back({{names[j], names[i]}, whole[i][j]});
            }
        }
    }
    market.correlations = std::move(entries);
    return done;
}

}  // namespace ulam::io
