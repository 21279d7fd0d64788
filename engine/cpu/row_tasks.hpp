#pragma once

#include "engine/rows/draws.hpp"

/// The work on rows that one thread does, compiled for the widest vectors that the processor has.
namespace ulam::rows {

/// For the stages before `Stage::fit`.
void do_task_on_cpu(Stage stage, const Work& work, unsigned task);

/// Fits one mark of a trade, after the later ones.
void fit_on_cpu(const Fit& fit, int mark, unsigned paths);

/// Writes one row of each of the blend's motions that has more than `step` steps, for a block of
/// paths. A negative `step` is a point of the skeleton. The streams' normals are `pitch` apart.
void blend_on_cpu(const Blend& blend, const float* weights, const float* normals, std::size_t pitch,
                  int step, int paths, float* draws);

}  // namespace ulam::rows
