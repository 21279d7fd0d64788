// One netting set's exposure, as its collateral threshold moves.

import { Channel } from "./ask.js";
import { frame, inYears } from "./chart.js";
import { amount, byId, count, element, figure, plusMinus, remarksOf, tile } from "./show.js";

function termsOf(line) {
  if (!("margin_days" in line)) return "with no collateral";
  const posts = (who, beyond) => (beyond === null ? `${who} never post` : `${who} post beyond ${amount(beyond, 10)}`);
  const sides = line.threshold === line.own_threshold ? posts("both", line.threshold)
    : `${posts("they", line.threshold)} and ${posts("we", line.own_threshold)}`;
  return `where ${sides}, with a margin period of ${count(Math.round(line.margin_days), "day")}`;
}

export function exposureView(desk, devices) {
  const channel = new Channel("exposure", byId("exposure"));
  const slider = byId("threshold");
  /** The set's first answer without collateral, which fixes the axis and the slider's range. */
  let bare = null;
  let latest = null;
  /** Whether the set has its own terms, in place of the slider's. */
  let isAgreed = false;

  const highest = (line) => d3.max(line.profile, (point) => Math.max(point.pfe, point.ee));
  const lowest = (line) => -d3.max(line.profile, (point) => point.ene);

  /** The slider's top is no collateral, and the rest runs from 0 to about the largest exposure. */
  function threshold() {
    if (!bare || slider.value === slider.max) return undefined;
    const top = Number(Math.max(highest(bare), -lowest(bare)).toPrecision(2));
    return (top * slider.valueAsNumber) / 100;
  }

  function draw() {
    if (!latest?.profile.length) return byId("fan").replaceChildren();
    const { profile } = latest;
    const both = [bare ?? latest, latest];
    const chart = frame(byId("fan"), {
      xs: [0, profile.at(-1).time],
      ys: [d3.min(both, lowest), d3.max(both, highest)],
      xFormat: inYears,
    });
    const { x, y } = chart;
    const area = (height) => d3.area().x((point) => x(point.time)).y0(y(0)).y1((point) => y(height(point)))(profile);
    chart.draw("area pfe", area((point) => point.pfe));
    chart.draw("area ee", area((point) => point.ee));
    chart.draw("area ene", area((point) => -point.ene));
    chart.draw("line bare", d3.line().x((point) => x(point.time)).y((point) => y(point.uncollateralised_ee))(profile));
  }

  function show(line, set) {
    const [name, main] = line.cva ? ["CVA", line.cva] : ["Peak PFE", line.peak_pfe];
    const error = main && element("small", "", `${plusMinus(main.error)} ${desk.currency}`);
    byId("exposure-title").replaceChildren(...(main ? [`${name} `, figure(main.value, main.error), " ", error] : ["No trade can be measured"]));
    byId("exposure-lead").textContent = `${set.name || "The book"}: ${count(set.trades, "trade")} ${termsOf(line)}, on ${amount(line.paths, 10)} paths.`;
    byId("exposure-tiles").replaceChildren(tile("Peak PFE", "", line.peak_pfe), tile("Mean expected exposure", "", line.epe));
    const credit = line.cva || !main ? [] : ["CVA needs this set’s credit curve: start ulam live with --credit FILE."];
    byId("exposure-remarks").textContent = [...remarksOf(line, "The exposure leaves out"), ...credit].join("\n");
  }

  function send() {
    const set = Number(byId("set").value);
    const limit = isAgreed ? undefined : threshold();
    const terms = isAgreed && bare ? "agreed" : undefined;
    const position = limit === undefined ? "no collateral" : amount(limit, 10);
    slider.previousElementSibling.textContent = isAgreed ? "as agreed" : position;
    slider.dataset.value = limit ?? "";
    byId("agreed").ariaPressed = isAgreed;
    byId("exposure-title").classList.add("stale");
    channel.send({ set, threshold: limit, terms, device: devices.chosen }, (line) => {
      if (set !== Number(byId("set").value)) return;
      if (!line.profile) return byId("exposure-remarks").append(...remarksOf(line).map((text) => `\n${text}`));
      if (!bare && line.profile.length > 0) {
        bare = line;
        slider.disabled = false;
        if (isAgreed) return send();
      }
      latest = line;
      byId("exposure-title").classList.remove("stale");
      show(line, desk.sets[set]);
      draw();
    });
  }

  function choose() {
    isAgreed = desk.sets[byId("set").value].has_terms;
    byId("agreed").hidden = !isAgreed;
    [bare, latest, slider.value, slider.disabled] = [null, null, slider.max, true];
    for (const part of ["fan", "exposure-tiles", "exposure-lead", "exposure-remarks"]) byId(part).replaceChildren();
  }

  byId("set").append(...desk.sets.map((set, place) => new Option(set.name || "The book", place)));
  choose();
  byId("set").addEventListener("change", () => (choose(), send()));
  byId("agreed").addEventListener("click", () => ((isAgreed = true), send()));
  slider.addEventListener("input", () => ((isAgreed = false), send()));
  return { start: send, stop: () => channel.stop(), draw };
}
