// What the CLI and the daemon both know of options. It is apart from their schemas, so that the CLI loads no zod.
import type { RunOptions } from "./options.ts";

/** A resume cannot change these. */
export const FIXED_OPTIONS: readonly (keyof RunOptions)[] = [
  "ask_on_issue",
  "mock",
  "gates_only",
  "holdout",
  "package",
  "review_plan",
  "temporal",
  "exchange",
];

export function flagOf(key: string): string {
  return `--${key.replaceAll("_", "-")}`;
}
