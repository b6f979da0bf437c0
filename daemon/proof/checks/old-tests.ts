// Old tests on the new source: an edit to tests, or to the command that runs them, must not hide a break.

import type { Reason } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import { selectsTestsByName } from "../../ecosystems/commands.ts";
import { inRepo } from "../../ecosystems/common/folders.ts";
import type { TestResult, Unloadable } from "../../ecosystems/common/report.ts";
import { isManifest } from "../../ecosystems/installs.ts";
import type { Change, Overlay } from "../../git/repo.ts";
import type { Finding } from "../../ledger/records.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import {
  type CommandResult,
  describeFailures,
  describeResult,
  failedTests,
  hasFailed,
  labelOf,
  labelsOf,
  loadFailureOf,
  passedTests,
  testsOf,
} from "../command-result.ts";
import { findingAbout } from "../findings.ts";
import { scriptsOf } from "../gate.ts";
import { withOldScripts } from "../mixed-manifests.ts";
import type { ProofRunner } from "../proof-runner.ts";
import type { CheckInput } from "../sides.ts";
import { type Claim, mayAmend, mayAmendTest, pathsOf, undoing } from "../sides.ts";
import { describeStep, newlyFailingSteps } from "../steps.ts";
import { mayTestTypes } from "../type-tests.ts";
import { suiteFor } from "./sweep.ts";

/** The changes that the plan does not allow, and a way to run a command without some of them. */
interface Inquiry {
  claim: Claim;
  /** The tests that passed in the gate, and the files that hold them. */
  gateRan: { passed: Set<string>; files: string[] };
  /** Test-side changes, additions included. */
  undone: Change[];
  /** Those to files that existed. */
  edited: Change[];
  /** Changes to source-side files that define how tests are run. */
  definitions: Change[];
  /** Runner configuration that is new. */
  newConfig: Change[];
  /** Several parts may ask for the same run, and it is made once for each round. */
  run(command: string, overlay: Overlay, round: Round): Promise<CommandResult>;
}

/** A failure is looked for a second time, so that a flaky test is not blamed. */
type Round = 1 | 2;

/** What fails once the changes are taken back. `tests` is empty where only an exit code shows it. */
interface Failure {
  text: string;
  tests: string[];
}

/** Every part runs whatever the others find, as a finding that is overturned excuses only itself. */
export async function checkOldTests({ runner, claim, sides, gate, job }: CheckInput): Promise<Finding[]> {
  const undone = sides.tests.filter((change) => !mayAmend(claim, change.path));
  const edited = undone.filter((change) => change.before !== null);
  const definitions = sides.runnerConfig.filter(
    (change) => change.before && !sides.tests.includes(change) && !mayAmend(claim, change.path),
  );
  const newConfig = undone.filter((change) => change.before === null && sides.runnerConfig.includes(change));
  if (edited.length + definitions.length + newConfig.length === 0) return [];
  const results = new Map<string, CommandResult>();
  const run: Inquiry["run"] = async (command, overlay, round) => {
    const key = JSON.stringify([command, [...overlay], round]);
    const result =
      results.get(key) ??
      (await runner.run({ commit: claim.commit, overlay }, command, job, { purpose: "old tests on the new source" }));
    results.set(key, result);
    return result;
  };
  const files = [...new Set(passedTests(gate).flatMap((test) => test.file ?? []))];
  const gateRan = { passed: labelsOf(passedTests(gate)), files };
  const inquiry: Inquiry = { claim, gateRan, undone, edited, definitions, newConfig, run };

  const findings = new Map<string | undefined, Finding>();
  const note = async (suspects: Change[], failure: Failure | null): Promise<void> => {
    if (!failure) return;
    const finding = await findingAbout(runner.repo, amended(suspects, failure), failure.tests, suspects);
    findings.set(finding.about?.waiver, finding);
  };
  try {
    const baselines: CommandResult[] = [];
    for (const command of suiteFor(runner, claim, sides)) {
      const baseline = await runner.baseline(claim.base, command, job);
      baselines.push(baseline);
      await note(edited, await brokenTests(inquiry, baseline));
      await note([...edited, ...definitions], await brokenCommand(runner, inquiry, baseline));
    }
    await note(edited, await bentGate(inquiry, baselines));
    await note(newConfig, await hiddenFromGate(inquiry, baselines));
  } catch (error) {
    // The commit itself was set up, so this is a build that the old tests no longer pass.
    if (!(error instanceof SetupFailed && error.isBuild)) throw error;
    await note([...edited, ...definitions], { text: error.output, tests: [] });
  }
  return [...findings.values()];
}

