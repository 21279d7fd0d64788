#pragma once

#include "io/page/scale.hpp"

/// What the parts of a page share. Plots place everything in percent, so that they stretch to any
/// screen while their text keeps its size.
namespace ulam::page {

std::string_view class_of(Tone tone);

/// A title, `content`, and under it the caption and the `remarks`.
Markup figure(std::string_view kind, std::string_view title, std::string_view caption,
              const Markup& content, const std::vector<std::string>& remarks);

/// In place of a chart with no data.
Markup nothing_to_draw();

/// Says that so many values were not drawn, if there were any.
void remark_on_undrawn(std::size_t count, std::vector<std::string>& remarks);

/// Axes and a grid behind `marks`, with room above for so many lines of labels.
Markup plot(std::string_view title, const Scale& x, const Scale& y, const Markup& marks,
            int lines_above = 0);

}  // namespace ulam::page
