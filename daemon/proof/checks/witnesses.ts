import path from "node:path";
import type { Reason } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import type { InlineTests } from "../../ecosystems/common/language.ts";
import type { TestResult } from "../../ecosystems/common/report.ts";
import { TYPE_TEST } from "../../ecosystems/common/test-names.ts";
import { languageOf, withTestsOf } from "../../ecosystems/languages.ts";
import { holdsRecipes } from "../../ecosystems/scripts.ts";
import { isTestSide } from "../../ecosystems/test-files.ts";
import type { Change, Entry, Overlay, Repo } from "../../git/repo.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import type { ChangedFile } from "../code/changed-code.ts";
import {
  type CommandResult,
  describeSkipped,
  failedTests,
  hasFailed,
  hasPassed,
  labelOf,
  labelsOf,
  passedTests,
  testsOf,
} from "../command-result.ts";
import { gatesToMeet } from "../earlier-gates.ts";
import { callsTestRecipe } from "../gate.ts";
import { withOldProduct } from "../mixed-manifests.ts";
import type { ProofRunner } from "../proof-runner.ts";
import type { CheckInput } from "../sides.ts";
import { type Claim, pathsOf, type Sides, sweepsOf, undoing } from "../sides.ts";
import { newlyFailingSteps } from "../steps.ts";
import { failedTypeTests, failsOnTypes, mayTestTypes, testFilesIn } from "../type-tests.ts";
import { type EditedTests, extendedAmong } from "./extended-tests.ts";

/** How the gate fares without the change. A gate that counts by exit code is `shown` with no witnesses. */
export type Showing =
  | { kind: "shown"; witnesses: TestResult[]; without: CommandResult; isOfTypes?: boolean }
  | { kind: "inline" }
  | { kind: "none"; reason: Reason };

/** Runs the new tests on the old source. Manifests stay new, so that a missing package cannot pose as a witness. */
export async function findWitnesses(input: CheckInput, code: readonly ChangedFile[]): Promise<Showing> {
  const { runner, claim, sides, gate } = input;
  const overlay = await oldSource(runner, claim, sides);
  const inline = sides.inline.map(({ path }) => languageOf(path)?.inlineTests).find(Boolean);
  const mixed: Overlay = inline ? await oldSourceWithNewTests(runner.repo, sides.source, inline) : new Map();
  const without = overlay.size === 0 ? gate : await runOnOldSource(input, new Map([...overlay, ...mixed]));
  const isOfTypes = sides.tests.length > 0 && failsOnTypes(without, await writtenTests(input));
  const typeWitnesses = typeWitnessesOf(input, without, isOfTypes);
  // A linter that refuses the old source is a witness only where mending that is the work.
  const failsOutsideTests = sides.tests.length === 0 && newlyFailingSteps(gate, without).length > 0;
  if (gate.report === null) {
    const isShown = !hasPassed(without) || failsOutsideTests || typeWitnesses.length > 0;
    return isShown ? { kind: "shown", witnesses: typeWitnesses, without, isOfTypes } : none(input, overlay);
  }

  // Other tests inside source files went away with the old source, so their absence says nothing. Nor does a lint.
  const isRefusedByLint = without.report?.unloadable.length && !inline?.missingCode.test(without.output);
  const isMixedIn = ({ file, name }: TestResult): boolean =>
    mixed.has(file ?? "") && inline?.isMoved(name) === true && !isRefusedByLint;
  const candidates = passedTests(gate).filter(
    (test) =>
      sides.inline.length === 0 ||
      isMixedIn(test) ||
      isTestSide(test.file ?? "", runner.project.testPaths, claim.package),
  );
  const before = new Map(testsOf(without).map((test) => [labelOf(test), test.status]));
  const failing = candidates.filter((test) => (before.get(labelOf(test)) ?? "passed") !== "passed");
  const unreached = hasFailed(without) ? candidates.filter((test) => !before.has(labelOf(test))) : [];
  const witnesses = [...failing, ...(await newAmong(input, unreached))];
  if (witnesses.length > 0) return { kind: "shown", witnesses, without, isOfTypes };
  if (typeWitnesses.length > 0) return { kind: "shown", witnesses: typeWitnesses, without, isOfTypes };

  const edits = sides.tests.filter((change) => change.before && unreached.some(({ file }) => file === change.path));
  const rewritten = await rewrittenAmong(input, { tests: unreached, edits });
  if (rewritten.length > 0) return { kind: "shown", witnesses: rewritten, without, isOfTypes };
  const extended = await extendedAmong(input, code, { tests: unreached, edits });
  if (extended.length > 0) return { kind: "shown", witnesses: extended, without, isOfTypes };

  const passesAnew = passedTests(gate).some((test) => before.get(labelOf(test)) !== "passed");
  if (sides.inline.length > 0 && passesAnew) return { kind: "inline" };
  // With no test of the executor's making involved, a failure outside the runner is the gate's own word.
  if (failsOutsideTests || (sides.tests.length === 0 && hasFailed(without)))
    return { kind: "shown", witnesses: [], without };
  return none(input, overlay, edits);
}

