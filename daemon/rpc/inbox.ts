/** A connection's requests that may be unanswered at once. The rest wait their turn. */
const OPEN_REQUESTS = 32;

/**
 * Takes one connection's messages no faster than their answers are read, so a client that stops reading cannot
 * grow the daemon's memory.
 */
export class Inbox {
  readonly #waiting: string[] = [];
  readonly #open = new Set<Promise<void>>();

  /** `answer` resolves once the client has taken the answer. */
  constructor(
    private readonly answer: (message: string) => Promise<void>,
    private readonly source: { pause(): unknown; resume(): unknown },
  ) {}

  take(message: string): void {
    if (this.#open.size < OPEN_REQUESTS) this.#start(message);
    else {
      this.#waiting.push(message);
      this.source.pause();
    }
  }

  async answered(): Promise<void> {
    while (this.#open.size > 0) await Promise.all(this.#open);
  }

  #start(message: string): void {
    const answering = this.answer(message).finally(() => {
      this.#open.delete(answering);
      const next = this.#waiting.shift();
      if (next === undefined) return;
      this.#start(next);
      if (this.#waiting.length === 0) this.source.resume();
    });
    this.#open.add(answering);
  }
}
