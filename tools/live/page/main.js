// The page's frame: the desk, the switch between devices, and the view that is shown.

import { ask } from "./ask.js";
import { bookView } from "./book.js";
import { exposureView } from "./exposure.js";
import { replayView } from "./replay.js";
import { scriptView } from "./script.js";
import { brief, byId, count, day } from "./show.js";

function open(desk) {
  const name = desk.made_up ? "a made-up desk" : desk.name;
  const parts = [desk.date && day(desk.date), count(desk.trades.length, "trade"), name];
  byId("subject").textContent = parts.filter(Boolean).join(" · ");
  const warned = desk.warned > 0 && `${count(desk.warned, "warning")} about the trades: see the terminal`;
  byId("hardware").textContent = [`CPU: ${desk.cpu}`, desk.gpu && `GPU: ${desk.gpu}`, warned].filter(Boolean).join(" · ");

  const devices = {
    chosen: desk.gpu ? "gpu" : "cpu",
    showRate(device, rate) {
      if (rate) byId(device).lastElementChild.textContent = `${brief(rate, "long", 2)} paths/s`;
    },
  };
  const views = {
    book: bookView(desk, devices),
    replay: replayView(desk, devices),
    exposure: exposureView(desk, devices),
    script: scriptView(desk, devices),
  };
  const tabs = [...document.querySelectorAll("nav button")];
  let shown = "book";

  function show(view, device) {
    views[shown].stop();
    [shown, devices.chosen] = [view, device];
    for (const tab of tabs) {
      tab.ariaPressed = tab.dataset.view === view;
      byId(tab.dataset.view).hidden = tab.dataset.view !== view;
    }
    for (const one of ["gpu", "cpu"]) byId(one).ariaPressed = one === device;
    views[view].start();
  }

  for (const tab of tabs) tab.addEventListener("click", () => show(tab.dataset.view, devices.chosen));
  for (const one of ["gpu", "cpu"]) byId(one).addEventListener("click", () => show(shown, one));
  byId("gpu").disabled = !desk.gpu;
  if (!desk.gpu) byId("gpu").lastElementChild.textContent = "none here";
  addEventListener("resize", () => views[shown].draw());
  show(shown, devices.chosen);
}

ask("desk", {}, (line) => {
  if (line.trades) open(line);
  if (line.error) byId("subject").textContent = line.error;
});
