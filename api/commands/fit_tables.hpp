#pragma once

#include "engine/calibration/calibrate.hpp"
#include "io/chain/chain_reader.hpp"
#include "io/document/document.hpp"

namespace ulam::commands {

/// Adds what `calibrate` says of its fit: tables, notes and charts, which refer to the arguments.
void add_fit(std::span<const io::ChainFile> files, const calibration::Calibration& calibration,
             doc::Document& document);

}  // namespace ulam::commands
