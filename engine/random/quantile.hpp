#pragma once

namespace ulam {

/// Φ⁻¹, for 0 < probability < 1.
double normal_quantile(double probability);

/// The multiple of a standard error from 32 replicates that an honest estimate exceeds, on either
/// side, with this probability: Student's t.
double error_multiple(double probability);

}  // namespace ulam
