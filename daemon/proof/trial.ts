import path from "node:path";
import { clip, indent, plain, some } from "../../shared/text.ts";
import type { TestReport, TestResult, Unloadable } from "./runners/report.ts";

/** One command's result on one tree. */
export interface Trial {
  command: string;
  code: number;
  timedOut: boolean;
  durationMs: number;
  /** Null where no known runner took part, so that only the exit code counts. */
  report: TestReport | null;
  /** Its start and its end. */
  output: string;
}

/** A failing test fails the trial even where the command hides the runner's exit code. */
export function hasFailed(trial: Trial): boolean {
  return (
    trial.code !== 0 || trial.timedOut || failedTests(trial).length > 0 || Boolean(trial.report?.unloadable.length)
  );
}

/** A known runner that passed no test, or was made to exit halfway, has shown nothing. */
export function hasPassed(trial: Trial): boolean {
  return (
    !hasFailed(trial) && (trial.report === null || (passedTests(trial).length > 0 && cutShortTests(trial).length === 0))
  );
}

export function testsOf(trial: Trial): TestResult[] {
  return trial.report?.tests ?? [];
}

export function passedTests(trial: Trial): TestResult[] {
  return testsOf(trial).filter((test) => test.status === "passed");
}

export function cutShortTests(trial: Trial): TestResult[] {
  return testsOf(trial).filter((test) => test.cutShort);
}

export function failedTests(trial: Trial): TestResult[] {
  return testsOf(trial).filter((test) => test.status === "failed");
}

/** Why a test file did not load, if it did not. Go reports that of the file's package. */
export function loadFailureOf(trial: Trial, file: string | null): Unloadable | undefined {
  const names = file?.endsWith(".go") ? [file, path.dirname(file)] : [file];
  return trial.report?.unloadable.find((broken) => names.includes(broken.file));
}

/** A test's identity, and its name for people. */
export function labelOf(test: TestResult): string {
  return test.file ? `${test.file}: ${test.name}` : test.name;
}

export function labelsOf(tests: readonly TestResult[]): Set<string> {
  return new Set(tests.map(labelOf));
}

const SHOWN_FAILURES = 3;

/** The first few failures, each with its assertion. */
export function describeFailures(tests: readonly TestResult[], unloadable: TestReport["unloadable"] = []): string {
  const failures = [
    ...unloadable.map(({ file, message }) => ({ label: `${file} does not load`, message })),
    ...tests.map((test) => ({ label: labelOf(test), message: test.message ?? "" })),
  ];
  const shown = failures
    .slice(0, SHOWN_FAILURES)
    .map(({ label, message }) => `- ${label}\n${indent(clip(message.trim(), 600), "    ")}`.trimEnd());
  const others = failures.slice(SHOWN_FAILURES).map(({ label }) => label);
  return [...shown, ...(others.length > 0 ? [`- also ${some(others)}`] : [])].join("\n");
}

/** Why a trial failed: its failing tests where they are known, else its exit code and output. */
export function describeTrial(trial: Trial): string {
  const tests = describeFailures(failedTests(trial), trial.report?.unloadable);
  const output = indent(clip(plain(trial.output).trim(), 1600), "    ");
  const how = trial.timedOut
    ? `was ended after ${Math.round(trial.durationMs / 1000)} s`
    : tests
      ? "failed"
      : `exited with ${trial.code}`;
  return `\`${trial.command}\` ${how}.\n${tests || output}`.trimEnd();
}
