#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/random/bridge.hpp"
#include "engine/rows/records.hpp"

namespace ulam::rows {

/// The normals that all the simulations of a netting set share. A motion is a weighted sum of
/// independent streams, and has a normal for each step.
struct Draws {
    struct Motion {
        /// The weights are of the streams from this one on.
        std::size_t first_stream;
        std::vector<double> weights;
    };

    /// Philox's number for each stream.
    std::vector<std::uint32_t> streams;
    std::vector<Motion> motions;
    int steps = 0;
    /// With knots, Sobol points place each motion's skeleton.
    Bridge bridge = {};
    /// The first streams may be given, and not drawn. They lie on the device by step, stream and
    /// path, and go with no bridge.
    unsigned given_streams = 0;
    const float* given = nullptr;
};

/// The rows that some of a `Draws`' motions take, as far as they are needed.
struct DrawLayout {
    /// `steps` has an entry for each motion.
    DrawLayout(const Draws& draws, std::span<const int> steps);

    /// By motion. Its skeleton's points lie just before it.
    std::vector<std::uint32_t> first_rows;
    /// One more than the motions take, since a simulation reads a step ahead.
    std::size_t rows = 1;
    int points = 0;
    std::vector<Blend> blends;
    std::vector<float> weights;
};

}  // namespace ulam::rows
