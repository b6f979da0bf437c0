// The one answer to "is this tree good?", for closing, merging, rebasing, auditing and accepting. It works in a new
// workspace, installed from nothing, so the last word is never that of a used one.

import type { Examination } from "../../shared/protocol/run.ts";
import { smokeTest } from "../app/smoke-test.ts";
import { replayWalkthrough, walkthroughFailure } from "../app/walkthrough.ts";
import type { Job } from "../host/work-log.ts";
import type { TreeFailure } from "../ledger/evidence-records.ts";
import type { Finding } from "../ledger/records.ts";
import { installIn, isEmptyInstall } from "../workspaces/install.ts";
import { SetupFailed } from "../workspaces/setup-failed.ts";
import { filesAt, isBlank } from "../workspaces/tree-files.ts";
import { givenJobs, knownResults } from "./check-jobs.ts";
import { failureOf, type KeptExamination, replayExamination } from "./checks/examination.ts";
import { checkHeldGates, failsIn, type HeldOrder, type HeldResult } from "./checks/held-gates.ts";
import { checkHoldout, type DueHoldout } from "./checks/holdout.ts";
import { checkMigrations } from "./checks/migrations.ts";
import { checkJob, jobsFor, unheldReason } from "./checks/project-checks.ts";
import { rerunIfWorse } from "./checks/sweep.ts";
import { type CommandResult, failureNames, hasFailed } from "./command-result.ts";
import { isAccepted } from "./findings.ts";
import type { ProofRunner } from "./proof-runner.ts";
import { regressionIn } from "./regression.ts";
import { brokenStep, differenceOf, failedSteps } from "./steps.ts";
import { firstFailing, type Probe } from "./trace.ts";

/** `base` is the commit that the run started from, or is merged into. What already fails there is excused. */
export interface TreeOrder extends HeldOrder {
  examinations: readonly { card: string; examination: KeptExamination }[];
  walkthroughs?: readonly { card: string; content: string }[];
  holdout: DueHoldout;
  /** Whether to look for the commit that brought in the first failure. */
  traces: boolean;
}

export interface TreeResult extends HeldResult {
  failures: FoundFailure[];
  /** What fails on the base too. */
  failingBefore: string[];
  /** For each of those that could hide a new failure: why. */
  unheld: string[];
  cause: { commit: string; finding: Finding } | null;
}

export interface FoundFailure extends TreeFailure {
  /** For a held-out test: the requirement that it is named after. */
  requirement?: string | null;
  examination?: Examination;
}

/** A failure, with a way to look for it in the commits since `from`. */
interface Traceable {
  failure: FoundFailure;
  from: string;
  probe: Probe;
}

/** One check of one tree. */
interface Inspection {
  /** Starts from nothing, and has no baseline but those that it takes. */
  runner: ProofRunner;
  /** The caller's, which may know the sweep's result already. */
  used: ProofRunner;
  order: TreeOrder;
  job: Job;
  found: Traceable[];
  failingBefore: string[];
  unheld: string[];
}

export function standingFailures<Failure extends Pick<FoundFailure, "excuse">>({
  failures,
}: {
  failures: readonly Failure[];
}): Failure[] {
  return failures.filter(({ excuse }) => !excuse);
}

export function checkTree(used: ProofRunner, order: TreeOrder, holdout: string | null, job: Job): Promise<TreeResult> {
  return used.inScratch((folder) =>
    used.fresh((runner) => inspect({ runner, used, order, job, found: [], failingBefore: [], unheld: [] }, holdout), {
      folder,
      isClosing: true,
    }),
  );
}

async function inspect(inspection: Inspection, holdout: string | null): Promise<TreeResult> {
  const { order } = inspection;
  const isUntouched = order.commit === order.base && order.gates.length === 0;
  const broken = isUntouched ? null : await setUpFailure(inspection);
  if (broken) return broken;

  const witnesses = isUntouched ? {} : await runTests(inspection);
  const failures = inspection.found.map(({ failure }) => failure);
  // Held-out tests are run by the sweep, and would be blamed for whatever else it fails on.
  if (holdout && failures.every(({ card }) => card !== null))
    failures.push(...(await holdoutFailures(inspection, holdout)));
  const cause = order.traces ? await causeOf(inspection) : null;
  const { failingBefore, unheld } = inspection;
  return { failures, witnesses, failingBefore, unheld, cause };
}

