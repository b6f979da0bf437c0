// Goes on reading a transcript after its hook: the last message and Claude Code's totals are written later.
import { type FSWatcher, watch } from "node:fs";
import { LRUCache } from "lru-cache";
import type { Clock } from "../host/clock.ts";

export const FOLLOWED_SESSIONS = 32;
export const FOLLOWED_MS: number = 12 * 3_600_000;
const GATHER_MS = 200;

export class Followers {
  readonly #watchers = new LRUCache<string, FSWatcher>({
    max: FOLLOWED_SESSIONS,
    ttl: FOLLOWED_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    dispose: (watcher) => watcher.close(),
  });

  constructor(private readonly clock: Clock) {}

  /** Calls back soon after each write. Where the file cannot be watched, the next hook reads what was missed. */
  follow(file: string, onGrowth: () => void): void {
    let isDue = false;
    const gather = (): void => {
      if (isDue) return;
      isDue = true;
      this.clock.after(GATHER_MS, () => {
        isDue = false;
        if (this.#watchers.get(file)) onGrowth();
      });
    };
    try {
      this.#watchers.set(
        file,
        watch(file, gather).on("error", () => this.#watchers.delete(file)),
      );
    } catch {
      this.#watchers.delete(file);
    }
  }

  close(): void {
    this.#watchers.clear();
  }
}
