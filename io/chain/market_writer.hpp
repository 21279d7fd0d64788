#pragma once

#include "io/output/sink.hpp"
#include "models/market.hpp"

namespace ulam::io {

/// A calibrated market, as a market file. A calendar is the NYSE's, and no underlying is a future
/// or a quanto.
void write_calibrated_market(const Market& market, Sink& sink);

/// Of Heston or Bates, by their names. Other models have none.
std::vector<std::pair<std::string_view, double>> parameters_of(const Model& model);

}  // namespace ulam::io
