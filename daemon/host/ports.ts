import { createServer } from "node:net";

const FIRST = 20_000;
const RANGES = 1000;
const SIZE = 10;

/** Lends ranges of ten ports, below the ephemeral ones, so that servers in parallel worktrees do not collide. */
export class Ports {
  readonly #lent = new Set<number>();
  // Daemons of other homes start elsewhere.
  #next = (process.pid * 37) % RANGES;

  async lend<T>(work: (firstPort: number) => Promise<T>): Promise<T> {
    for (let tried = 0; tried < RANGES; tried++) {
      const port = FIRST + (this.#next++ % RANGES) * SIZE;
      if (this.#lent.has(port)) continue;
      this.#lent.add(port);
      try {
        if (!(await isTaken(port))) return await work(port);
      } finally {
        this.#lent.delete(port);
      }
    }
    throw new Error(`No port is free from ${FIRST} to ${FIRST + RANGES * SIZE}.`);
  }
}

function isTaken(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer().on("error", () => resolve(true));
    probe.listen(port, "127.0.0.1", () => probe.close(() => resolve(false)));
  });
}
