#pragma once

#include "engine/exposure/netting.hpp"
#include "engine/exposure/results.hpp"
#include "io/document/document.hpp"
#include "models/market.hpp"

namespace ulam::commands {

/// Adds the tables of CVA's sensitivities, by netting set and in all. The market must outlive the
/// document.
void add_cva_greeks(const exposure::Request& request, const exposure::Exposure& exposure,
                    const Market& market, doc::Document& document);

}  // namespace ulam::commands
