#pragma once

#include "engine/calibration/chain.hpp"

namespace ulam::calibration {

/// In order of time. `uses` gets an entry for each quote, which says if it is left out.
std::vector<Slice> slices_of(const Chain& chain, const Timeline& timeline, std::vector<Use>& uses);

/// Gives a slice that has its forward its smile, which is empty if too few quotes are left.
void imply_smile(const Chain& chain, const Timeline& timeline, Slice& slice,
                 std::vector<Use>& uses);

}  // namespace ulam::calibration
