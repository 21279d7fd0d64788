// Requests to the engine. An answer is a stream of JSON lines, of which the last has `end` or `error`.

const page = Math.random().toString(36).slice(2);

/** Calls `take` with each line of the answer to `question`. */
export async function ask(view, question, take, { signal, client = "" } = {}) {
  let hasEnded = false;
  try {
    const response = await fetch(view, {
      method: "POST",
      headers: { "Ulam-Client": client },
      body: JSON.stringify(question),
      signal,
    });
    if (!response.ok) return take({ error: (await response.text()).trim() });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      const lines = (rest + piece.value).split("\n");
      rest = lines.pop();
      for (const line of lines.map((text) => JSON.parse(text))) {
        hasEnded = "end" in line || "error" in line;
        if (!signal?.aborted) take(line);
      }
    }
  } catch (fault) {
    if (!signal?.aborted) console.error(fault);
  }
  if (!hasEnded && !signal?.aborted) take({ error: "The engine does not answer. Is ulam live still running?" });
}

/**
 * The requests of one view, of which only the latest counts. A drag sends moves faster than any can
 * be answered, so a new one waits for the first line of the last, unless that takes long.
 */
export class Channel {
  static patience = 600;
  #running = null;
  #waiting = null;
  #timer = null;

  constructor(view, element) {
    this.view = view;
    this.element = element;
  }

  /** `take` also gets the milliseconds since the request was made. */
  send(question, take) {
    this.#waiting = { question, take, made: performance.now() };
    this.element.ariaBusy = "true";
    if (this.#timer === null) this.#start();
  }

  /** Whether the lines that arrive now are of the latest request. */
  get isCurrent() {
    return this.#waiting === null;
  }

  stop() {
    clearTimeout(this.#timer);
    this.#running?.abort();
    this.#timer = this.#running = this.#waiting = null;
    this.element.ariaBusy = "false";
  }

  #start() {
    const { question, take, made } = this.#waiting;
    this.stop();
    this.element.ariaBusy = "true";
    this.#running = new AbortController();
    const release = () => {
      clearTimeout(this.#timer);
      this.#timer = null;
      if (this.#waiting) this.#start();
    };
    this.#timer = setTimeout(release, Channel.patience);
    const takeLine = (line) => {
      if (("end" in line || "error" in line) && this.isCurrent) this.element.ariaBusy = "false";
      take(line, performance.now() - made);
      release();
    };
    ask(this.view, question, takeLine, { signal: this.#running.signal, client: `${page} ${this.view}` });
  }
}
