#pragma once

#include "io/files/record.hpp"
#include "io/markets/market_reader.hpp"

/// The parts of a market that rate products need. The readers throw `FieldError`.
namespace ulam::io {

/// Whether a `rate` is a curve's name, and not a number or pillars.
bool names_a_curve(const Node& rate);

/// Reads `curves`, `indices`, `hull_white` and `volatilities`, and builds the curves. The
/// currencies must have been read.
void read_curves(Record& record, std::string_view file, Notation notation, bool is_rolled,
                 MarketReading& reading);

/// Reads `correlations`. The underlyings must have been read.
void read_driver_correlations(Record& record, MarketReading& reading);

}  // namespace ulam::io