async function setUpFailure({ runner, order, job }: Inspection): Promise<TreeResult | null> {
  const setUp: Probe = (on, commit) => on.inside({ commit }, job, async () => false);
  try {
    await setUp(runner, order.commit);
    return null;
  } catch (error) {
    if (!(error instanceof SetupFailed)) throw error;
    const commit = await firstFailing(runner, { from: order.base, to: order.commit }, setUp);
    // It is the network's doing, or the machine's.
    if (!commit || commit === order.base) throw error;
    const finding = { ...error.reason, failing: [error.command] };
    return {
      failures: [{ card: null, finding }],
      witnesses: {},
      failingBefore: [],
      unheld: [],
      cause: { commit, finding },
    };
  }
}

/** Gives the witnesses that have new names. */
async function runTests(inspection: Inspection): Promise<HeldResult["witnesses"]> {
  const { runner, order, job } = inspection;
  await runChecks(inspection);
  const swept = await sweepTree(inspection);
  const held = await checkHeldGates(runner, order, swept ? [swept] : [], job);
  const ofGates = order.gates.flatMap(({ card, gate, since, isInBase }) =>
    held.failures
      .filter((failure) => failure.card === card)
      .map((failure): Traceable => {
        const probe: Probe = async (on, commit) =>
          failsIn(await on.runSteadyGate(commit, gate, job, "tracing a failure"), failure.finding);
        return { failure, from: isInBase ? order.base : since, probe };
      }),
  );
  // A gate says more exactly than the sweep what is broken, so it is traced first.
  inspection.found.unshift(...ofGates);
  await replayExaminations(inspection);
  await tryApp(inspection);
  await replayWalkthroughs(inspection);
  return held.witnesses;
}

async function runChecks(inspection: Inspection): Promise<void> {
  const { runner, used, order, job, found, unheld } = inspection;
  const { base, accepted } = order;
  const forked = await checkMigrations(runner.repo, order);
  if (forked) {
    const probe: Probe = async ({ repo }, commit) => (await checkMigrations(repo, { base, commit, accepted })) !== null;
    found.push({ failure: { card: null, finding: forked }, from: base, probe });
  }
  const { extraSweep } = runner.project;
  for (const checks of [...(await jobsFor(runner, order)), ...givenJobs(extraSweep ? [extraSweep] : [])]) {
    const known = await knownResults(used, order.commit, checks);
    const usedBaselines = await knownResults(used, base, checks);
    const outcomes = await checkJob(runner, checks, order, job, { known, usedBaselines });
    for (const [index, outcome] of outcomes.entries()) {
      note(inspection, outcome.result, outcome.finding, async (on, commit) => {
        const there = await checkJob(on, checks, { base, commit, accepted }, job, {
          purpose: "tracing a failure",
          known,
        });
        return Boolean(there[index]?.finding);
      });
      if (outcome.unheld) unheld.push(outcome.unheld);
    }
  }
}

async function sweepTree(inspection: Inspection): Promise<CommandResult | null> {
  const { runner, used, order, job } = inspection;
  const { sweep } = runner.project;
  if (!sweep) return null;
  const first =
    (await sweptAlready(inspection, sweep)) ??
    (await runner.run({ commit: order.commit }, sweep, job, { purpose: "sweep" }));
  if (failuresIn(first).length === 0) return first;

  const difference = await differenceOf(runner.repo, order);
  const findingAgainst = (baseline: CommandResult, result: CommandResult): Finding | null =>
    regressionIn(baseline, result, order.accepted) ?? brokenStep(baseline, result, difference);
  const known = await used.baselines.known(order.base, sweep);
  const isKnownToHold = known && !known.remembered && !findingAgainst(known, first);
  const baseline = isKnownToHold ? known : await runner.baseline(order.base, sweep, job);
  const { result } = await rerunIfWorse(runner, order.commit, { baseline, first, own: [] }, job);
  const finding = findingAgainst(baseline, result);
  note(inspection, result, finding, async (on, commit) => {
    const there = await on.run({ commit }, sweep, job, { purpose: "tracing a failure" });
    const names = [...failuresIn(there), ...(brokenStep(baseline, there, difference)?.failing ?? [])];
    return names.some((name) => finding?.failing?.includes(name) && !order.accepted?.includes(name));
  });
  const unheld = !finding && !hasFailed(result) && unheldReason(result);
  if (unheld) inspection.unheld.push(unheld);
  return result;
}

/** The sweep that landed this tree stands if it ran from nothing. With nothing installed, every workspace is as good as new. */
async function sweptAlready({ runner, used, order, job }: Inspection, sweep: string): Promise<CommandResult | null> {
  const known = await used.baselines.known(order.commit, sweep);
  if (!known || known.remembered) return null;
  if (known.isFromNothing) return known;
  return runner.inside({ commit: order.commit }, job, async ({ slot }) =>
    isEmptyInstall(installIn(slot)) ? known : null,
  );
}

