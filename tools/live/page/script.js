// A payoff script that is priced as it is typed, with its errors at their places.

import { Channel } from "./ask.js";
import { frame, inYears } from "./chart.js";
import { examples } from "./examples.js";
import { amount, byId, duration, element, figure, plusMinus, remarksOf } from "./show.js";

/** Milliseconds without a key, after which the script is sent. */
const pause = 250;

export function scriptView(desk, devices) {
  const channel = new Channel("script", byId("script"));
  const source = byId("source");
  const choices = [...document.querySelectorAll(".underlying")];
  let drawn = null;
  let typing = null;

  function draw() {
    if (!drawn) return;
    const { spots, years, names } = drawn;
    byId("paths-caption").replaceChildren(
      `${spots[0].length} paths`, ...names.map((name, asset) => element("span", `key tint-${asset}`, name)));
    const chart = frame(byId("paths"), {
      xs: [0, years],
      ys: d3.extent(spots.flat(2)),
      xFormat: inYears,
      yFormat: (share) => `${Math.round(100 * share)}%`,
    });
    const line = d3.line().x((_, step, path) => chart.x((years * step) / (path.length - 1))).y((share) => chart.y(share));
    spots.forEach((paths, asset) => chart.draw(`line thin tint-${asset}`, paths.map(line).join("")));
  }

  /** Marks the word at which `message` points, as in "script: text:3:14: cause". */
  function mark(message) {
    const [, row, column, cause] = message.match(/^script: text:(\d+):(\d+): (.*)/) ?? [];
    if (!cause) return false;
    const lines = source.value.split("\n");
    const letters = [...(lines[row - 1] ?? "")];
    const before = lines.slice(0, row - 1).map((text) => `${text}\n`).join("") + letters.slice(0, column - 1).join("");
    const word = letters.slice(column - 1).join("").match(/^\w+|^./u)?.[0] ?? " ";
    byId("marks").replaceChildren(before, element("mark", "", word), "\n", element("aside", "", cause));
    byId("script-lead").textContent = `Line ${row}, column ${column}: ${cause}`;
    return true;
  }

  function send() {
    const names = choices.map((choice) => choice.value).filter((name) => name !== "");
    const years = Number(byId("years").value);
    const script = source.value;
    let first = null;
    byId("script-title").classList.add("stale");
    channel.send({ script, underlyings: names, years, device: devices.chosen }, (line, ms) => {
      if (script !== source.value || !channel.isCurrent) return;
      if (line.spots) {
        drawn = { spots: line.spots, years, names };
        return draw();
      }
      if (line.end) return byId("script-remarks").append(...remarksOf(line));
      byId("script-title").classList.remove("stale");
      if (!("price" in line)) {
        byId("script-remarks").textContent = "";
        if (first) return byId("script-remarks").append(line.error);
        byId("script-title").replaceChildren(element("span", "loss", "No price"));
        if (!mark(line.error)) byId("script-lead").textContent = line.error;
        return;
      }
      first ??= duration(ms);
      byId("script-title").replaceChildren(
        "Price ", figure(line.price, line.std_error), " ", element("small", "", `${plusMinus(line.std_error)} ${line.currency}`));
      byId("script-lead").textContent = `On ${amount(line.paths, 10)} paths. Compiled and first priced in ${first}.`;
      byId("script-remarks").textContent = remarksOf(line).join("\n");
    });
  }

  function change() {
    byId("marks").replaceChildren();
    byId("script-title").classList.add("stale");
    clearTimeout(typing);
    typing = setTimeout(send, pause);
  }

  choices.forEach((choice, place) => {
    choice.append(...(place > 0 ? [new Option("–", "")] : []), ...desk.underlyings.map((name) => new Option(name, name)));
    choice.value = (place < (desk.made_up ? 2 : 1) && desk.underlyings[place]) || "";
  });
  byId("example").append(...Object.keys(examples).map((name) => new Option(name)));
  byId("example").addEventListener("change", () => (source.value = examples[byId("example").value]));
  source.value = examples[byId("example").value];
  for (const choice of [byId("example"), byId("years"), ...choices]) choice.addEventListener("change", change);
  source.addEventListener("input", change);
  source.addEventListener("scroll", () => {
    byId("marks").style.translate = `${-source.scrollLeft}px ${-source.scrollTop}px`;
  });
  return { start: send, stop: () => (clearTimeout(typing), channel.stop()), draw };
}
