// Whatever passed at the base must still pass, and still be there.

import { some } from "../../../shared/util/text.ts";
import type { TestResult } from "../../ecosystems/common/report.ts";
import type { Job } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import type { CommandResult } from "../command-result.ts";
import { hasFailed, labelOf, labelsOf, passedTests, testsOf } from "../command-result.ts";
import { isWorse, lostTests, withRerun } from "../comparison.ts";
import { gatesToMeet } from "../earlier-gates.ts";
import { standing, unlessAccepted } from "../findings.ts";
import type { ProofRunner } from "../proof-runner.ts";
import { newFailureNames, regressionIn } from "../regression.ts";
import type { Claim, Sides } from "../sides.ts";
import { amendedTests, pathsOf, sidesOf, sweepsOf } from "../sides.ts";
import { brokenStep, differenceOf, newlyFailingSteps } from "../steps.ts";
import { summarizeTests, type TestSummary } from "../test-changes.ts";
import { type AuthorsOf, authorsIn, type Member } from "./authors.ts";
import { type Culprit, findCulprits } from "./culprits.ts";
import type { HeldGate, HeldResult } from "./held-gates.ts";
import { checkRemovals, mayLose } from "./removals.ts";
import { vetSweep } from "./vet.ts";

/** Changes that were proven, each on its own base, and are now merged onto `base` as `commit`. */
export interface Batch {
  base: string;
  commit: string;
  earlierGates: readonly string[];
  /** The base is known to be broken, in a way that only a new workspace may show. */
  fromNothing?: boolean;
  /** Each with the tests that passed in its gate. */
  members: readonly BatchMember[];
  /** What has failed twice in a tree that held this work, and so needs no second run. */
  knownFailures?: readonly string[];
  /** The project's sweep on `commit`, where that has just been run. */
  swept?: CommandResult;
  /** Those of the landed cards. */
  held?: readonly HeldGate[];
  /** The failures that a person accepts. */
  accepted?: readonly string[];
}

export interface BatchMember extends Pick<Member, "claim" | "passed" | "witnesses"> {
  /** Another member had this one's work in its base. */
  isBuiltOn?: boolean;
}

export interface Sweep {
  /** Waived ones too. Only in a batch of one do they say who is at fault. */
  findings: Finding[];
  flaky_tests: string[];
  /** Members that are known to fail by themselves. Without them, the batch has yet to be tried. */
  culprits?: Culprit[];
  /** The places of the members that seem to have removed tests. */
  suspects?: number[];
  /** For each member, where nothing is broken. */
  tests?: TestSummary[];
  /** What has become of the landed cards' witnesses. */
  held?: HeldResult;
  /** For each check that fails already and could hide a new failure: why. */
  unheld?: string[];
}

/** With each command's result on the merged tree, and on the base. */
interface SweepRuns extends Sweep {
  results: CommandResult[];
  baselines: CommandResult[];
}

export async function checkSweep(runner: ProofRunner, batch: Batch, job: Job): Promise<SweepRuns> {
  const members = await Promise.all(batch.members.map((one) => memberOf(runner, one)));
  const swept: SweepRuns = { findings: [], flaky_tests: [], results: [], baselines: [] };
  const vet = async (): Promise<unknown> => batch.fromNothing || vetSweep(runner, batch.base, job);
  const changes = await runner.repo.changes(batch.base, batch.commit);
  const authorsBetween = (baselines: CommandResult[], results: CommandResult[]): AuthorsOf =>
    authorsIn(members, {
      changes,
      passedBefore: baselines.flatMap(passedTests),
      passedAfter: results.flatMap(passedTests),
    });
  const difference = await differenceOf(runner.repo, batch);
  await vet();
  for (const command of new Set(
    members.flatMap(({ claim, sides }) => suiteFor(runner, { ...claim, ...batch }, sides)),
  )) {
    const known = await runner.baseline(batch.base, command, job);
    const own = batch.members.flatMap(({ passed }) => passed);
    const first = await firstRun(runner, batch, known, job);
    const claims = batch.members.map(({ claim }) => claim);
    if (claims.some(({ commit }) => commit !== batch.commit)) {
      const failed = { baseline: known, result: first, accepted: batch.accepted };
      const culprits = await findCulprits(runner, claims, failed, job);
      if (culprits.length > 0) return { ...swept, findings: culprits.map(({ finding }) => finding), culprits };
    }
    const isKnown = newFailureNames(known, first).every((name) => batch.knownFailures?.includes(name));
    const { result, flaky } = isKnown
      ? { result: first, flaky: [] }
      : await rerunInOneWorkspace(runner, batch.commit, { baseline: known, first, own }, job);
    // Much may have changed on the machine since, so a remembered baseline blames nobody.
    const anew =
      isWorse(known, result) || lostTests(known, result).length > 0 || brokenStep(known, result, difference) !== null;
    const baseline = known.remembered && anew ? await runner.baseline(batch.base, command, job, { anew }) : known;
    if (baseline !== known) await vet();
    swept.flaky_tests.push(...flaky);
    const broken =
      regressionIn(baseline, result, batch.accepted) ??
      unlessAccepted(silencing(members, baseline, result), batch.accepted) ??
      brokenStep(baseline, result, difference);
    if (broken) return { ...swept, findings: [broken] };
    const authorsOf = authorsBetween([baseline], [result]);
    for (const [place, member] of members.entries()) {
      const removals = await checkRemovals(runner, member, { authorsOf, baseline, result }, job);
      swept.findings.push(...removals);
      if (standing(removals, member.claim.waivers).length > 0) swept.suspects = [...(swept.suspects ?? []), place];
    }
    await runner.baselines.keep(batch.commit, { ...result, isFromNothing: result === first && first.isFromNothing });
    swept.baselines.push(baseline);
    swept.results.push(result);
  }
  const authorsOf = authorsBetween(swept.baselines, swept.results);
  swept.tests = await Promise.all(members.map((member) => testsOfMember(runner, member, authorsOf, swept)));
  return swept;
}

