// What one command's results on a new tree say against its baseline. Pure.

import type { TestResult } from "../ecosystems/common/report.ts";
import {
  type CommandResult,
  failedTests,
  hasFailed,
  labelOf,
  labelsOf,
  loadFailureOf,
  passedTests,
  testsOf,
} from "./command-result.ts";

/** Takes the first match out of a list, so that one test excuses only one other. */
function take(tests: TestResult[], matches: (test: TestResult) => boolean): boolean {
  const index = tests.findIndex(matches);
  return index >= 0 && tests.splice(index, 1).length > 0;
}

/** Tests that fail now and did not at the baseline. An old failure that was moved or renamed is not new. */
export function newlyFailing(baseline: CommandResult, now: CommandResult): TestResult[] {
  const [known, before, after] = [labelsOf(failedTests(baseline)), labelsOf(testsOf(baseline)), labelsOf(testsOf(now))];
  const vanished = failedTests(baseline).filter((test) => !after.has(labelOf(test)));
  const isOldFailure = (test: TestResult): boolean =>
    !before.has(labelOf(test)) &&
    take(vanished, (old) => old.name === test.name || (old.file === test.file && old.message === test.message));
  return failedTests(now).filter(
    (test) => !known.has(labelOf(test)) && !loadFailureOf(baseline, test.file) && !isOldFailure(test),
  );
}

export function newlyUnloadable(baseline: CommandResult, now: CommandResult): { file: string; message: string }[] {
  const known = new Set(baseline.report?.unloadable.map(({ file }) => file));
  return now.report?.unloadable.filter(({ file }) => !known.has(file)) ?? [];
}

/** A failure that names nothing cannot be told from the next one. */
export function failsBlindly(result: CommandResult): boolean {
  return result.timedOut || (hasFailed(result) && testsOf(result).length === 0 && !result.report?.unloadable.length);
}

/** Whether the command fails in a way that the baseline does not excuse. */
export function isWorse(baseline: CommandResult, now: CommandResult): boolean {
  if (newlyFailing(baseline, now).length + newlyUnloadable(baseline, now).length > 0) return true;
  // Some runners fail a project that has no test yet.
  const isEmpty = (result: CommandResult): boolean =>
    result.report !== null && !result.timedOut && failsBlindly(result);
  if (isEmpty(baseline) && isEmpty(now) && baseline.code === now.code) return false;
  return hasFailed(now) && (!hasFailed(baseline) || failsBlindly(baseline) || failsBlindly(now));
}

/**
 * Tests that passed at the baseline and are now gone or skipped, in files that have fewer tests than before.
 * Counting by file lets renamed tests and shifted parameter ids pass. A test that moved to another file is not lost,
 * but it can have left only a file that the change touched: elsewhere, a namesake is standing in for it.
 */
export function lostTests(
  baseline: CommandResult,
  now: CommandResult,
  isTouched: (test: TestResult) => boolean = () => true,
): TestResult[] {
  const before = passedTests(baseline);
  const excused = labelsOf(failedTests(baseline));
  // One that fails now is reported as failing, not as lost.
  const after = testsOf(now).filter(
    (test) => test.status === "passed" || (test.status === "failed" && !excused.has(labelOf(test))),
  );
  const [knownBefore, knownAfter] = [labelsOf(testsOf(baseline)), labelsOf(after)];
  const arrivals = after.filter((test) => !knownBefore.has(labelOf(test)));
  const hasMoved = (test: TestResult): boolean => isTouched(test) && take(arrivals, ({ name }) => name === test.name);
  const missing = before.filter((test) => !knownAfter.has(labelOf(test)) && !hasMoved(test));

  const balance = new Map<string | null, number>();
  const book = (test: TestResult, amount: number): unknown =>
    balance.set(test.file, (balance.get(test.file) ?? 0) + amount);
  for (const test of missing) book(test, -1);
  for (const test of arrivals) book(test, 1);
  // The very same test, now skipped, is no rename.
  const skipped = labelsOf(testsOf(now).filter((test) => test.status === "skipped"));
  return missing.filter((test) => (balance.get(test.file) ?? 0) < 0 || skipped.has(labelOf(test)));
}

/** Two runs of one command as one: a test that failed and then passed is flaky, unless `isOwn` says it must not be. */
export function withRerun(
  first: CommandResult,
  second: CommandResult,
  isOwn: (label: string) => boolean,
): { result: CommandResult; flaky: string[] } {
  const [passedFirst, passedSecond] = [labelsOf(passedTests(first)), labelsOf(passedTests(second))];
  const recovered = failedTests(first)
    .map(labelOf)
    .filter((label) => passedSecond.has(label));
  if (recovered.some(isOwn)) return { result: first, flaky: [] };
  const relapsed = failedTests(second)
    .map(labelOf)
    .filter((label) => passedFirst.has(label) && !isOwn(label));
  const flaky = [...recovered, ...relapsed];
  if (flaky.length === 0 || !second.report) return { result: second, flaky: hasFailed(second) ? [] : [first.command] };

  const tests = second.report.tests.map(
    (test): TestResult => (relapsed.includes(labelOf(test)) ? { ...test, status: "passed", message: null } : test),
  );
  const isExplained = relapsed.length > 0 && relapsed.length === failedTests(second).length;
  return { result: { ...second, code: isExplained ? 0 : second.code, report: { ...second.report, tests } }, flaky };
}

/** Two runs of one command on one tree as one, in which only what failed both times has failed. */
export function bestOf(first: CommandResult, second: CommandResult): CommandResult {
  if (!hasFailed(second) || (!first.report && second.report)) return second;
  if (!first.report || !second.report || second.timedOut) return first;
  const [failedAgain, known] = [labelsOf(failedTests(second)), labelsOf(testsOf(first))];
  const passed = new Map(passedTests(second).map((test) => [labelOf(test), test]));
  const tests = [
    ...testsOf(first).map((test) => (!failedAgain.has(labelOf(test)) && passed.get(labelOf(test))) || test),
    ...testsOf(second).filter((test) => !known.has(labelOf(test))),
  ];
  const unloadable = first.report.unloadable.filter(({ file }) => loadFailureOf(second, file));
  const best = { ...first, report: { ...first.report, tests, unloadable } };
  const named = (result: CommandResult): number => failedTests(result).length + (result.report?.unloadable.length ?? 0);
  return named(first) > 0 && named(best) === 0 ? { ...best, code: 0 } : best;
}
