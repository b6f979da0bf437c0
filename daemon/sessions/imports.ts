// Imports of past transcripts are the daemon's own jobs, so a client that leaves does not end one.

import { messageOf } from "../../shared/protocol/errors.ts";
import type { Result } from "../../shared/protocol/methods.ts";
import type { ImportProgress } from "../../shared/protocol/sessions.ts";
import type { Parts } from "../ledger/parts.ts";
import { importPast, type Wanted } from "./past.ts";

export class Imports {
  #progress: ImportProgress | null = null;
  readonly #listeners = new Set<() => void>();
  readonly #closed = new AbortController();

  constructor(private readonly parts: Parts) {}

  /** Of the latest one. */
  get progress(): ImportProgress | null {
    return this.#progress;
  }

  onProgress(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** One at a time. A second finds little left to do. */
  run(wanted: Wanted): Promise<Result<"session/import">> {
    const { mutex, clock } = this.parts.host;
    const { signal } = this.#closed;
    return mutex.hold("import", signal, async () => {
      let progress: ImportProgress = {
        started_at: clock.now().toISOString(),
        status: "searching",
        files: 0,
        files_read: 0,
        imported: 0,
        warnings: [],
      };
      const tell = (change: Partial<ImportProgress>): void => {
        progress = { ...progress, ...change };
        this.#progress = progress;
        for (const listener of this.#listeners) listener();
      };
      tell({});
      try {
        const result = await importPast(this.parts, wanted, signal, tell);
        tell({ status: "done", ...result });
        return result;
      } catch (error) {
        tell({ status: "failed", warnings: [messageOf(error)] });
        throw error;
      }
    });
  }

  close(): void {
    this.#closed.abort(new Error("The daemon is stopping. Import again, and it goes on from there."));
  }
}
