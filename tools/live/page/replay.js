// A history replayed on today's book: each day's profit against the VaR of the year before it.

import { Channel } from "./ask.js";
import { bars, frame } from "./chart.js";
import { amount, byId, count, day, element, figure, inWords, plusMinus, remarksOf } from "./show.js";

/** Milliseconds for which a replayed day is shown, however soon the engine has the next. */
const pace = 70;
const listedTrades = 9;

export function replayView(desk, devices) {
  const channel = new Channel("replay", byId("replay"));
  const drill = new Channel("day", byId("day-trades"));
  let outline = null;
  let days = [];
  let shown = 0;
  let chosen = null;
  let ticker = null;

  const isBreach = (one) => one.var !== null && -one.pnl > one.var;

  function draw() {
    if (!outline) return;
    const seen = days.slice(0, shown);
    const tested = seen.filter((one) => one.var !== null);
    const reach = [0, ...seen.map((one) => one.pnl), ...tested.map((one) => -one.var)];
    const chart = frame(byId("days-chart"), {
      xs: [-1, outline.dates.length],
      ys: d3.extent(reach),
      xTicks: d3.range(20, outline.dates.length - 10, 65),
      xFormat: (place) => day(outline.dates[place]),
    });
    const { x, y } = chart;
    const drawBars = (className, some) => chart.draw(`area ${className}`, bars(chart, some.map((one) => [one.day, one.pnl]), 0.8));
    drawBars("calm", seen.filter((one) => one.var === null));
    drawBars("ee", tested.filter((one) => !isBreach(one)));
    drawBars("breach", tested.filter(isBreach));
    chart.draw("line var", d3.line().curve(d3.curveStep).x((one) => x(one.day)).y((one) => y(-one.var))(tested));
    const [bottom, top] = y.range();
    chart.plot.selectAll("rect").data(seen).enter().append("rect")
      .attr("class", (one) => `target${one.day === chosen ? " chosen" : ""}${isBreach(one) ? " breach" : ""}`)
      .attr("x", (one) => x(one.day - 0.5)).attr("width", x(1) - x(0)).attr("y", top).attr("height", bottom - top)
      .attr("data-date", (one) => outline.dates[one.day]).attr("data-pnl", (one) => one.pnl).attr("data-var", (one) => one.var);
    // A bar is too thin to hit from a stage, so a tail day nearby takes the click.
    byId("days-chart").onpointerdown = (event) => {
      const place = x.invert(event.clientX - byId("days-chart").getBoundingClientRect().left);
      const near = seen.filter((one) => Math.abs(one.day - place) < (isBreach(one) ? 2.5 : 0.5));
      const distance = (one) => Math.abs(one.day - place) + (isBreach(one) ? 0 : 3);
      if (near.length > 0) open(near.sort((a, b) => distance(a) - distance(b))[0].day);
    };
  }

  function tell() {
    const last = days[shown - 1];
    const tested = days.slice(outline.window, shown);
    if (tested.length === 0) {
      byId("replay-title").textContent = `Revaluing the year before: ${shown} of ${outline.window} days`;
      return;
    }
    const breaches = tested.filter(isBreach).length;
    byId("replay-title").replaceChildren(
      `${day(outline.dates[last.day])}: VaR broken on `,
      element("span", breaches > tested.length / 100 ? "loss" : "", `${breaches} of ${count(tested.length, "day")}`), " ",
      element("small", "", `${(tested.length / 100).toFixed(1)} expected`));
    const worst = tested.reduce((a, b) => (b.pnl < a.pnl ? b : a));
    byId("replay-lead").textContent =
      `Today’s book under each day’s moves. VaR is now ${amount(last.var, 10)} ${desk.currency}. ` +
      `The worst day, ${day(outline.dates[worst.day])}, made ${amount(worst.pnl, worst.pnl_error)} ${plusMinus(worst.pnl_error)}.`;
  }

  function tick() {
    if (!outline || shown === days.length) return;
    shown = Math.max(shown + 1, Math.min(days.length, outline.window));
    tell();
    draw();
  }

  function open(place) {
    chosen = place;
    draw();
    drill.send({ day: place, device: devices.chosen }, (line) => {
      if (line.error) byId("day-title").textContent = line.error;
      if (!line.by_trade) return;
      const sign = line.pnl < 0 ? 1 : -1;
      const order = d3.range(desk.trades.length).filter((i) => line.by_trade[i] !== null)
        .sort((a, b) => sign * (line.by_trade[a] - line.by_trade[b]));
      const row = (name, note, pnl) =>
        element("tr", "", element("td", "", name, element("small", "", note)),
          element("td", pnl < 0 ? "loss" : "gain", figure(pnl, line.pnl_error || 10, { signed: true })));
      const rest = order.slice(listedTrades);
      byId("day-title").replaceChildren(
        `${day(line.date)}: `, figure(line.pnl, line.pnl_error, { signed: true }), ` ${plusMinus(line.pnl_error)}`);
      byId("day-trades").replaceChildren(
        ...order.slice(0, listedTrades).map((i) => {
          const { id, type, on } = desk.trades[i];
          return row(id, `${inWords(type)} on ${on}`, line.by_trade[i]);
        }),
        ...(rest.length ? [row(count(rest.length, "other trade"), "", d3.sum(rest, (i) => line.by_trade[i]))] : []));
    });
  }

  function stop() {
    clearInterval(ticker);
    channel.stop();
    drill.stop();
  }

  function start() {
    stop();
    [outline, days, shown] = [null, [], 0];
    byId("replay-title").textContent = "Revaluing the year before";
    byId("replay-lead").textContent = byId("replay-remarks").textContent = "";
    ticker = setInterval(tick, pace);
    channel.send({ device: devices.chosen }, (line) => {
      if (line.dates) outline = line;
      if ("day" in line) return days.push(line);
      if (line.error && days.length === 0) byId("replay-title").textContent = "There is no replay";
      const unmoved = line.unmoved?.length ? [`With no history, these stand still: ${line.unmoved.join(", ")}.`] : [];
      for (const remark of [...remarksOf(line, "The replay leaves out"), ...unmoved]) byId("replay-remarks").append(`${remark}\n`);
    });
  }

  byId("again").addEventListener("click", start);
  return { start, stop, draw };
}
