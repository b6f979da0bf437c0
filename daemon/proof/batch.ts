// The second step of the pipeline: what a batch of proven changes must pass once they are merged.

import type { Job } from "../host/work-log.ts";
import type { Finding, Proof } from "../ledger/records.ts";
import { SetupFailed } from "../workspaces/setup-failed.ts";
import { givenJobs } from "./check-jobs.ts";
import { checkMergedApp } from "./checks/app.ts";
import { checkImports } from "./checks/broken-source.ts";
import { gateFailure } from "./checks/gate.ts";
import { canBeShownBySweep, checkHeldGates, lossOf } from "./checks/held-gates.ts";
import { checkLockFiles } from "./checks/lock-files.ts";
import { checkMigrations } from "./checks/migrations.ts";
import { checkOldChecks } from "./checks/old-checks.ts";
import { type CheckOrder, checkJobs, jobsFor, unheldReason } from "./checks/project-checks.ts";
import type { Batch, BatchMember, Sweep } from "./checks/sweep.ts";
import { checkSweep } from "./checks/sweep.ts";
import { type CommandResult, hasFailed, labelsOf, passedTests } from "./command-result.ts";
import { isAppealable, unlessAccepted } from "./findings.ts";
import type { ProofRunner } from "./proof-runner.ts";
import type { Claim } from "./sides.ts";

export function batchOfOne(claim: Claim, { passed = [], witnesses }: Partial<Proof> = {}): Batch {
  const { base, commit, earlierGates } = claim;
  return { base, commit, earlierGates, members: [{ claim, passed, witnesses }] };
}

/** Manifests that each install may not do so once they are merged. */
export async function sweep(runner: ProofRunner, batch: Batch, job: Job): Promise<Sweep> {
  const { commit, members } = batch;
  try {
    return await sweepInOrder(runner, batch, job);
  } catch (error) {
    if (!(error instanceof SetupFailed) || members.some(({ claim }) => claim.commit === commit)) throw error;
    const failure = await runner.inside({ commit }, job, async () => null).catch((again: unknown) => again);
    if (!(failure instanceof SetupFailed)) throw error;
    return { findings: [failure.reason], flaky_tests: [] };
  }
}

/**
 * Runs the checks and the sweep as the tree check would, which then takes up these results and this workspace. A check
 * that fails here is run again in the usual way, as an earlier card may be what needs a used workspace.
 */
export function sweepFromNothing(used: ProofRunner, order: CheckOrder, job: Job): Promise<CommandResult | undefined> {
  const { sweep: command } = used.project;
  const { sweptAhead } = used.passes;
  const run = async (runner: ProofRunner): Promise<CommandResult | undefined> => {
    const { finding } = await checkJobs(runner, await jobsFor(runner, order), order, job);
    if (finding || !command) return undefined;
    const known = sweptAhead.get(await runner.repo.treeOf(order.commit));
    sweptAhead.clear();
    if (known) job.log.heading("the sweep has run on these very files beside the last proof, as the run's log shows");
    const result = known ?? (await runner.run({ commit: order.commit }, command, job, { purpose: "sweep" }));
    return { ...result, isFromNothing: true };
  };
  return used.fresh(run, { isClosing: true }).catch((error: unknown) => {
    if (error instanceof SetupFailed) return undefined;
    throw error;
  });
}

/** Begins the last landing's slow part, for a tree that is still being proven. Tests that might disturb that proof wait. */
export async function sweepAhead(used: ProofRunner, order: CheckOrder, job: Job): Promise<void> {
  const isSealed = await used.fresh(
    (runner) => runner.inside({ commit: order.commit }, job, ({ sandbox }) => sandbox.isSealed()),
    { isClosing: true },
  );
  if (!isSealed || used.project.exclusiveTests) return;
  const result = await sweepFromNothing(used, order, job);
  if (result) used.passes.sweptAhead.set(await used.repo.treeOf(order.commit), result);
}

/**
 * Cheapest first: the gates that have not seen the merged tree, the project's checks, its app, one sweep, the landed cards'
 * witnesses, and the checks as they were. A gate whose tests the sweep may show is run afterwards, if it has not.
 */
