import path from "node:path";
import type * as z from "zod";
import { shellWord } from "../../../shared/util/text.ts";
import type { TestResult, Unloadable } from "./report.ts";

/** What one runner process reported. Paths are still absolute, and messages still raw. */
export interface Findings {
  tests: TestResult[];
  unloadable: Unloadable[];
}

/** What a reader may know of the worktree after the command. */
export interface Worktree {
  root: string;
  /** Where the command ran, if not in the root. */
  cwd?: string;
  /** Absolute paths, without dependency folders. */
  files: readonly string[];
}

/** Turns the records that one process's probe wrote into findings. */
export type Reader = (records: unknown[], worktree: Worktree) => Findings | Promise<Findings>;

/** The records that fit `schema`. Runners add kinds of events over time, so the others are passed over. */
export function matching<Schema extends z.ZodType>(schema: Schema, records: readonly unknown[]): z.output<Schema>[] {
  return records.flatMap((record) => {
    const parsed = schema.safeParse(record);
    return parsed.success ? [parsed.data] : [];
  });
}

/** For a shim: hands each `PROGRAM test` to the probe of this name in the folder `probes`. */
export function observingTests(probes: string, shim: string): string {
  return `case " $* " in *" test "* | *" t "*)
  exec ${shellWord(process.execPath)} ${shellWord(path.join(probes, `${shim}.cjs`))} "$real" "$@" ;;
esac`;
}
