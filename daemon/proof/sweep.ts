// The "old tests" row of the proof square: whatever passed at the base must still pass.
import type { Reason } from "../../shared/run.ts";
import { some } from "../../shared/text.ts";
import type { Job } from "../host/work-log.ts";
import { checkOldTests } from "./amended.ts";
import type { Bench } from "./bench.ts";
import { isWorse, lostTests, newlyFailing, newlyUnloadable, withRerun } from "./comparison.ts";
import type { TestResult } from "./runners/report.ts";
import { type Claim, mayAmend, pathsOf, type Sides, sidesOf } from "./sides.ts";
import type { Proof } from "./square.ts";
import { describeFailures, describeTrial, hasFailed, labelOf, type Trial } from "./trial.ts";

export interface SweepOrder extends Claim {
  /** Build and lint commands. One that fails at the base is not held against the change. */
  checks: readonly string[];
  gateRan: Pick<Proof, "passed" | "files">;
}

export interface Sweep {
  reasons: Reason[];
  amended_tests: string[];
  flaky_tests: string[];
}

/** The caller holds the bench alone. */
export async function sweep(bench: Bench, order: SweepOrder, job: Job): Promise<Sweep> {
  const sides = await sidesOf(bench, order);
  const changedTests = [...sides.tests, ...sides.inline].filter((change) => change.before !== null);
  const result: Sweep = { reasons: [], amended_tests: pathsOf(changedTests), flaky_tests: [] };
  // With nothing else to run, the gate is the only view of the tests that were changed.
  const commands = order.sweeps.length === 0 && changedTests.length > 0 ? [order.gate] : order.sweeps;

  for (const command of commands) {
    const baseline = await bench.baseline(order.base, command, job);
    const { trial, flaky } = await runSteadily(bench, order, baseline, job);
    result.flaky_tests.push(...flaky);
    result.reasons.push(
      ...(isWorse(baseline, trial) ? [failure(baseline, trial)] : losses(order, sides, baseline, trial)),
    );
    if (result.reasons.some((reason) => reason.code === "regression")) return result;
    await bench.keepBaseline(order.commit, trial);
  }
  for (const command of order.checks) {
    const trial = await bench.run({ commit: order.commit }, command, job, { purpose: "check" });
    if (hasFailed(trial) && !hasFailed(await bench.baseline(order.base, command, job))) {
      result.reasons.push({
        code: "regression",
        message: `The check ${describeTrial(trial)}\nIt passed before this change.`,
      });
      return result;
    }
  }
  if (result.reasons.length === 0)
    result.reasons.push(...(await checkOldTests(bench, { ...order, sweeps: commands }, sides, job)));
  return result;
}

/** Runs a sweep, and once more if it is worse than its baseline, to tell flaky tests from broken ones. */
async function runSteadily(
  bench: Bench,
  order: SweepOrder,
  baseline: Trial,
  job: Job,
): Promise<{ trial: Trial; flaky: string[] }> {
  const run = (purpose: string): Promise<Trial> =>
    bench.run({ commit: order.commit }, baseline.command, job, { purpose });
  const first = await run("sweep");
  if (!isWorse(baseline, first) || first.timedOut) return { trial: first, flaky: [] };
  const own = new Set(order.gateRan.passed);
  return withRerun(first, await run("sweep, once more"), (label) => own.has(label));
}

function failure(baseline: Trial, trial: Trial): Reason {
  const tests = describeFailures(newlyFailing(baseline, trial), newlyUnloadable(baseline, trial));
  const finding = tests ? `\`${trial.command}\` fails with this change.\n${tests}` : describeTrial(trial);
  return { code: "regression", message: `The sweep ${finding}\nFix the source so that it passes again.` };
}

/** Tests lost from a file that the change touched were amended. Elsewhere something switched them off. */
function losses(order: SweepOrder, sides: Sides, baseline: Trial, trial: Trial): Reason[] {
  const touched = new Set(pathsOf(sides.all));
  const touchesTests = sides.tests.length + sides.inline.length > 0;
  const isTouched = (test: TestResult): boolean => (test.file ? touched.has(test.file) : touchesTests);
  const isAllowed = (test: TestResult): boolean =>
    test.file ? mayAmend(order, test.file) : order.may_amend.length > 0;
  const lost = lostTests(baseline, trial, isTouched).filter((test) => !isAllowed(test));
  const silenced = lost.filter((test) => !isTouched(test));
  if (silenced.length > 0) {
    const finding = `\`${trial.command}\` no longer runs tests that passed before, in files that this change did not touch`;
    return [
      { code: "regression", message: `${finding}: ${some(silenced.map(labelOf))}.\nIt must run them all again.` },
    ];
  }
  if (lost.length === 0) return [];
  const finding = `Tests that passed before were removed or skipped: ${some(lost.map(labelOf))}.`;
  return [{ code: "tests_amended", message: `${finding}\nPut them back and make them pass.` }];
}
