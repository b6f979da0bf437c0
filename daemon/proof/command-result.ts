import path from "node:path";
import { withoutBanners } from "../../shared/util/output.ts";
import { clip, indent, plain, some } from "../../shared/util/text.ts";
import { fromAll } from "../ecosystems/all.ts";
import type { Diagnostic, ScriptStep, TestReport, TestResult, Unloadable } from "../ecosystems/common/report.ts";
import { OUTSIDE_TESTS } from "../ecosystems/common/test-names.ts";
import { failedDownloadIn } from "../ecosystems/installs.ts";
import { languageOf } from "../ecosystems/languages.ts";
import { describeDenials } from "../sandbox/denials.ts";
import { requireDownloads } from "../workspaces/downloads.ts";

/** One command's result on one tree. */
export interface CommandResult {
  command: string;
  code: number;
  timedOut: boolean;
  durationMs: number;
  /** It ran in a new workspace that was installed from nothing, as the tree check would run it. */
  isFromNothing?: boolean;
  /** Null where no known runner took part, so that only the exit code counts. */
  report: TestReport | null;
  /** Those of a test script. A lint or type step that fails does not show in `code`. */
  steps?: ScriptStep[];
  /** Those in the whole output of a check that failed. */
  diagnostics?: Diagnostic[];
  /** Its start and its end. */
  output: string;
  /** What confinement kept from a command that failed, each with the line that would grant it. */
  denials?: string[];
  peakBytes?: number;
  /** Another command of the repository ran at the same time. */
  overlapped?: boolean;
  /** It is from an earlier run or verification. */
  remembered?: boolean;
}

/** A failing test fails the result even where the command hides the runner's exit code. */
export function hasFailed(result: CommandResult): boolean {
  return (
    result.code !== 0 || result.timedOut || failedTests(result).length > 0 || Boolean(result.report?.unloadable.length)
  );
}

/** A known runner that passed no test, or was made to exit halfway, has shown nothing. */
export function hasPassed(result: CommandResult): boolean {
  return (
    !hasFailed(result) &&
    (result.report === null || (passedTests(result).length > 0 && cutShortTests(result).length === 0))
  );
}

export function testsOf(result: CommandResult): TestResult[] {
  return result.report?.tests ?? [];
}

export function passedTests(result: CommandResult): TestResult[] {
  return testsOf(result).filter((test) => test.status === "passed");
}

export function cutShortTests(result: CommandResult): TestResult[] {
  return testsOf(result).filter((test) => test.cutShort);
}

export function failedTests(result: CommandResult): TestResult[] {
  return testsOf(result).filter((test) => test.status === "failed");
}

/** Why a test file did not load, if it did not. Some runners report that of the file's folder. */
export function loadFailureOf(result: CommandResult, file: string | null): Unloadable | undefined {
  const names = file && languageOf(file)?.isTestedByFolder ? [file, path.dirname(file)] : [file];
  return result.report?.unloadable.find((broken) => names.includes(broken.file));
}

/** A test's identity, and its name for people. */
export function labelOf(test: TestResult): string {
  return test.file ? `${test.file}: ${test.name}` : test.name;
}

export function labelsOf(tests: readonly TestResult[]): Set<string> {
  return new Set(tests.map(labelOf));
}

/** What fails in a result: tests, and files that do not load. Where it names none, that is the command itself. */
export function failureNames(result: CommandResult): string[] {
  const names = [...failedTests(result).map(labelOf), ...(result.report?.unloadable ?? []).map(({ file }) => file)];
  const isUnexplained = result.timedOut || (hasFailed(result) && names.length === 0);
  return isUnexplained ? [...names, result.command] : names;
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

/** Why a result failed: its failing tests where they are known, else its exit code and output. */
export function describeResult(result: CommandResult): string {
  const tests = describeFailures(failedTests(result), result.report?.unloadable);
  const output = indent(clip(withoutBanners(plain(result.output)), 1600), "    ");
  const how = result.timedOut
    ? `was ended after ${Math.round(result.durationMs / 1000)} s`
    : tests
      ? "failed"
      : `exited with ${result.code}`;
  return `\`${result.command}\` ${how}.\n${tests || output}`.trimEnd() + describeDenials(result.denials);
}

/** Runs a command, and once more if it fails to download something. A second such failure halts. */
export async function withDownloads(run: () => Promise<CommandResult>): Promise<CommandResult> {
  // A test that fails may print anything.
  const isSuspect = (result: CommandResult): boolean =>
    result.code !== 0 && failedTests(result).every(({ name }) => name === OUTSIDE_TESTS);
  const first = await run();
  if (!isSuspect(first) || !failedDownloadIn(first.output)) return first;
  const second = await run();
  if (isSuspect(second)) requireDownloads(second.command, second.output);
  return second;
}

/** Whether its tests may have run the source in a browser. */
export function usesBrowser({ report }: CommandResult): boolean {
  return fromAll(({ runners }) => runners?.withBrowser).some((runner) => report?.runners.includes(runner));
}

/** For a refusal, where skipped tests may be its cause. */
export function describeSkipped(tests: readonly TestResult[]): string {
  const skipped = tests.filter(({ status }) => status === "skipped").map(labelOf);
  if (skipped.length === 0) return "";
  const advice = "If they wait for a service, a variable or another system, say so: only the user can provide that.";
  return `\nThese are skipped on this machine, and so show nothing: ${some(skipped)}. ${advice}`;
}