/** A tree that has passed in this run is not swept again, nor by a card that is built on it and needs its baseline. */
async function firstRun(runner: ProofRunner, batch: Batch, atBase: CommandResult, job: Job): Promise<CommandResult> {
  const { commit } = batch;
  const { command } = atBase;
  if (batch.swept?.command === command) return batch.swept;
  return runner.findingBaseline(commit, command, job, async () => {
    const known = batch.fromNothing ? null : await runner.baselines.known(commit, command);
    if (known && !known.remembered && !hasFailed(known)) return known;
    const result = await runner.run({ commit }, command, job, { purpose: "sweep" });
    // A new failure may be a flake, and as a baseline it would excuse a real one.
    const failsAnew = isWorse(atBase, result) || newlyFailingSteps(atBase, result).length > 0;
    if (!failsAnew) await runner.baselines.keep(commit, result);
    return result;
  });
}

function hasRun({ status }: TestResult): boolean {
  return status !== "skipped";
}

/** In a file that several touched, a new test belongs to the one whose gate ran it. */
async function testsOfMember(
  { repo }: ProofRunner,
  member: Member,
  authorsOf: AuthorsOf,
  { baselines, results }: SweepRuns,
): Promise<TestSummary> {
  const isOwn = (test: TestResult): boolean => hasRun(test) && member.touches(test) && authorsOf(test).includes(member);
  const before = baselines.flatMap(testsOf).filter(isOwn);
  const known = labelsOf(before);
  const isOthers = (test: TestResult): boolean =>
    !known.has(labelOf(test)) && !member.passed.includes(labelOf(test)) && authorsOf(test).length > 1;
  const after = results.flatMap(testsOf).filter((test) => isOwn(test) && !isOthers(test));
  const summary = await summarizeTests(repo, member.sides, before, after);
  // No sweep need have run a new file.
  const files = pathsOf(member.sides.tests.filter((change) => !change.before));
  const inGate = member.passed.filter((label) => files.some((file) => label.startsWith(`${file}: `)));
  return { ...summary, added: [...new Set([...summary.added, ...inGate])] };
}

/** The commands that show a change's old tests. With nothing else to run, the gate is the only view of those that it changed. */
export function suiteFor(runner: ProofRunner, claim: Claim, sides: Sides): readonly string[] {
  const sweeps = sweepsOf(runner, gatesToMeet(claim.earlierGates, sides));
  return sweeps.length === 0 && amendedTests(sides).length > 0 ? [claim.gate] : sweeps;
}

async function memberOf(runner: ProofRunner, given: Batch["members"][number]): Promise<Member> {
  const sides = await sidesOf(runner, given.claim);
  const touched = new Set(pathsOf(sides.all));
  const touchesTests = sides.tests.length + sides.inline.length > 0;
  return { ...given, sides, touches: (test) => (test.file ? touched.has(test.file) : touchesTests) };
}

interface FirstRun {
  baseline: CommandResult;
  first: CommandResult;
  /** The tests that may not flake. */
  own: readonly string[];
}

interface SteadyRun {
  result: CommandResult;
  flaky: string[];
}

/** A test may fail only the first time in each workspace. A sweep from nothing had one of its own, so it gets a third run. */
async function rerunInOneWorkspace(runner: ProofRunner, commit: string, runs: FirstRun, job: Job): Promise<SteadyRun> {
  const second = await rerunIfWorse(runner, commit, runs, job);
  if (!runs.first.isFromNothing) return second;
  const third = await rerunIfWorse(runner, commit, { ...runs, first: second.result }, job);
  return { result: third.result, flaky: [...second.flaky, ...third.flaky] };
}

/** A second run tells flaky tests from broken ones. */
export async function rerunIfWorse(
  runner: ProofRunner,
  commit: string,
  { baseline, first, own }: FirstRun,
  job: Job,
): Promise<SteadyRun> {
  if (!isWorse(baseline, first) || (first.timedOut && !first.overlapped)) return { result: first, flaky: [] };
  const second = await runner.run({ commit }, baseline.command, job, {
    purpose: "sweep, once more",
    alone: first.overlapped,
  });
  const steady = withRerun(first, second, (label) => !first.overlapped && own.includes(label));
  if (steady.flaky.some((label) => own.includes(label))) await runner.takeTurns(baseline.command, job);
  return steady;
}

/** Something has switched off tests in files that nobody touched. */
function silencing(members: readonly Member[], baseline: CommandResult, result: CommandResult): Finding | null {
  const isTouched = (test: TestResult): boolean => members.some((member) => member.touches(test));
  const silenced = lostTests(baseline, result, isTouched).filter(
    (test) => !isTouched(test) && !members.every((member) => mayLose(member, test)),
  );
  if (silenced.length === 0) return null;
  const finding = `\`${result.command}\` no longer runs tests that passed before, in files that this change did not touch`;
  const failing = silenced.map(labelOf);
  return { code: "regression", message: `${finding}: ${some(failing)}.\nIt must run them all again.`, failing };
}
