// The book under the sliders: its value, its trades and its Greeks.

import { Channel } from "./ask.js";
import { bars, frame, rem } from "./chart.js";
import { amount, brief, byId, count, day, duration, element, figure, inWords, plusMinus, remarksOf, tile } from "./show.js";

const signed = (number) => (number > 0 ? `+${number}` : `${number}`.replace("-", "−"));

/** For each slider: what its position is divided by, and how it is shown. */
const sliders = {
  spot: [100, (at) => `${signed(at)}%`],
  vol: [100, (at) => `${signed(at)} points`],
  rate: [1e4, (at) => `${signed(at)} bp`],
  correlation: [100, (at) => `${signed(at)} points`],
  days: [1, (at) => signed(at)],
};

const greeks = [
  ["Delta", "in cash"],
  ["Gamma", "for 1%"],
  ["Vega", "for a point"],
  ["Rho", "for 1 bp"],
  ["Theta", "a day"],
];

/** The places of the commonest types of trade, and then of all others. */
function groupByType(trades) {
  const most = 4;
  const places = new Map();
  trades.forEach(({ type }, place) => (places.get(type) ?? places.set(type, []).get(type)).push(place));
  const kinds = [...places].map(([type, own]) => ({ type, places: own }));
  if (kinds.length <= most) return kinds;
  kinds.sort((a, b) => b.places.length - a.places.length);
  const others = kinds.splice(most - 1).flatMap((kind) => kind.places);
  return [...kinds, { type: "others", places: others }];
}

export function bookView(desk, devices) {
  const channel = new Channel("book", byId("book"));
  const kinds = groupByType(desk.trades);
  byId("kinds").append(...kinds.map(({ type }, kind) => element("span", `key tint-${kind}`, inWords(type))));
  let values = [];
  let reach = 0;

  function drawTrades() {
    const pnl = values.at(-1).by_trade;
    // The axis grows at once and shrinks late, so that bars are seen to move.
    const largest = d3.max(pnl, Math.abs);
    if (largest > reach || (largest < reach / 8 && largest > 0)) reach = 1.1 * largest;
    const chart = frame(byId("trades"), { xs: [-0.5, pnl.length - 0.5], ys: [-reach, reach], xTicks: [] });
    let first = 0;
    kinds.forEach(({ places }, kind) => {
      const sorted = places.map((place) => pnl[place]).sort((a, b) => a - b);
      const points = sorted.map((one, i) => [first + i, one]);
      chart.draw(`area tint-${kind}`, bars(chart, points, pnl.length > 200 ? 1 : 0.8));
      first += places.length;
    });
  }

  function drawFunnel() {
    const isExact = values[0].value_error === 0;
    byId("funnel").previousElementSibling.textContent = isExact ? "No trade needs paths" : "95% interval, by paths";
    if (isExact) return byId("funnel").replaceChildren();
    const rounds = [1024, 4096, 16384, 65536, 262144];
    const ends = values.map(({ value, value_error }) => [value - 2 * value_error, value + 2 * value_error]);
    const chart = frame(byId("funnel"), {
      xs: [-0.5, rounds.length - 0.5],
      ys: d3.extent(ends.flat()),
      xTicks: [0, 2, 4],
      xFormat: (round) => amount(rounds[round], 10),
      yFormat: (value) => brief(value, "short", 6),
      left: 5,
    });
    const { x, y } = chart;
    chart.draw("area pfe", d3.area().x((_, i) => x(i)).y0(([low]) => y(low)).y1(([, high]) => y(high))(ends));
    values.forEach(({ value }, i) => {
      chart.draw("line ee", `M${x(i)},${y(ends[i][0])}V${y(ends[i][1])}`);
      chart.plot.append("circle").attr("class", "area ee").attr("cx", x(i)).attr("cy", y(value)).attr("r", 0.3 * rem());
    });
  }

  function draw() {
    if (values.length === 0) return;
    drawTrades();
    drawFunnel();
  }

  function showValue(line, isMoved) {
    byId("book-value").replaceChildren(
      figure(line.value, line.value_error), " ", element("small", "", `${plusMinus(line.value_error)} ${desk.currency}`));
    const tone = line.pnl < 0 ? "loss" : "gain";
    const pnl = element("span", tone, figure(line.pnl, line.pnl_error, { signed: true }));
    byId("book-pnl").replaceChildren(...(isMoved ? [pnl, " ", element("small", "", plusMinus(line.pnl_error))] : []));
  }

  function showGreeks(found) {
    byId("greeks").replaceChildren(...greeks.map(([name, note]) => tile(name, note, found[name.toLowerCase()])));
  }

  function send() {
    const moves = {};
    for (const [name, [divisor, format]] of Object.entries(sliders)) {
      moves[name] = byId(name).valueAsNumber / divisor;
      byId(name).previousElementSibling.textContent = format(byId(name).valueAsNumber);
    }
    const isMoved = Object.values(moves).some((move) => move !== 0);
    const later = desk.date ? `on ${day(desk.date, moves.days)}` : `after ${count(moves.days, "day")}`;
    const when = moves.days > 0 ? `${later}, with what it paid meanwhile` : isMoved ? "after the move" : "today";
    const device = devices.chosen;
    const stale = [byId("book").firstElementChild, byId("greeks")];
    for (const part of stale) part.classList.add("stale");
    const own = [];
    const took = {};
    const remarks = {};
    if (moves.vol !== 0 && desk.has_rate_vols) remarks.vol = ["The volatilities of interest rates stay as they are, and are not in vega."];
    channel.send({ ...moves, device }, (line, ms) => {
      if (line.greeks) {
        took.greeks ??= `, Greeks in ${duration(ms)}`;
        remarks.greeks = remarksOf(line, "The Greeks leave out");
        showGreeks(line.greeks);
        stale[1].classList.toggle("stale", !channel.isCurrent);
      } else if (line.by_trade) {
        took.value ??= ` First value in ${duration(ms)}`;
        remarks.value = remarksOf(line, "The value leaves out");
        own.push(line);
        values = own;
        showValue(line, isMoved);
        stale[0].classList.remove("stale");
        devices.showRate(device, line.paths_a_second);
        draw();
      } else {
        remarks.end = remarksOf(line);
      }
      const last = own.at(-1);
      const paths = last?.paths_a_second ? `, on ${amount(last.paths, 10)} paths a trade` : "";
      byId("book-lead").textContent = last ? `The book’s value ${when}${paths}.${took.value}${took.greeks ?? ""}.` : "";
      const unread = desk.unread.length ? [`${count(desk.unread.length, "row")} could not be read. ${desk.unread[0]}`] : [];
      byId("book-remarks").textContent = [...unread, ...Object.values(remarks).flat()].join("\n");
    });
  }

  for (const name of Object.keys(sliders)) byId(name).addEventListener("input", send);
  byId("reset").addEventListener("click", () => {
    for (const name of Object.keys(sliders)) byId(name).value = 0;
    send();
  });
  showGreeks({});
  return { start: send, stop: () => channel.stop(), draw };
}
