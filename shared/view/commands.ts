import type { Run, RunCommand } from "../protocol/run.ts";
import { some } from "../util/text.ts";

const KINDS: Record<RunCommand["kind"], string> = { setup: "Set-up", sweep: "Sweep", check: "Checks", app: "App" };

const SOURCES: Record<RunCommand["source"], string> = {
  flag: "from a flag",
  config: "from .foreman/config.yaml",
  plan: "from the plan file",
  project: "found in the project",
  planner: "added by the planner",
  unknown: "source not recorded",
};

interface Described {
  command: string;
  /** Where it came from, or why it is left out. */
  source: string;
}

/** The set-up, the sweep, the checks and the app, in words. A kind of which the run has none has an empty list. */
export function describeCommands(
  run: Pick<Run, "commands" | "left_out_steps">,
): [kind: string, commands: Described[]][] {
  const taken = Object.entries(KINDS).map(([kind, label]): [string, Described[]] => {
    const own = (run.commands ?? []).filter((entry) => entry.kind === kind);
    const distinct = own.filter(({ command }, index) => own.findIndex((other) => other.command === command) === index);
    return [label, distinct.map((entry) => ({ command: entry.command, source: describeSource(entry) }))];
  });
  // A library has no app, and need not hear of that.
  if (!run.commands?.some(({ kind }) => kind === "app")) taken.pop();
  const leftOut = (run.left_out_steps ?? []).map(({ command, reason }) => ({ command, source: reason }));
  return leftOut.length > 0 ? [...taken, ["Left out", leftOut]] : taken;
}

export function describeSource({ source, from, paths }: Pick<RunCommand, "source" | "from" | "paths">): string {
  return (from ? `from ${from}` : SOURCES[source]) + (paths ? `, for changes to ${some(paths, 2)}` : "");
}