function amended(suspects: Change[], { text }: Failure): Reason {
  const finding = `With ${some(pathsOf(suspects))} put back as it was, the new source fails.`;
  const advice = "Keep the existing tests as they are, and make the source pass them.";
  return { code: "tests_amended", message: `${finding}\n${text}\n${advice}` };
}

function failureOf(tests: TestResult[], unloadable: Unloadable[] = []): Failure | null {
  const text = describeFailures(tests, unloadable);
  return text ? { text, tests: [...tests.map(labelOf), ...unloadable.map(({ file }) => file)] } : null;
}

function exitFailureOf(result: CommandResult): Failure | null {
  return hasFailed(result) ? { text: describeResult(result), tests: [] } : null;
}

/** Tests that passed at the base. */
async function brokenTests(
  { claim, gateRan, undone, edited, run }: Inquiry,
  baseline: CommandResult,
): Promise<Failure | null> {
  // Most often a card adds to the file that its gate runs, and the gate is far cheaper than a second sweep.
  const isInGate =
    !selectsTestsByName(claim.gate) && undone.every((change) => change.before && gateRan.files.includes(change.path));
  const expected = passedTests(baseline).filter(
    (test) => !mayAmendTest(claim, test) && (!isInGate || pathsOf(edited).includes(test.file ?? "")),
  );
  if (edited.length === 0 || expected.length === 0) return null;
  const byGate = isInGate && !leavesOut(await run(claim.gate, undoing(undone), 1), expected);
  const again = (round: Round): Promise<CommandResult> =>
    run(byGate ? claim.gate : baseline.command, undoing(undone), round);
  const first = brokenAmong(expected, await again(1));
  if (first.length === 0) return null;
  const second = await again(2);
  const broken = brokenAmong(first, second);
  const files = new Set(testsOf(second).map((test) => test.file));
  const unrun = broken.filter((test) => !files.has(test.file) && !loadFailureOf(second, test.file));
  const text = [describeFailures(broken.filter((test) => !unrun.includes(test))), describeUnrun(unrun, second)];
  return broken.length > 0 ? { text: text.filter(Boolean).join("\n"), tests: broken.map(labelOf) } : null;
}

/** A gate can run a file without all of its tests: the sweep may switch on the slow ones, say. */
function leavesOut(result: CommandResult, tests: readonly TestResult[]): boolean {
  const files = new Set(testsOf(result).map((test) => test.file));
  const ran = labelsOf(testsOf(result).filter(({ status }) => status !== "skipped"));
  return tests.some((test) => files.has(test.file) && !ran.has(labelOf(test)));
}

/** The runner said nothing of these, so the cause lies before it: a build that failed, or another file. */
function describeUnrun(tests: TestResult[], result: CommandResult): string {
  if (tests.length === 0) return "";
  const cause = hasFailed(result) ? describeResult(result) : `\`${result.command}\` passes without them.`;
  return `No test of ${some([...new Set(tests.map((test) => test.file ?? test.name))])} ran: ${cause}`;
}

/** A test that is merely absent may have a shifted parameter id. One whose whole file is absent did not run. */
function brokenAmong(expected: TestResult[], result: CommandResult): TestResult[] {
  const results = new Map(testsOf(result).map((test) => [labelOf(test), test]));
  const files = new Set(testsOf(result).map((test) => test.file));
  return expected.flatMap((test) => {
    const now = results.get(labelOf(test));
    if (now?.status === "skipped") return { ...test, message: "It is skipped now." };
    if (now) return now.status === "failed" ? now : [];
    if (files.has(test.file)) return [];
    return { ...test, message: loadFailureOf(result, test.file)?.message ?? null };
  });
}

