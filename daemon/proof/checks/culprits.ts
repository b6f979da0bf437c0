// Which changes of a batch broke its sweep. The files that failed can tell, at a fraction of the cost of more sweeps.

import type { Job } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import { type CommandResult, labelOf, labelsOf, passedTests } from "../command-result.ts";
import { newlyFailing } from "../comparison.ts";
import { gateForTests } from "../gate-from-tests.ts";
import type { ProofRunner } from "../proof-runner.ts";
import { regressionIn } from "../regression.ts";
import type { Claim } from "../sides.ts";

/** Where the failing files are most of the suite, halving the batch is cheaper than trying each change. */
const SWEEPS_TO_SPEND = 2;

export interface Culprit {
  /** Its place in the batch. */
  member: number;
  finding: Finding;
}

interface FailedSweep {
  baseline: CommandResult;
  result: CommandResult;
  accepted?: readonly string[];
}

/** A change is at fault if a test that failed in the batch passes on the change's own base, and fails twice with it. */
export async function findCulprits(
  runner: ProofRunner,
  claims: readonly Claim[],
  { baseline, result, accepted = [] }: FailedSweep,
  job: Job,
): Promise<Culprit[]> {
  const failed = newlyFailing(baseline, result).filter((test) => !accepted.includes(labelOf(test)));
  const files = [...new Set(failed.flatMap(({ file }) => file ?? []))];
  let leftMs = SWEEPS_TO_SPEND * result.durationMs;

  const blame = async ({ base, commit }: Claim): Promise<Finding | null> => {
    const { gate: command } = await gateForTests(runner.project, base, files);
    if (!command) return null;
    const first = await runner.run({ commit }, command, job, { purpose: "the failing tests, with one card" });
    leftMs -= first.durationMs;
    const failsHere = labelsOf(newlyFailing(baseline, first));
    const suspects = failed.map(labelOf).filter((label) => failsHere.has(label));
    if (suspects.length === 0) return null;

    const before = await runner.baseline(base, command, job);
    const passedBefore = labelsOf(passedTests(before));
    const again = { purpose: "the failing tests, once more", alone: first.overlapped };
    const finding = regressionIn(before, await runner.run({ commit }, command, job, again), accepted);
    return suspects.some((label) => passedBefore.has(label) && finding?.failing?.includes(label)) ? finding : null;
  };

  const culprits: Culprit[] = [];
  for (const [member, claim] of claims.entries()) {
    if (files.length === 0 || leftMs <= 0) break;
    const finding = await blame(claim).catch((error: unknown) => {
      if (!(error instanceof SetupFailed)) throw error;
    });
    if (finding) culprits.push({ member, finding });
  }
  return culprits;
}
