// The latest answer to a question that is asked again and again, so that a slow one holds up nothing else.

/** @template T */
export class Feed {
  /** @type {T | undefined} */
  value;
  /** Set while the latest answer is a failure. @type {Error | undefined} */
  error;
  /** When the oldest question that is still open was asked. @type {number | undefined} */
  waitingSince;
  #answeredAt = -Infinity;
  #turn = 0;
  #load;

  /** @param {() => Promise<T>} load */
  constructor(load) {
    this.#load = load;
  }

  /** Asks now. The answer to an earlier question no longer counts. */
  async ask() {
    const turn = ++this.#turn;
    this.waitingSince ??= Date.now();
    const answer = await this.#load().then(
      (value) => ({ value, error: undefined }),
      (error) => ({ value: undefined, error }),
    );
    if (turn !== this.#turn) return;
    Object.assign(this, answer, { waitingSince: undefined });
    this.#answeredAt = Date.now();
  }

  /** Asks unless a question is open or the answer is younger than this. @param {number} milliseconds */
  async poll(milliseconds = 0) {
    if (this.waitingSince === undefined && Date.now() - this.#answeredAt >= milliseconds) await this.ask();
  }
}
