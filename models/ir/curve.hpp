#pragma once

#include <cstdint>
#include <vector>

namespace ulam::ir {

/// The table behind `Op::lookup`. Rates and variances are integrals over time, zero today and
/// linear between nodes.
struct Curve {
    enum class Kind : std::uint8_t {
        rate,      ///< quote·time at a node; past the last, the last forward rate goes on
        variance,  ///< quote²·time at a node; past the last, the last volatility goes on
        dated,     ///< the quote of the next node, or of the last
    };
    struct Node {
        double time;
        double quote;
    };

    Kind kind;
    std::vector<Node> nodes;

    [[nodiscard]] double at(double time) const;

    /// The times at which the slope may change.
    void append_kinks(std::vector<double>& times) const;
};

}  // namespace ulam::ir
