// Finds the commit that brought a failure in.

import { SetupFailed } from "../workspaces/setup-failed.ts";
import type { ProofRunner } from "./proof-runner.ts";

/** Whether a commit has the failure that is being traced. */
export type Probe = (runner: ProofRunner, commit: string) => Promise<boolean>;

/** Bisects the commits from `from` to `to`, both included, each in a new workspace. One that cannot be set up fails. */
export async function firstFailing(
  runner: ProofRunner,
  { from, to }: { from: string; to: string },
  probe: Probe,
): Promise<string | null> {
  const later = await runner.repo.git.run(["rev-list", "--reverse", "--first-parent", `${from}..${to}`]);
  const commits = [from, ...later.split("\n").filter(Boolean)];
  let low = 0;
  let high = commits.length;
  while (low < high) {
    const middle = Math.floor((low + high - 1) / 2);
    const fails = await runner
      .fresh((fresh) => probe(fresh, commits[middle] as string))
      .catch((error: unknown) => {
        if (error instanceof SetupFailed) return true;
        throw error;
      });
    if (fails) high = middle;
    else low = middle + 1;
  }
  return commits[low] ?? null;
}
