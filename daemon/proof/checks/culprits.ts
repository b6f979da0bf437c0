// Which changes of a batch broke its sweep. What failed can tell, at a fraction of the cost of halving the batch.

import type { Job } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import { type CommandResult, labelOf, labelsOf, passedTests } from "../command-result.ts";
import { isWorse, newlyFailing } from "../comparison.ts";
import { gateForTests } from "../gate-from-tests.ts";
import type { ProofRunner } from "../proof-runner.ts";
import { regressionIn } from "../regression.ts";
import { type Claim, pathsOf } from "../sides.ts";
import { suspectsIn } from "./suspects.ts";
import { isBrokenBase } from "./vet.ts";

/** Beyond this, halving the batch is cheaper than trying each change. */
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

/** A way to find the changes at fault. */
interface Search {
  /** The places of those that are worth a try. */
  members: number[];
  /** What is run, in the log. */
  subject: string;
  commandAt(base: string): Promise<string | null>;
  /** The batch's failures that show in this result too. */
  failuresIn(result: CommandResult): string[];
  /** The batch's failures that this result, on the base of a change, is free of. */
  passedIn(result: CommandResult): string[];
}

/** A change is at fault if what failed in the batch passes on the change's own base, and fails twice with it. */
export async function findCulprits(
  runner: ProofRunner,
  claims: readonly Claim[],
  failed: FailedSweep,
  job: Job,
): Promise<Culprit[]> {
  if (!isWorse(failed.baseline, failed.result)) return [];
  const search = searchByTests(runner, claims, failed) ?? (await searchByOutput(runner, claims, failed));
  let leftMs = SWEEPS_TO_SPEND * failed.result.durationMs;

  const blame = async ({ base, commit }: Claim): Promise<Finding | null> => {
    const command = await search.commandAt(base);
    if (!command) return null;
    const first = await runner.run({ commit }, command, job, { purpose: `${search.subject}, with one card` });
    leftMs -= first.durationMs;
    const failures = search.failuresIn(first);
    if (failures.length === 0) return null;

    const before = await runner.baseline(base, command, job, { anew: true });
    const passedBefore = new Set(search.passedIn(before));
    const own = failures.filter((failure) => passedBefore.has(failure));
    if (own.length === 0) return null;
    const again = { purpose: `${search.subject}, once more`, alone: first.overlapped };
    const second = await runner.run({ commit }, command, job, again);
    const failsAgain = search.failuresIn(second).some((failure) => own.includes(failure));
    return failsAgain ? regressionIn(before, second, failed.accepted) : null;
  };

  const culprits: Culprit[] = [];
  for (const member of search.members) {
    if (leftMs <= 0) break;
    const finding = await blame(claims[member] as Claim).catch((error: unknown) => {
      if (!isBrokenBase(error)) throw error;
    });
    if (finding) culprits.push({ member, finding });
  }
  return culprits;
}

/** Runs the files of the failed tests on each change. Null if there are none. */
function searchByTests(runner: ProofRunner, claims: readonly Claim[], failed: FailedSweep): Search | null {
  const { baseline, result, accepted = [] } = failed;
  const tests = newlyFailing(baseline, result).filter((test) => !accepted.includes(labelOf(test)));
  const files = [...new Set(tests.flatMap(({ file }) => file ?? []))];
  if (files.length === 0) return null;
  const ofBatch = labelsOf(tests);
  return {
    members: [...claims.keys()],
    subject: "the failing tests",
    commandAt: async (base) => (await gateForTests(runner.project, base, files)).gate,
    failuresIn: (alone) => [...labelsOf(newlyFailing(baseline, alone))].filter((label) => ofBatch.has(label)),
    passedIn: (before) =>
      passedTests(before)
        .map(labelOf)
        .filter((label) => ofBatch.has(label)),
  };
}

/** Runs the whole sweep, and so only on the changes whose files its output names. */
async function searchByOutput({ repo }: ProofRunner, claims: readonly Claim[], failed: FailedSweep): Promise<Search> {
  const { baseline, result, accepted } = failed;
  const failuresIn = (one: CommandResult): string[] => regressionIn(baseline, one, accepted)?.failing ?? [];
  const ofBatch = failuresIn(result);
  const changes = await Promise.all(claims.map(async ({ base, commit }) => pathsOf(await repo.changes(base, commit))));
  return {
    members: ofBatch.length > 0 ? suspectsIn({ before: baseline.output, now: result.output }, changes) : [],
    subject: "sweep",
    commandAt: async () => result.command,
    failuresIn: (alone) => failuresIn(alone).filter((failure) => ofBatch.includes(failure)),
    passedIn: (before) => {
      const failedBefore = failuresIn(before);
      return ofBatch.filter((failure) => !failedBefore.includes(failure));
    },
  };
}
