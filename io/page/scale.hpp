#pragma once

#include <limits>
#include <string>
#include <vector>

#include "io/page/charts.hpp"

namespace ulam::page {

/// Whether an axis of this kind has a place for it.
bool can_draw(double value, Axis::Kind kind = Axis::Kind::linear);

/// The least of 1, 2 and 5 times a power of ten that is at least `least`.
double round_step(double least);

struct Extent {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();

    void include(double value);
    [[nodiscard]] bool empty() const { return low > high; }
};

struct Tick {
    double value;
    std::string label;
};

/// Places values along an axis, with a little room at either end.
class Scale {
public:
    /// `extent` holds values that `can_draw`, at least one.
    Scale(const Axis& axis, Extent extent);

    /// In percent of the axis, from its low end, and held within it.
    [[nodiscard]] double place(double value) const;
    [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }
    [[nodiscard]] const Axis& axis() const { return axis_; }

private:
    Axis axis_;
    /// Logarithms, on such an axis.
    double low_;
    double high_;
    std::vector<Tick> ticks_;
};

}  // namespace ulam::page
