#pragma once

// Minimax fits for float, highest power first, with the worst error of each as evaluated in
// float. GPU kernels include this file, so it includes nothing.

namespace ulam::polynomials {

/// (2ˣ − 1)/x for |x| ≤ ½. 2ˣ is within 1.3e-7, relative.
constexpr float exp2[] = {0.00132647273F, 0.00967151299F, 0.0555073358F, 0.240222424F,
                          0.693147004F};

/// log₂(1 + x)/x for √½ ≤ 1 + x ≤ √2, within 1.2e-7.
constexpr float log2[] = {0.129264206F,  -0.208933771F, 0.215212271F,  -0.238675684F, 0.287939101F,
                          -0.360716254F, 0.480910271F,  -0.721347213F, 1.44269502F};

/// sin(πx)/x and (cos(πx) − 1)/x², in x², for |x| ≤ ½. Sine and cosine are within 1.3e-7.
constexpr float sin_pi[] = {0.0772201344F, -0.59804517F, 2.55003142F, -5.16770697F, 3.1415925F};
constexpr float cos_pi[] = {0.220080659F, -1.33209383F, 4.05845118F, -4.93479538F};

/// Φ(−x)·exp(x²/2)/t, in t − ½, with t = 1/(1 + 0.3x), for 0 ≤ x ≤ 13. Within 2e-7, relative.
constexpr float normal_tail_scale = 0.3F;
constexpr float normal_tail[] = {0.0361948311F, -0.0326963067F, -0.077993542F, 0.0288124438F,
                                 0.22210817F,   0.34620446F,    0.329158694F,  0.221970588F};

/// Φ⁻¹(u)/(2u − 1) with w = −log₂(4u(1 − u)): in w − 3.5 up to w = 7, and in √w − 4 from there
/// to 31, the end of a 32-bit word. Within 3.1e-7, relative.
constexpr float quantile_switch = 7;
constexpr float quantile_centre[] = {3.31517818e-08F, -5.28712519e-07F, -5.7954361e-07F,
                                     7.14091002e-05F, -0.000621348969F, -0.00264373049F,
                                     0.242357522F,    2.09747553F};
constexpr float quantile_tail[] = {
    1.34152488e-05F, -1.65011224e-05F, -0.00012475955F, 0.000419566641F, -0.000731915294F,
    0.0012471315F,   -0.00248489249F,  0.00447753724F,  1.18453646F,     4.47536135F};

}  // namespace ulam::polynomials
