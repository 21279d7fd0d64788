#pragma once

#include "engine/greeks/inputs.hpp"

namespace ulam {

/// Records control variates for the noisiest Greeks, after a trade's own code. Each is a sum of the
/// derivatives in some new quotes, and is returned as their weights, or as none if it cannot be
/// had.
class ControlRecorder {
public:
    /// It holds the recording's program and inputs until it goes. `price` is the trade's.
    ControlRecorder(Recording& recording, const Grid& grid, double price);
    ControlRecorder(const ControlRecorder&) = delete;
    ControlRecorder& operator=(const ControlRecorder&) = delete;
    ~ControlRecorder();

    /// Theta's noise is a path's delta times the normals of the steps that shorten, over the root
    /// of their length. A rotation takes that term away. In its place, the part of delta that comes
    /// from each date has the noise of all the time until that date, which is far less.
    InputWeights for_theta(const Shortening& shortening, DrawControls& controls);

    /// A spot or a rate moves the later dates much as a drift in the spot's normals does, so the
    /// derivative in that drift has nearly the same noise. Its mean is also that of a likelihood
    /// ratio, which has no sharp density in it. There is one for each underlying.
    std::vector<InputWeights> by_steady_drift(DrawControls& controls);
    /// The same by a drift that fades in the first third of the trade's life, which suits gamma
    /// better: its likelihood ratio has more noise, and it misses less of the early dates'.
    std::vector<InputWeights> by_early_drift(DrawControls& controls);

private:
    Value by_segment(const std::function<double(std::size_t place, double step_length)>& number);
    ir::Id unread_quotes(int count);
    std::vector<InputWeights> drift(const Value& weight, DrawControls& controls);
    [[nodiscard]] ir::Instruction instruction(ir::Id id) const {
        return recorder_.program.code[id];
    }

    Recording& recording_;
    const Grid& grid_;
    double price_;
    Recorder recorder_{true};
    /// The normals that drive the spots.
    ir::Id normals_;
};

}  // namespace ulam
