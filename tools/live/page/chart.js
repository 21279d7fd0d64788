// The frame of a chart: its scales and axes, drawn by D3 at the size that its SVG has now.

import { brief } from "./show.js";

export const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

/** Clears `svg`, and returns the scales and the group to draw in. */
export function frame(svg, { xs, ys, xTicks, xFormat = String, yFormat = (y) => brief(y), left = 3.6 }) {
  const { width, height } = svg.getBoundingClientRect();
  const x = d3.scaleLinear(xs, [left * rem(), width - rem()]);
  const y = d3.scaleLinear(ys[0] < ys[1] ? ys : [ys[0] - 1, ys[0] + 1], [height - 1.8 * rem(), rem()]).nice(6);
  const root = d3.select(svg);
  root.selectAll("*").remove();
  const [first, last] = x.range();
  root.append("g").attr("transform", `translate(${first},0)`)
    .call(d3.axisLeft(y).ticks(6).tickSize(first - last).tickPadding(8).tickFormat(yFormat));
  root.append("g").attr("transform", `translate(0,${y.range()[0]})`)
    .call(d3.axisBottom(x).tickValues(xTicks ?? x.ticks(6)).tickPadding(6).tickFormat(xFormat));
  const plot = root.append("g");
  return { x, y, plot, draw: (className, d) => plot.append("path").attr("class", className).attr("d", d) };
}

/** One path for many bars, each `[place, value]` and `width` places wide. */
export function bars({ x, y }, points, width) {
  const pixels = Math.max(x(width) - x(0), 1);
  return points.map(([place, value]) => `M${x(place) - pixels / 2},${y(0)}V${y(value)}h${pixels}V${y(0)}Z`).join("");
}

export const inYears = (years) => (years === 0 ? "today" : `${years} y`);
