// Tests that the type checker runs. Pure.

import { isTestSide } from "../../workspaces/project/test-files.ts";
import { type CommandResult, failedTests, hasFailed } from "../command-result.ts";
import type { ScriptStep } from "../runners/report.ts";
import { failedSteps } from "../steps.ts";

/** As tsc, ts-jest, ts-node and Vitest print an error, and as tsd does. */
const TYPE_ERROR = /\bTS\d{4,5}\b.*|TypeCheckError.*|^\s*✖\s+\d+:\d+.*/gm;

/** Any test that uses new code has such an error without it, whatever it asserts. */
const MISSING_NAME =
  /Cannot find (module|name)|has no (default export|exported member)|does not exist on type|implicitly has/;

const TYPE_ASSERTION =
  /\b(expect(TypeOf|(Not)?(Type|Assignable|Deprecated)|Error|Never)|assertType)\b|@ts-expect-error|\bExpect<|\)\.type\./;

/** The test files among `text`'s words. */
export function testFilesIn(text: string): string[] {
  const files = text.match(/[\w@./-]+\.[cm]?tsx?\b/g) ?? [];
  return [...new Set(files)].filter((file) => !file.includes("node_modules/") && isTestSide(file, []));
}

/** The type checks that fail in a test file. Those are failing tests, which no baseline excuses in a gate. */
export function failedTypeTests(result: CommandResult): ScriptStep[] {
  return failedSteps(result).filter(({ kind, output }) => kind === "types" && testFilesIn(output).length > 0);
}

/** Whether the type checker refuses the tests for what they say of types, where `written` is their new text. */
export function failsOnTypes(result: CommandResult, written: string): boolean {
  const failures = [...failedTests(result), ...(result.report?.unloadable ?? [])].map(({ message }) => message);
  const printed = [hasFailed(result) ? result.output : "", ...failedTypeTests(result).map(({ output }) => output)];
  const errors = [...failures, ...printed].join("\n").match(TYPE_ERROR) ?? [];
  return errors.some((error) => TYPE_ASSERTION.test(written) || !MISSING_NAME.test(error));
}
