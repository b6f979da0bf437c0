import { appendFileSync, mkdirSync } from "node:fs";
import path from "node:path";

/** Takes secrets out of a text. */
export interface Redact {
  (text: string): string;
  /** How many characters at the end of a text may be the start of a secret. */
  unfinishedIn(text: string): number;
}

/** What happened to one card, for `run logs`: the executor's activity and each command's output. */
export class WorkLog {
  constructor(
    readonly file: string,
    public redact: Redact,
    /** The logs of other cards that the same work is for. They lie beside `file`. */
    private readonly copies: readonly string[] = [],
  ) {
    mkdirSync(path.dirname(file), { recursive: true });
  }

  write(text: string): void {
    if (text.trim()) this.append(`${text.trimEnd()}\n`);
  }

  /** Adds to the current line. */
  append(text: string): void {
    for (const file of [this.file, ...this.copies]) appendFileSync(file, this.redact(text));
  }

  heading(title: string): void {
    this.write(`\n── ${title}`);
  }
}

/** What any piece of work is given: a way to be ended, and a place to say what it does. */
export interface Job {
  signal: AbortSignal;
  log: WorkLog;
  /** What it works on, in a run. */
  subject?: { run: string; cards: readonly string[] };
  /** Held-out tests are there, so no output may be shown. */
  isSecret?: boolean;
  /** Tells a person who is following the run. */
  notice?(message: string): Promise<void>;
}
