import type { Env } from "../../../../shared/util/env.ts";

/** How the shim runs a test command so that it can be read, and still looks much as the user asked. */
export interface Rewrite {
  args: string[];
  env?: Env;
  /** A file that the command writes its results to. */
  report?: string;
  /** What to print for a line of the real output. */
  show(line: string): string;
}