async function sweepInOrder(runner: ProofRunner, order: Batch, job: Job): Promise<Sweep> {
  const members = order.members.map((one) => ({ ...one, claim: { ...one.claim, package: runner.project.package } }));
  const batch = { ...order, members };
  const { base, commit, accepted } = batch;
  const { extraSweep } = runner.project;
  const unmerged = members.filter(({ claim }) => claim.commit !== commit);
  const onMerge: CommandResult[] = [];
  const runGates = async (due: readonly BatchMember[]): Promise<Finding | null> => {
    for (const { claim } of due) {
      if (onMerge.some(({ command }) => command === claim.gate)) continue;
      const result = await runner.runGate(commit, claim.gate, job, "gate on the merge");
      const failure = gateFailure(result);
      if (failure) return failure;
      onMerge.push(result);
    }
    return null;
  };
  const mayBeShown = ({ claim, witnesses = [] }: BatchMember): boolean =>
    runner.project.sweep !== null && canBeShownBySweep(claim.gate, witnesses);
  const failedGate = await runGates(unmerged.filter((member) => !mayBeShown(member)));
  if (failedGate) return { findings: [failedGate], flaky_tests: [] };
  const forked = await checkMigrations(runner.repo, batch);
  if (forked) return { findings: [forked], flaky_tests: [] };
  const { finding: failedCheck, unheld } = await checkJobs(runner, await jobsFor(runner, batch), batch, job);
  if (failedCheck) return { findings: [failedCheck], flaky_tests: [] };
  const ofApp = unlessAccepted(unmerged.length > 0 ? await checkMergedApp(runner, batch, job) : null, accepted);
  if (ofApp && !isAppealable(ofApp)) return { findings: [ofApp], flaky_tests: [] };
  const { results, baselines, ...swept } = await checkSweep(runner, batch, job);
  swept.unheld = [
    ...unheld,
    ...results.filter((result) => !hasFailed(result)).flatMap((result) => unheldReason(result) ?? []),
  ];
  if (!swept.findings.every(isAppealable)) return swept;
  const shown = labelsOf(results.flatMap(passedTests));
  const unshown =
    (await runGates(unmerged.filter(({ passed }) => !passed.every((label) => shown.has(label))))) ??
    lostWithin(members, baselines, runner.project.sweep && shown.size > 0 ? results : [...results, ...onMerge]);
  if (unshown) return { ...swept, findings: [unshown, ...swept.findings] };

  const amendable = members.flatMap(({ claim }) => claim.amendable ?? []);
  const heldOrder = { base, commit, namedAt: base, gates: batch.held ?? [], amendable, accepted };
  swept.held = await checkHeldGates(runner, heldOrder, [...onMerge, ...results], job);
  const ofLanded = swept.held.failures.flatMap(({ card, finding, excuse }) => (excuse ? [] : blameFor(card, finding)));
  const broken =
    ofLanded.find((finding) => !isAppealable(finding)) ??
    (await checkJobs(runner, givenJobs(extraSweep ? [extraSweep] : []), batch, job)).finding;
  if (broken) return { ...swept, findings: [broken, ...swept.findings] };
  swept.findings.push(...ofLanded, ...(ofApp ? [ofApp] : []));
  // One change may remove what another has begun to import.
  if (unmerged.length > 0) swept.findings.push(...(await checkImports(runner, batch)));
  for (const { claim } of members) {
    swept.findings.push(...(await checkLockFiles(runner.repo, claim, commit)));
    const weakened = await checkOldChecks(runner, claim, commit, job);
    swept.findings.push(...weakened.flatMap((finding) => unlessAccepted(finding, accepted) ?? []));
  }
  return swept;
}

/**
 * The baseline lacks the tests that a member has added, so it would not show that another took them away. Such a batch
 * is halved, and each card then answers for its own part.
 */
function lostWithin(
  members: readonly BatchMember[],
  baselines: readonly CommandResult[],
  results: readonly CommandResult[],
): Finding | null {
  const seen = labelsOf([...baselines, ...results].flatMap(passedTests));
  const added = members.flatMap(({ isBuiltOn, passed }) => (isBuiltOn ? passed : []));
  return lossOf(
    "a card of this batch",
    added.filter((label) => !seen.has(label)),
  );
}

/** A landed card's failure, as a finding against the change that caused it. */
function blameFor(card: string | null, finding: Finding): Finding {
  if (isAppealable(finding)) return finding;
  const message = `It breaks the gate of ${card}, an earlier card. ${finding.message}\nIt passed before this change.`;
  return { ...finding, code: "regression", message };
}
