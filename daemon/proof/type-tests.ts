// Tests that the type checker runs. Pure.

import { fromAll } from "../ecosystems/all.ts";
import type { ScriptStep } from "../ecosystems/common/report.ts";
import { isTestSide } from "../ecosystems/test-files.ts";
import { type CommandResult, failedTests, hasFailed } from "./command-result.ts";
import { failedSteps } from "./steps.ts";

const TYPE_TESTS = fromAll(({ tests }) => tests?.types);

/** Whether a type checker can run this file as a test. */
export function mayTestTypes(file: string): boolean {
  return TYPE_TESTS.some((tests) => tests.file.test(file));
}

/** The test files among `text`'s words. */
export function testFilesIn(text: string): string[] {
  return [...new Set(TYPE_TESTS.flatMap((tests) => tests.filesIn(text)))].filter((file) => isTestSide(file, []));
}

/** The type checks that fail in a test file. Those are failing tests, which no baseline excuses in a gate. */
export function failedTypeTests(result: CommandResult): ScriptStep[] {
  return failedSteps(result).filter(({ kind, output }) => kind === "types" && testFilesIn(output).length > 0);
}

/** Whether the type checker refuses the tests for what they say of types, where `written` is their new text. */
export function failsOnTypes(result: CommandResult, written: string): boolean {
  const failures = [...failedTests(result), ...(result.report?.unloadable ?? [])].map(({ message }) => message);
  const printed = [hasFailed(result) ? result.output : "", ...failedTypeTests(result).map(({ output }) => output)];
  return TYPE_TESTS.some((tests) => tests.refuses([...failures, ...printed].join("\n"), written));
}
