// The last word is never a used workspace's: the gates and the sweep once more, in a new folder with a new set-up.

import type { Reason } from "../../../shared/protocol/run.ts";
import type { Job } from "../../host/work-log.ts";
import { installIn, isEmptyInstall } from "../../workspaces/install.ts";
import { filesAt, isBlank } from "../../workspaces/project/files.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import type { CommandResult } from "../command-result.ts";
import { failedTests, hasFailed, hasPassed, labelOf, labelsOf, loadFailureOf } from "../command-result.ts";
import { isWorse, newlyFailing, newlyUnloadable } from "../comparison.ts";
import type { ProofRunner } from "../proof-runner.ts";
import { failingGates } from "./gate.ts";
import { runSteadily, sweepFailure } from "./sweep.ts";

export interface FreshOrder {
  /** The run's base, and its tip. */
  base: string;
  commit: string;
  /** Each with the commit at which it landed. */
  gates: readonly { gate: string; since: string }[];
}

export interface FreshResult {
  gates: { gate: string; reason: Reason }[];
  /** A failure of the sweep or of the set-up. */
  sweep: Reason | null;
  /** The first of these failures, and the commit that brought it in. */
  cause: { commit: string; reason: Reason } | null;
}

/** Whether a commit has the failure that is being traced. */
type Probe = (runner: ProofRunner, commit: string) => Promise<boolean>;

export async function checkFreshClone(used: ProofRunner, order: FreshOrder, job: Job): Promise<FreshResult> {
  const { base, commit } = order;
  if (commit === base) return { gates: [], sweep: null, cause: null };
  const runner = used.fresh();
  const trace = async (from: string, reason: Reason, probe: Probe): Promise<FreshResult["cause"]> => {
    const first = await firstFailing(used, { from, to: commit }, probe);
    return first ? { commit: first, reason } : null;
  };
  const setUp: Probe = (on, at) => on.inside({ commit: at }, job, async () => false);
  try {
    await setUp(runner, commit);
  } catch (error) {
    const cause = error instanceof SetupFailed && (await trace(base, error.reason, setUp));
    // It is the network's doing, or the machine's.
    if (!cause || cause.commit === base) throw error;
    return { gates: [], sweep: cause.reason, cause };
  }

  const runGate = (on: ProofRunner, at: string, gate: string): Promise<CommandResult> =>
    on.runSteadyGate(at, gate, job, "closing check");
  const gates = await failingGates(
    order.gates.map(({ gate }) => gate),
    (gate) => runGate(runner, commit, gate),
  );
  if (gates[0]) {
    const { gate, reason } = gates[0];
    const since = order.gates.find((one) => one.gate === gate)?.since ?? commit;
    return {
      gates,
      sweep: null,
      cause: await trace(since, reason, async (on, at) => !hasPassed(await runGate(on, at, gate))),
    };
  }

  const broken = await brokenSweep(used, runner, commit, job);
  const cause = broken && (await trace(base, broken.reason, broken.probe));
  // What fails in a fresh clone of the base too is no card's doing.
  return cause && cause.commit !== base ? { gates, sweep: cause.reason, cause } : { gates, sweep: null, cause: null };
}

/** With nothing installed, a used workspace is as good as a new one, and the tip has had its sweep there. */
async function brokenSweep(
  used: ProofRunner,
  runner: ProofRunner,
  commit: string,
  job: Job,
): Promise<{ reason: Reason; probe: Probe } | null> {
  const { sweep } = runner.project;
  if (!sweep || (await runner.inside({ commit }, job, async ({ slot }) => isEmptyInstall(installIn(slot)))))
    return null;
  const baseline = await used.baseline(commit, sweep, job);
  const { result } = await runSteadily(runner, commit, baseline, [], job);
  if (!isWorse(baseline, result)) return null;
  const tests = labelsOf(newlyFailing(baseline, result));
  const files = newlyUnloadable(baseline, result).map(({ file }) => file);
  const probe: Probe = async (on, at) => {
    if (isBlank(await filesAt(on.repo, at))) return false;
    const there = await on.run({ commit: at }, sweep, job, { purpose: "tracing the closing check's failure" });
    if (tests.size + files.length === 0) return hasFailed(there);
    return (
      failedTests(there).some((test) => tests.has(labelOf(test))) || files.some((file) => loadFailureOf(there, file))
    );
  };
  return { reason: sweepFailure(baseline, result), probe };
}

/** Bisects the commits from `from` to `to`, both included, each in a new workspace. One that cannot be set up fails. */
async function firstFailing(
  used: ProofRunner,
  { from, to }: { from: string; to: string },
  probe: Probe,
): Promise<string | null> {
  const later = await used.repo.git.run(["rev-list", "--reverse", "--first-parent", `${from}..${to}`]);
  const commits = [from, ...later.split("\n").filter(Boolean)];
  let [low, high] = [0, commits.length];
  while (low < high) {
    const middle = Math.floor((low + high - 1) / 2);
    const fails = await probe(used.fresh(), commits[middle] as string).catch((error: unknown) => {
      if (error instanceof SetupFailed) return true;
      throw error;
    });
    [low, high] = fails ? [low, middle] : [middle + 1, high];
  }
  return commits[low] ?? null;
}
