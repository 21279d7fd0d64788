// One netting set's exposure, as its collateral threshold moves.

import { Channel } from "./ask.js";
import { frame, inYears } from "./chart.js";
import { amount, byId, count, element, figure, plusMinus, remarksOf, tile } from "./show.js";

export function exposureView(desk, devices) {
  const channel = new Channel("exposure", byId("exposure"));
  const slider = byId("threshold");
  /** The set's first answer without collateral, which fixes the axis and the slider's range. */
  let bare = null;
  let latest = null;

  const highest = (line) => d3.max(line.profile, (point) => Math.max(point.pfe, point.ee));
  const lowest = (line) => -d3.max(line.profile, (point) => point.ene);

  /** The slider's top is no collateral, and the rest runs from 0 to about the largest exposure. */
  function threshold() {
    if (!bare || slider.value === slider.max) return undefined;
    const top = Number(Math.max(highest(bare), -lowest(bare)).toPrecision(2));
    return (top * slider.valueAsNumber) / 100;
  }

  function draw() {
    if (!latest?.profile.length) return;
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

  function show(line, set, limit) {
    const [name, main] = line.cva ? ["CVA", line.cva] : ["Peak PFE", line.peak_pfe];
    const error = main && element("small", "", `${plusMinus(main.error)} ${desk.currency}`);
    byId("exposure-title").replaceChildren(...(main ? [`${name} `, figure(main.value, main.error), " ", error] : ["No trade can be measured"]));
    const terms = limit === undefined ? "with no collateral"
      : `with collateral beyond ${amount(limit, 10)} each way, and a margin period of ${count(Math.round(line.margin_days), "day")}`;
    byId("exposure-lead").textContent = `${set.name || "The book"}: ${count(set.trades, "trade")} ${terms}, on ${amount(line.paths, 10)} paths.`;
    byId("exposure-tiles").replaceChildren(tile("Peak PFE", "", line.peak_pfe), tile("Mean expected exposure", "", line.epe));
    const credit = line.cva ? [] : ["CVA needs this set’s credit curve: start ulam live with --credit FILE."];
    byId("exposure-remarks").textContent = [...remarksOf(line, "The exposure leaves out"), ...credit].join("\n");
  }

  function send() {
    const set = Number(byId("set").value);
    const limit = threshold();
    slider.previousElementSibling.textContent = limit === undefined ? "no collateral" : amount(limit, 10);
    slider.dataset.value = limit ?? "";
    byId("exposure-title").classList.add("stale");
    channel.send({ set, threshold: limit, device: devices.chosen }, (line) => {
      if (!line.profile) return byId("exposure-remarks").append(...remarksOf(line).map((text) => `\n${text}`));
      if (set !== Number(byId("set").value)) return;
      latest = line;
      if (limit === undefined && line.profile.length > 0) bare ??= line;
      slider.disabled = !bare;
      byId("exposure-title").classList.remove("stale");
      show(line, desk.sets[set], limit);
      draw();
    });
  }

  byId("set").append(...desk.sets.map((set, place) => new Option(set.name || "The book", place)));
  byId("set").addEventListener("change", () => {
    [bare, slider.value, slider.disabled] = [null, slider.max, true];
    send();
  });
  slider.disabled = true;
  slider.addEventListener("input", send);
  return { start: send, stop: () => channel.stop(), draw };
}