function failuresIn(result: CommandResult): string[] {
  return [...failureNames(result), ...failedSteps(result).map(({ name }) => name)];
}

/** Records what a check or the sweep has shown. What fails there and is not in the finding is excused. */
function note(
  { order, found, failingBefore }: Inspection,
  result: CommandResult,
  finding: Finding | null,
  hasIt: Probe,
): void {
  const isOld = (name: string): boolean => !finding?.failing?.includes(name) && !order.accepted?.includes(name);
  failingBefore.push(...failuresIn(result).filter(isOld));
  const probe: Probe = async (on, commit) => !isBlank(await filesAt(on.repo, commit)) && hasIt(on, commit);
  if (finding) found.push({ failure: { card: null, finding }, from: order.base, probe });
}

/** A file that no longer loads shows nothing: a later card may have had reason to change what it calls. */
async function replayExaminations({ runner, order, job, found }: Inspection): Promise<void> {
  for (const { card, examination: kept } of order.examinations) {
    const examination = await replayExamination(runner, order.commit, kept, job);
    const [finding] = failureOf(examination);
    if (!finding) continue;
    const held = order.gates.find((one) => one.card === card);
    const probe: Probe = async (on, commit) => (await replayExamination(on, commit, kept, job)).outcome === "failed";
    const excuse = held?.isInBase && (await probe(runner, order.base)) ? "base" : undefined;
    const from = held && !held.isInBase ? held.since : order.base;
    found.push({ failure: { card, finding, examination, excuse }, from, probe });
  }
}

/** Text that cannot be seen was each card's own to answer for, and an arbiter may have allowed it. */
async function tryApp({ runner, used, order, job, found, unheld }: Inspection): Promise<void> {
  const { base, commit, accepted, walkthroughs = [] } = order;
  const { finding, untried } = await smokeTest(
    runner.apps,
    { base, commit },
    { job, keeps: walkthroughs.length > 0 },
    used.apps,
  );
  if (untried) unheld.push(untried);
  if (finding?.code !== "app_broken" || isAccepted(finding, accepted)) return;
  const probe: Probe = async ({ apps }, at) =>
    (await smokeTest(apps, { base, commit: at }, { job, keeps: false }, used.apps)).finding?.code === "app_broken";
  found.push({ failure: { card: null, finding: { ...finding, pictures: undefined } }, from: base, probe });
}

async function replayWalkthroughs({ runner, order, job, found, unheld }: Inspection): Promise<void> {
  for (const { card, content } of order.walkthroughs ?? []) {
    const replay = await replayWalkthrough(runner.apps, order.commit, content, job);
    if (replay.outcome === "void") unheld.push(`The walkthrough of ${card} was not replayed. ${replay.note}`);
    const [failure] = walkthroughFailure(replay);
    if (!failure) continue;
    const finding = {
      ...failure,
      message: `${failure.message}\nIt passed when ${card} landed.`,
      failing: [`the walkthrough of ${card}`],
    };
    const held = order.gates.find((one) => one.card === card);
    const probe: Probe = async ({ apps }, commit) =>
      (await replayWalkthrough(apps, commit, content, job)).outcome === "failed";
    const isOld = held?.isInBase && (await probe(runner, order.base));
    const excuse = isAccepted(finding, order.accepted) ? "accepted" : isOld ? "base" : undefined;
    found.push({ failure: { card, finding, excuse }, from: held && !held.isInBase ? held.since : order.base, probe });
  }
}

async function holdoutFailures({ runner, order, job }: Inspection, folder: string): Promise<FoundFailure[]> {
  const earlierGates = [...new Set(order.gates.map(({ gate }) => gate))];
  const failures = await checkHoldout(runner, { ...order.holdout, folder, commit: order.commit, earlierGates }, job);
  return failures.map(({ requirement, finding }) => ({
    card: null,
    requirement,
    finding,
    excuse: isAccepted(finding, order.accepted) ? "accepted" : undefined,
  }));
}

async function causeOf({ runner, order, found }: Inspection): Promise<TreeResult["cause"]> {
  const first = found.find(({ failure }) => !failure.excuse);
  if (!first) return null;
  const commit = await firstFailing(runner, { from: first.from, to: order.commit }, first.probe);
  return commit ? { commit, finding: first.failure.finding } : null;
}
