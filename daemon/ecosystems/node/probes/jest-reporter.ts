import type { Outcome } from "../../common/outcomes.ts";
import type { Recorder } from "../../common/probes/records.ts";
import { OUTSIDE_TESTS, SUITE_SEPARATOR } from "../../common/test-names.ts";

interface FileResult {
  testFilePath: string;
  testExecError?: { message?: string };
  failureMessage?: string | null;
  testResults: { ancestorTitles: string[]; title: string; status: string; failureMessages: string[] }[];
}

interface JestTest {
  path: string;
  context: { config: { displayName?: { name: string } } };
}

/** A reporter that records a Jest run, file by file. */
export function jestReporter(record: Recorder<Outcome>): new () => object {
  return class {
    onTestStart(test: JestTest): void {
      record({ kind: "opened", file: test.path });
    }

    onTestResult(test: JestTest, result: FileResult): void {
      record({ kind: "closed", file: test.path });
      const project = test.context.config.displayName?.name;
      for (const outcome of outcomesOf(result, project ? [`[${project}]`] : [])) record(outcome);
    }
  };
}

function outcomesOf(result: FileResult, project: string[]): Outcome[] {
  const file = result.testFilePath;
  const tests = result.testResults.map(
    ({ ancestorTitles, title, status, failureMessages }): Outcome => ({
      kind: "test",
      file,
      name: [...project, ...ancestorTitles, title].join(SUITE_SEPARATOR),
      status: status === "passed" || status === "failed" ? status : "skipped",
      message: failureMessages[0] ?? null,
    }),
  );
  if (!result.testExecError) return tests;
  const text = result.testExecError.message || result.failureMessage || "";
  // Jest puts a page of general advice before a syntax error.
  const message = text.replace(/^.*Jest encountered an unexpected token.*?Details:/s, "");
  if (tests.length > 0) return [...tests, { kind: "test", file, name: OUTSIDE_TESTS, status: "failed", message }];
  return message.includes("must contain at least one test") ? [] : [{ kind: "unloadable", file, message }];
}