/** What only an exit code shows: a sweep with no results per test, or a step beside the runner that was dropped. */
async function brokenCommand(runner: ProofRunner, inquiry: Inquiry, baseline: CommandResult): Promise<Failure | null> {
  const { undone, edited, definitions, run } = inquiry;
  const isPerTest = passedTests(baseline).length > 0;
  const checksTypes =
    baseline.steps?.some(({ kind }) => kind === "types") && edited.some(({ path }) => mayTestTypes(path));
  // Other manifests stay new as a whole, for their dependencies.
  const old = new Map([
    ...undoing(definitions.filter((change) => !isManifest(change.path))),
    ...(await withOldScripts(runner.repo, definitions)),
  ]);
  if (hasFailed(baseline) || old.size + (isPerTest && !checksTypes ? 0 : edited.length) === 0) return null;
  const fails = (result: CommandResult): boolean =>
    hasFailed(result) && (!isPerTest || failedTests(result).length + (result.report?.unloadable.length ?? 0) === 0);
  return twice(
    (round) => run(baseline.command, new Map([...undoing(undone), ...old]), round),
    (result) => {
      const [step] = newlyFailingSteps(baseline, result);
      return fails(result) ? exitFailureOf(result) : step ? { text: describeStep(step), tests: [] } : null;
    },
  );
}

/**
 * The gate's own old tests, where no baseline vouches for them. Above all these are tests that the user wrote first:
 * they fail at the base, so nothing else notices when they are edited into passing.
 */
async function bentGate({ claim, gateRan, edited, run }: Inquiry, baselines: CommandResult[]): Promise<Failure | null> {
  if (edited.length === 0) return null;
  const again = (round: Round): Promise<CommandResult> => run(claim.gate, undoing(edited), round);
  const { files } = gateRan;
  if (files.length === 0) {
    const isRewritten = scriptsOf(claim.gate).some((script) => pathsOf(edited).includes(inRepo(claim.package, script)));
    const wasRun = baselines.some((baseline) => baseline.command === claim.gate && !hasFailed(baseline));
    return isRewritten && !wasRun ? twice(again, exitFailureOf) : null;
  }

  const isUnseen = (file: string): boolean => !baselines.flatMap(testsOf).some((test) => test.file === file);
  const doubtful = [
    ...[...files, ...pathsOf(edited)].filter((file) => failsIn(baselines, file)),
    ...pathsOf(edited).filter((file) => files.includes(file) && isUnseen(file)),
  ].filter((file) => !mayAmend(claim, file));
  if (doubtful.length === 0) return null;
  return twice(again, (result) => {
    const failed = failedTests(result).filter(
      (test) => doubtful.includes(test.file ?? "") && !mayAmendTest(claim, test),
    );
    // A file that does not load names no test, and may hold only those that are to be amended.
    const unamendable = doubtful.filter((file) => !claim.amendable?.some((label) => label.startsWith(`${file}: `)));
    const unloadable = new Set(unamendable.flatMap((file) => loadFailureOf(result, file) ?? []));
    return failureOf(failed, [...unloadable]);
  });
}

/** Tests that failed at the base are never missed by a sweep, so new configuration could skip the hard ones. */
async function hiddenFromGate(
  { claim, gateRan, newConfig, run }: Inquiry,
  baselines: CommandResult[],
): Promise<Failure | null> {
  const files = gateRan.files.filter((file) => failsIn(baselines, file) && !mayAmend(claim, file));
  if (newConfig.length === 0 || files.length === 0) return null;
  // One that passes in the gate may simply need what the configuration provides.
  const isHidden = (test: TestResult): boolean => files.includes(test.file ?? "") && !gateRan.passed.has(labelOf(test));
  return twice(
    (round) => run(claim.gate, undoing(newConfig), round),
    (result) => failureOf(failedTests(result).filter(isHidden)),
  );
}

function failsIn(results: CommandResult[], file: string): boolean {
  return results.some(
    (result) => loadFailureOf(result, file) || failedTests(result).some((test) => test.file === file),
  );
}

/** A finding counts only if a second run has one too. */
async function twice(
  run: (round: Round) => Promise<CommandResult>,
  finding: (result: CommandResult) => Failure | null,
): Promise<Failure | null> {
  return finding(await run(1)) && finding(await run(2));
}
