#pragma once

namespace ulam::page {

/// The plain rules are a phone's and a printer's: one column. A wide screen then fits the first
/// section to its height, and sets charts side by side.
/// The series' colours are those of Okabe and Ito, which the colour-blind can tell apart.
inline constexpr const char* style_sheet = R"(
html { font: clamp(15px, min(1.3vw, 2.45vh), 52px)/1.4 system-ui, "Segoe UI", Roboto, "Liberation Sans", sans-serif;
  color: #14202e; background: #fff; font-variant-numeric: tabular-nums;
  -webkit-text-size-adjust: 100%; -webkit-print-color-adjust: exact; print-color-adjust: exact }
body { margin: 0; padding: 0 1rem 1.5rem }
h1, h2, h3, p, li, dt, dd, figcaption, .x-title, .y-title { overflow-wrap: anywhere }
h1 { font-size: 1.5rem; line-height: 1.2; letter-spacing: -.01em; margin: .25rem 0 .8rem;
  text-wrap: balance }
h1 small, b small { font-size: .7em; font-weight: 400; color: #4a525e; white-space: nowrap }
b small { font-size: .6em; display: inline-block }
h2 { font-size: 1.4rem; margin: 2rem 0 .4rem; padding-bottom: .2rem; border-bottom: 2px solid #14202e }
h3 { font-size: 1.05rem; margin: 0 0 .4rem }
header { padding-top: 1.2rem }
header p { margin: 0; display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 1.2em }
header time { font-weight: 700; font-size: 1.15rem; color: #00609a }
header p small { margin-left: auto }
header b { font-size: 1.15rem; font-weight: 400; color: #14202e }
header p, footer, figcaption, dt, dd, .empty, .x-title, .y-title, .rest { color: #4a525e }
footer { margin-top: 2.5rem; font-size: .7rem }
footer code { display: block; overflow-wrap: anywhere }
figure { margin: 1rem 0; min-width: 0 }
figcaption { font-size: .8rem; margin-top: .4rem }

.plain { --ink: #0072b2; --wash: #f1f5f9 }
.good { --ink: #00795a; --wash: #e9f6f1 }
.warning { --ink: #a86d00; --wash: #fdf4de }
.bad { --ink: #c23b00; --wash: #fdebe3 }
.s0 { --ink: #0072b2 } .s1 { --ink: #e69f00 } .s2 { --ink: #009e73 } .s3 { --ink: #cc79a7 }
.s4 { --ink: #56b4e9 } .s5 { --ink: #d55e00 } .s6 { --ink: #000 }
.gain { --ink: #2f86c0; fill: var(--ink) } .loss { --ink: #e2711d; fill: var(--ink) }
.end { --ink: #44546a }
h1.bad { color: var(--ink) }

.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(10.5rem, 1fr));
  gap: .6rem; margin: 1rem 0 }
.figures div, .note, .list:not(.plain) { background: var(--wash); border-left: .25rem solid var(--ink);
  padding: .5rem .8rem }
.figures dt { font-size: .9rem }
.figures dd { margin: 0; font-size: .8rem }
.figures b { display: block; font-size: clamp(1.1rem, 4.4vw, 1.6rem); line-height: 1.25; color: #14202e }
.first .note { margin: 0 0 .4rem; padding: .2rem .8rem; font-size: .85rem }
.list { margin: 0; padding-left: 1.2rem; font-size: .85rem }
.list:not(.plain) { padding-left: 1.8rem }

.scroll { overflow-x: auto }
table { border-collapse: collapse; font-size: .9rem }
th, td { padding: .25em .6em; text-align: right; white-space: nowrap }
.table table { width: 100%; font-size: clamp(min(.8rem, 13px), 150vw / var(--letters), .9rem) }
.table th { border-bottom: 2px solid #4a525e; white-space: normal; vertical-align: bottom; line-height: 1.2 }
.table td { border-bottom: 1px solid #e3e6ea; vertical-align: top }
.table .text { text-align: left }
.table .text:not(:first-child) { padding-left: 1.2em }
.table .long { white-space: normal; overflow-wrap: anywhere; min-width: 16em }
tr.good, tr.warning, tr.bad { background: var(--wash) }
.ruled td { border-top: 2px solid #4a525e }
.total { font-weight: 700 }

.bars table { width: 100% }
.bars th { font-weight: 400; white-space: normal; width: 1%; padding: 0 .6em 0 0; line-height: 1.2 }
.bars th div { width: max-content; max-width: min(30vw, 22em); margin-left: auto;
  overflow-wrap: anywhere }
.bars tr:nth-child(even) { background: #f6f8fa }
.bars td { padding: 0 .3em 0 .8em; width: 1% }
.bars .bar { width: auto; min-width: 5em; height: 1.8em; padding: 0; position: relative }
.bars svg { position: absolute; top: 0; left: 0; width: 100%; height: 100% }
.bars .rest > * { font-style: italic; padding-top: .3em }

.waterfall ol { list-style: none; margin: 0; padding: 0; font-size: .9rem }
.waterfall li { display: flex; align-items: center; gap: .6em }
.waterfall span { width: 7em; text-align: right; line-height: 1.15 }
.waterfall .end { font-weight: 700 }
.waterfall li div { flex: 1; position: relative; height: 2em; margin-right: 7em }
.waterfall i { position: absolute; inset: 15% auto 15% var(--low); min-width: 2px;
  width: calc(var(--high) - var(--low)); background: var(--ink); --below: to right; --above: to left }
.waterfall b { position: absolute; left: 100%; width: 7em; line-height: 2em; text-align: right;
  white-space: nowrap }
.waterfall .cut-below i { background: linear-gradient(var(--below), #fff, var(--ink) 2em) }
.waterfall .cut-above i { background: linear-gradient(var(--above), #fff, var(--ink) 2em) }
.waterfall li:not(:last-child) div::after { content: ""; position: absolute; left: var(--after); top: 85%;
  height: 30%; border-left: 1px solid #14202e }

.heat table { width: 100%; font-size: clamp(.7rem, 135vw / var(--letters), .9rem) }
.heat .marked { font-weight: 700; box-shadow: inset 0 0 0 .15em #14202e }
.heat td { text-align: center; border: 2px solid #fff; padding: .5em .4em; color: #000 }
.heat thead th { text-align: center }
.heat th[scope=row] { position: sticky; left: 0; background: #fff; width: 1% }
.heat .title { font-weight: 400; color: #4a525e; vertical-align: bottom }
.ramp { display: flex; gap: .5em; justify-content: center; align-items: center; font-size: .85rem;
  margin-top: .5rem }
.ramp span { display: flex; border: 1px solid #c9ced6 }
.ramp i { width: 1.2em; height: .9em }

svg { overflow: visible }
.plot, .legend, .x-title, .y-title { font-size: .9rem }
.plot > svg { display: block; width: 100%; height: 15rem }
.x-title { text-align: center }
.grid { stroke: #e3e6ea } .axis { stroke: #6b7380 }
.tick { fill: #4a525e } .tick.x { text-anchor: middle } .tick.y { text-anchor: end }
.bin { stroke: #fff; stroke-width: .8 }
.level { stroke: #14202e; stroke-width: .1em; stroke-dasharray: .4em .25em }
.label { font-weight: 600; fill: #14202e; stroke: #fff; stroke-width: .25em; paint-order: stroke }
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

@media screen and (min-width: 900px) {
  body { padding: 0 2.4rem 2rem }
  h1 { font-size: 2.05rem }
  .first { display: flex; flex-direction: column; box-sizing: border-box; padding-bottom: 1rem }
  .first.charted { min-height: min(100vh, 48rem) }
  .charted .lead { flex: 1; display: flex; gap: 2rem; margin-top: .4rem }
  .charted .figures { flex: 0 0 15.5rem; display: flex; flex-direction: column; margin: 0 }
  .lead figure { flex: 1; display: flex; flex-direction: column; margin: 0 }
  .lead h3 { font-size: 1.15rem }
  .lead .plot { flex: 1; display: grid; font-size: 1rem }
  .lead .plot > svg { height: 0; min-height: max(100%, 10rem) }
  .lead .legend, .lead .x-title, .lead .y-title { font-size: 1rem }
  .lead .bars table { flex: 1; max-height: calc(var(--rows) * 7rem);
    font-size: clamp(.75rem, min(13.5rem / var(--rows), 58vw / var(--letters)), 1.3rem) }
  .lead .bars th { padding-left: .3em }
  .lead .bars th div { max-width: 40vw; white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
  .lead .bars .bar { height: auto }
  .lead .heat .scroll { flex: 1; display: grid }
  .lead .heat table { height: 100%;
    font-size: max(.6rem, min(1.3rem, 110vw / var(--letters), 12rem / var(--rows))) }
  .lead .heat td { padding: .1em .4em }
  .lead .heat thead tr { height: 1.5em }
  .lead .picture img { flex: 1; contain: size; width: 100%; max-height: none; object-fit: contain }

  .waterfall ol { flex: 1; display: flex; min-height: 16rem; padding-top: 1.8em;
    font-size: min(1.1rem, 12.5vw / var(--columns)) }
  .waterfall li { flex: 1; flex-direction: column-reverse; align-items: stretch; gap: 0 }
  .waterfall .end { flex: 1.25 }
  .waterfall span { width: auto; height: 2.4em; padding: .5em .3em 0; text-align: center;
    overflow-wrap: normal; border-top: 1px solid #c9ced6 }
  .waterfall li div { height: auto; margin: 0 }
  .waterfall i { inset: auto 12% var(--low); width: auto; height: calc(var(--high) - var(--low));
    min-height: 2px; --below: to top; --above: to bottom }
  .waterfall b { inset: auto -50% var(--high); width: auto; line-height: 1.7; text-align: center }
  .waterfall li:not(:last-child) div::after { inset: auto -12% var(--after) 88%; height: 0;
    border-left: 0; border-top: 1px solid #14202e }

  main { display: flex; flex-wrap: wrap; gap: 0 3rem }
  main > * { flex: 0 0 100%; min-width: 0; box-sizing: border-box }
  main > figure:not(.table, .heat) { flex: 1 1 40% }
  main > .narrow { flex: 0 0 calc(50% - 1.5rem) }
  main .bars th div { max-width: 15em }
  main .spare { display: none }
}
@media (max-width: 44rem) { .spare { display: none } }
@media print {
  html { font-size: 9.5pt }
  body { padding: 0 }
  figure:not(.table), tr, .figures { break-inside: avoid }
  h2, h3 { break-after: avoid }
  .scroll { overflow: visible }
  .table table { font-size: min(.75rem, 175vw / var(--letters)) }
  .table th, .table td { padding: .2em .35em }
  .table .text { white-space: normal }
  .table .long { min-width: 8em }
  .heat table { font-size: min(.9rem, 150vw / var(--letters)) }
}
)";

}  // namespace ulam::page