/** The changed files of one language as they were, but with the tests inside them as they are. */
async function oldSourceWithNewTests(repo: Repo, source: readonly Change[], inline: InlineTests): Promise<Overlay> {
  const files = source.filter(({ path }) => languageOf(path)?.inlineTests === inline);
  const removed = pathsOf(files.filter(({ after }) => !after));
  const overlay = new Map<string, Entry>();
  for (const { path: file, before, after } of files) {
    if (!after || (!before && !inline.canHoldOnlyTests(file, removed))) continue;
    const text = await withTestsOf(file, (await repo.text(before)) ?? "", (await repo.text(after)) ?? "");
    if (text !== null) overlay.set(file, await repo.store(text));
  }
  return overlay;
}

async function writtenTests({ runner, sides }: CheckInput): Promise<string> {
  const typed = sides.tests.filter(({ path }) => mayTestTypes(path));
  return (await Promise.all(typed.map((change) => runner.repo.changedLines(change)))).join("\n");
}

/** The test files that the type checker refuses without the change, for what they say of types. */
function typeWitnessesOf({ sides }: CheckInput, without: CommandResult, isOfTypes: boolean): TestResult[] {
  const inSteps = failedTypeTests(without).flatMap(({ folder, output }) =>
    testFilesIn(output).map((file) => path.join(folder, file)),
  );
  const named = testFilesIn(without.output);
  const changed = pathsOf(sides.tests).filter((file) => named.some((tail) => file.endsWith(tail)));
  const files = sides.tests.length === 0 ? inSteps : isOfTypes ? [...inSteps, ...changed] : [];
  return [...new Set(files)].map((file) => ({ file, name: TYPE_TEST, status: "passed", message: null }));
}

/** Whatever defines the gate stays new, so that a missing recipe or script cannot pose as a witness either. */
async function oldSource(runner: ProofRunner, claim: Claim, sides: Sides): Promise<Overlay> {
  const source = sides.source.filter((change) => !(holdsRecipes(change.path) && callsTestRecipe(claim.gate)));
  // A mixed manifest costs an install, so it is made only where nothing else could be the change.
  return source.length > 0 ? undoing(source) : withOldProduct(runner.repo, sides.manifests, claim.gate);
}

async function runOnOldSource({ runner, claim, job }: CheckInput, overlay: Overlay): Promise<CommandResult> {
  try {
    return await runner.run({ commit: claim.commit, overlay }, claim.gate, job, { purpose: "gate without the change" });
  } catch (error) {
    // A set-up that builds may fail on this mix, which is the new tests failing to load.
    if (!(error instanceof SetupFailed) || !error.isBuild) throw error;
    return { command: claim.gate, code: 1, timedOut: false, durationMs: 0, report: null, output: error.output };
  }
}

/** Where a file cannot even load without the change, its old tests fail for no reason of their own. */
async function newAmong({ runner, claim, sides, job }: CheckInput, tests: TestResult[]): Promise<TestResult[]> {
  const added = new Set(pathsOf(sides.tests.filter((change) => change.before === null)));
  const doubtful =
    sides.tests.length + sides.inline.length === 0 ? [] : tests.filter((test) => !added.has(test.file ?? ""));
  const known: TestResult[] = [];
  const isSettled = (): boolean => {
    const files = new Set(known.map((test) => test.file));
    return doubtful.every((test) => files.has(test.file));
  };
  // A sweep's baseline is used only if it is at hand, as a run of the gate costs less.
  for (const command of sweepsOf(runner, gatesToMeet(claim.earlierGates, sides)))
    known.push(...((await runner.baselines.known(claim.base, command))?.report?.tests ?? []));
  if (!isSettled())
    known.push(...testsOf(await runner.run({ commit: claim.base }, claim.gate, job, { purpose: "gate on the base" })));
  const old = labelsOf(known.filter((test) => test.status === "passed"));
  return tests.filter((test) => !old.has(labelOf(test)));
}

/** An old test expects something new if it fails on the new source as it was. */
async function rewrittenAmong(
  { runner, claim, job }: CheckInput,
  { tests, edits }: EditedTests,
): Promise<TestResult[]> {
  if (edits.length === 0) return [];
  const at = { commit: claim.commit, overlay: undoing(edits) };
  const failed = labelsOf(
    failedTests(await runner.run(at, claim.gate, job, { purpose: "old tests on the new source" })),
  );
  return tests.filter((test) => failed.has(labelOf(test)));
}

/** `unloaded` are the edits to test files that do not load without the change. */
function none({ claim, sides, gate }: CheckInput, overlay: Overlay, unloaded: readonly Change[] = []): Showing {
  const written = pathsOf([...sides.tests, ...sides.inline]);
  const isWritten = ({ file }: TestResult): boolean => written.includes(file ?? "");
  // Only the first few are shown.
  const passed = passedTests(gate).sort((a, b) => Number(isWritten(b)) - Number(isWritten(a)));
  const finding =
    overlay.size === 0
      ? `No source file changed, and the gate \`${claim.gate}\` passes, so it shows nothing about this work.`
      : gate.report
        ? `No test in the gate fails without the changes to ${some([...overlay.keys()])}: ${some(passed.map(labelOf))}.`
        : `The gate \`${claim.gate}\` also passes with ${some([...overlay.keys()])} put back as it was.`;
  const advice =
    unloaded.length > 0
      ? `Without them ${some(pathsOf(unloaded))} does not load, but its tests passed before. Give the new behaviour a test of its own.`
      : "Write a test that uses the new behaviour and fails without it.";
  const skipped = describeSkipped(testsOf(gate).filter(isWritten));
  return { kind: "none", reason: { code: "passes_without_change", message: `${finding}${skipped}\n${advice}` } };
}
