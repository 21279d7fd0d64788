#pragma once

namespace ulam::page {

/// The series' colours are those of Okabe and Ito, which the colour-blind can tell apart.
inline constexpr const char* style_sheet = R"(
html { font: clamp(15px, 1.2vw, 26px)/1.45 system-ui, "Segoe UI", Roboto, "Liberation Sans", sans-serif;
  color: #1b1f24; background: #fff; font-variant-numeric: tabular-nums;
  -webkit-text-size-adjust: 100%; -webkit-print-color-adjust: exact; print-color-adjust: exact }
body { max-width: 68rem; margin: 0 auto; padding: 1.5rem 1rem }
h1, h2, h3, p, li, dt, dd, figcaption, .x-title, .y-title { overflow-wrap: anywhere }
h1 { font-size: 1.9rem; margin: 0 }
h2 { font-size: 1.35rem; margin: 2.2rem 0 .7rem; border-bottom: 1px solid #c9ced6 }
h3 { font-size: 1.05rem; margin: 0 0 .4rem }
header p { margin: .1rem 0 1.2rem }
header p, footer, figcaption, dt, dd, .empty, .x-title, .y-title, .rest { color: #4a525e }
footer { margin-top: 2.5rem; font-size: .85rem }
figure { margin: 1.4rem 0 }
figcaption { font-size: .9rem; margin-top: .4rem }

.plain { --ink: #0072b2; --wash: #f2f5f8 }
.good { --ink: #00795a; --wash: #e9f6f1 }
.warning { --ink: #a86d00; --wash: #fdf4de }
.bad { --ink: #c23b00; --wash: #fdebe3 }
.s0 { --ink: #0072b2 } .s1 { --ink: #e69f00 } .s2 { --ink: #009e73 } .s3 { --ink: #cc79a7 }
.s4 { --ink: #56b4e9 } .s5 { --ink: #d55e00 } .s6 { --ink: #000 }
.gain { fill: #2f86c0 } .loss { fill: #e2711d }

.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(10.5rem, 1fr));
  gap: .7rem; margin: 1rem 0 }
.figures div, .note, .list:not(.plain) { background: var(--wash); border-left: .25rem solid var(--ink);
  padding: .6rem .8rem }
.figures dd { margin: 0; font-size: .85rem }
.figures b { display: block; font-size: clamp(1.1rem, 4.4vw, 1.5rem); color: #1b1f24 }
.list { margin: 0; padding-left: 1.2rem }
.list:not(.plain) { padding-left: 1.8rem }

.scroll { overflow-x: auto }
table { border-collapse: collapse; font-size: .9rem }
th, td { padding: .25em .6em; text-align: right; white-space: nowrap }
.table table { width: 100% }
.table th { border-bottom: 2px solid #4a525e; white-space: normal; vertical-align: bottom }
.table td { border-bottom: 1px solid #e3e6ea; vertical-align: top }
.table .text { text-align: left }
.table .long { white-space: normal; overflow-wrap: anywhere; min-width: 16em }
tr.good, tr.warning, tr.bad { background: var(--wash) }
.ruled td { border-top: 2px solid #4a525e }
.total { font-weight: 700 }

.bars table { width: 100% }
.bars th { font-weight: 400; white-space: normal; width: 1%; padding: 0 .6em 0 0; line-height: 1.2 }
.bars th div { width: max-content; max-width: min(30vw, 22em); margin-left: auto;
  overflow-wrap: anywhere }
.bars tr:nth-child(even) { background: #f6f8fa }
.bars td { padding: 0 0 0 .8em; width: 1% }
.bars .bar { width: auto; padding: 0 }
.bars svg { display: block; width: 100%; height: 1.8em }
.bars .rest > * { font-style: italic; padding-top: .3em }

.heat table { width: 100% }
.heat td { text-align: center; border: 1px solid #fff; padding: .5em .4em; color: #000 }
.heat thead th { text-align: center }
.heat th[scope=row] { position: sticky; left: 0; background: #fff; width: 1% }
.heat .title { font-weight: 400; color: #4a525e; vertical-align: bottom }
.ramp { display: flex; gap: .5em; justify-content: center; align-items: center; font-size: .85rem;
  margin-top: .5rem }
.ramp span { display: flex; border: 1px solid #c9ced6 }
.ramp i { width: 1.2em; height: .9em }

svg { overflow: visible }
.plot, .legend, .x-title, .y-title { font-size: .9rem }
.plot > svg { display: block; width: 100%; height: clamp(13rem, 36vw, 20rem) }
.x-title { text-align: center }
.grid { stroke: #e3e6ea } .axis { stroke: #6b7380 }
.tick { fill: #4a525e } .tick.x { text-anchor: middle } .tick.y { text-anchor: end }
.bin { stroke: #fff; stroke-width: .4 }
.level { stroke: #1b1f24; stroke-width: .1em; stroke-dasharray: .4em .25em }
.label { font-weight: 600; fill: #1b1f24; stroke: #fff; stroke-width: .25em; paint-order: stroke }
.line, .error { fill: none; stroke: var(--ink); stroke-width: .16em; stroke-linejoin: round;
  vector-effect: non-scaling-stroke }
.error { stroke-width: .1em }
.dashed .line { stroke-dasharray: .5em .3em }
.band { fill: var(--ink); opacity: .2 }
circle { fill: var(--ink) }
.legend { display: flex; flex-wrap: wrap; justify-content: center; gap: .1em 1.4em;
  list-style: none; margin: .3rem 0 0; padding: 0 }
.legend svg { width: 1.9em; height: .8em; margin-right: .4em }

.picture img { display: block; max-width: 100%; max-height: 75vh; margin: auto }
html.screen { font-size: clamp(15px, 1.7vw, 44px) }
.screen body { max-width: 54rem }
.screen .plot > svg { height: clamp(13rem, 52vh, 22rem) }

@media (max-width: 44rem) { .spare { display: none } }
@media print {
  html { font-size: 9.5pt }
  body { max-width: none; padding: 0 }
  figure:not(.table), tr, .figures { break-inside: avoid }
  h2, h3 { break-after: avoid }
  .scroll { overflow: visible }
  .table table { font-size: .75rem }
  .table th, .table td { padding: .2em .35em }
  .table .text { white-space: normal }
  .table .long { min-width: 8em }
  .heat table { font-size: min(.9rem, 150vw / var(--letters)) }
}
)";

}  // namespace ulam::page
