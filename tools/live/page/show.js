// Numbers and text for people. Text only ever goes into text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** To the second digit of `error`, and otherwise to about six digits. */
export function amount(value, error = 0, { signed = false } = {}) {
  const unit = error > 0 ? error / 10 : Math.abs(value) / 1e5 || 1;
  const decimals = Math.min(Math.max(-Math.floor(Math.log10(unit)), 0), 4);
  const signDisplay = signed ? "exceptZero" : "negative";
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value.toLocaleString("en-US", { ...digits, signDisplay }).replace("-", "−");
}

export function brief(value, compactDisplay = "short", maximumSignificantDigits = 3) {
  const options = { notation: "compact", compactDisplay, maximumSignificantDigits, signDisplay: "negative" };
  return value.toLocaleString("en-US", options).replace("-", "−");
}

export const count = (number, thing) => `${number.toLocaleString("en-US")} ${thing}${number === 1 ? "" : "s"}`;
export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
export const plusMinus = (error) => (error > 0 ? `± ${amount(error, error)}` : "");
export const inWords = (name) => name.replaceAll("_", " ");

export function day(iso, later = 0) {
  const date = new Date(Date.parse(iso) + later * 86400e3);
  return date.toLocaleDateString("en-GB", { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });
}

/** A figure in large type. The unrounded one is in `data-value`. */
export function figure(value, error, options) {
  const made = element("span", "", amount(value, error, options));
  Object.assign(made.dataset, { value, error });
  return made;
}

export function tile(name, note, estimate) {
  const number = element("b", "", estimate ? figure(estimate.value, estimate.error) : "–");
  const made = element("div", "tile", name, number, [plusMinus(estimate?.error), note].join("\u2003").trim() || "\u00a0");
  made.dataset.name = name;
  return made;
}

/** What a line says of trades that its figures leave out, and of an early end. */
export function remarksOf(line, what) {
  if (line.error) return [line.error];
  if (line.end === "limit") return ["The engine stopped refining at its limit of two minutes."];
  const left = line.refused ? [`${what} ${count(line.refused, "trade")}. ${line.refusals.join("; ")}`] : [];
  return [...left, ...(line.warnings ?? [])];
}
