// The project's commands that are taking a while, for whoever is watching. None of this goes into the ledger.

import type { RunningCommand } from "../../shared/protocol/running.ts";
import { oneLine, plain } from "../../shared/util/text.ts";
import type { Exit } from "./children.ts";
import type { Clock } from "./clock.ts";
import { readBytes, sizeOf } from "./files.ts";
import type { Job, Redact } from "./work-log.ts";

const SHOWN_AFTER_MS = 2000;
const LOOK_MS = 1000;
const TAIL_BYTES = 16_000;
const LINE_CHARACTERS = 200;
const REMEMBERED_TIMES = 1000;
/** A command is stalled once it has been silent for this many times its usual duration, or for the least of these. */
const STALLED = { times: 3, leastMs: 30_000, unknownMs: 120_000 };

export interface Watched {
  /** The repository: a command's usual time holds only there. */
  root: string;
  purpose: string;
  command: string;
  outputFile: string;
  job: Job;
}

export class RunningCommands {
  readonly #shown = new Map<number, { job: Job; view: RunningCommand }>();
  readonly #usualMs = new Map<string, number>();
  readonly #listeners = new Set<() => void>();
  #count = 0;

  constructor(private readonly clock: Clock) {}

  /** Oldest first. */
  list(isWanted: (job: Job) => boolean): RunningCommand[] {
    return [...this.#shown.values()].filter(({ job }) => isWanted(job)).map(({ view }) => view);
  }

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async watch<T extends Exit>({ root, purpose, command, outputFile, job }: Watched, run: () => Promise<T>): Promise<T> {
    const id = ++this.#count;
    const key = `${root}\n${command}`;
    const startedMs = this.clock.awakeMs();
    const usual_ms = this.#usualMs.get(key) ?? null;
    const patienceMs = usual_ms === null ? STALLED.unknownMs : Math.max(STALLED.times * usual_ms, STALLED.leastMs);
    const about = { id, cards: [...(job.subject?.cards ?? [])], purpose, command: job.log.redact(command), usual_ms };
    let heard = { size: 0, atMs: startedMs, line: "" };
    let isOver = false;
    const look = async (): Promise<void> => {
      const size = await sizeOf(outputFile);
      if (size !== heard.size) {
        const line = job.isSecret ? "" : await lastLine(outputFile, size, job.log.redact);
        heard = { size, atMs: this.clock.awakeMs(), line: line || heard.line };
      }
      if (isOver) return;
      const nowMs = this.clock.awakeMs();
      const times = { elapsed_ms: nowMs - startedMs, silent_ms: nowMs - heard.atMs };
      const view = { ...about, ...times, last_line: heard.line, stalled: times.silent_ms >= patienceMs };
      this.#shown.set(id, { job, view });
      cancel = lookAfter(LOOK_MS);
      this.#tell();
    };
    // A look that fails must not harm the command.
    const lookAfter = (ms: number): (() => void) => this.clock.after(ms, () => void look().catch(() => {}));
    let cancel = lookAfter(SHOWN_AFTER_MS);
    try {
      const exit = await run();
      if (exit.code === 0) this.#remember(key, this.clock.awakeMs() - startedMs);
      return exit;
    } finally {
      isOver = true;
      cancel();
      if (this.#shown.delete(id)) this.#tell();
    }
  }

  #remember(key: string, ms: number): void {
    this.#usualMs.delete(key);
    this.#usualMs.set(key, ms);
    const [oldest = ""] = this.#usualMs.keys();
    if (this.#usualMs.size > REMEMBERED_TIMES) this.#usualMs.delete(oldest);
  }

  #tell(): void {
    for (const listener of this.#listeners) listener();
  }
}

/** Only a whole line will do: part of a key would not be recognised. */
async function lastLine(file: string, size: number, redact: Redact): Promise<string> {
  const from = Math.max(size - TAIL_BYTES, 0);
  const text = redact((await readBytes(file, from, size - from)).toString());
  const lines = text.split(/[\r\n]/).slice(from > 0 ? 1 : 0, -1);
  return oneLine(redact(plain(lines.findLast((line) => oneLine(line)) ?? "")), LINE_CHARACTERS);
}
