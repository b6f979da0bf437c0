import type { Outcome } from "../../common/outcomes.ts";
import { takeOrders } from "../../common/probes/orders.ts";
import { openRecords, type Recorder } from "../../common/probes/records.ts";
import { OUTSIDE_TESTS, SUITE_SEPARATOR } from "../../common/test-names.ts";
import { programFile } from "./program.ts";
import { publishReporter } from "./reporter.ts";

/** Playwright adds the reporter that this names to the project's own. */
const VARIABLE = "PW_TEST_REPORTER";

interface PlaywrightError {
  message?: string;
  value?: string;
  location?: { file: string };
}

interface Suite {
  parent?: Suite;
  location?: { file: string };
  allTests(): TestCase[];
}

interface TestCase {
  parent: Suite;
  expectedStatus: string;
  results: { error?: PlaywrightError }[];
  /** The root's, the project's, the file's, those of its groups, and its own. */
  titlePath(): string[];
  outcome(): "expected" | "unexpected" | "flaky" | "skipped";
}

export function isPlaywright(): boolean {
  return /\/(@playwright\/test|playwright)\/cli\.js$/.test(programFile()) && process.argv[2] === "test";
}

/** Neither its workers nor the server that it starts are observed. */
export function observePlaywright(): void {
  const orders = takeOrders(process.env);
  if (!orders || process.argv.some((word) => /^(--list|--help|-h)$/.test(word))) return;
  process.env[VARIABLE] = publishReporter("reporter.cjs", playwrightReporter(openRecords(orders, "playwright")));
}

function playwrightReporter(record: Recorder<Outcome>): new () => object {
  let root: Suite | undefined;
  const errors: PlaywrightError[] = [];
  return class {
    printsToStdio = (): boolean => false;

    onBegin(_config: unknown, suite: Suite): void {
      root = suite;
      // A test may run Playwright itself.
      delete process.env[VARIABLE];
    }

    onError(error: PlaywrightError): void {
      errors.push(error);
    }

    onEnd(): void {
      const tests = root?.allTests() ?? [];
      for (const test of tests) record(outcomeOf(test));
      for (const error of errors.filter(({ message }) => !message?.includes("No tests found"))) {
        const message = error.message ?? error.value ?? "";
        // One file that does not load keeps all from running.
        const file = error.location?.file ?? /imported from (\/.*)/.exec(message)?.[1];
        if (file && tests.length === 0) record({ kind: "unloadable", file, message });
        else record({ kind: "test", file: null, name: OUTSIDE_TESTS, status: "failed", message });
      }
    }
  };
}

function outcomeOf(test: TestCase): Outcome {
  const [, project, , ...titles] = test.titlePath();
  // A test may be defined by a helper in another file.
  let suite = test.parent;
  while (suite.parent?.parent?.parent) suite = suite.parent;
  const outcome = test.outcome();
  const hasRun = outcome !== "skipped" && test.expectedStatus === "passed";
  const error = test.results.at(-1)?.error;
  return {
    kind: "test",
    file: suite.location?.file ?? null,
    name: [...(project ? [`[${project}]`] : []), ...titles].join(SUITE_SEPARATOR),
    status: outcome === "unexpected" ? "failed" : hasRun ? "passed" : "skipped",
    message: error?.message ?? error?.value ?? null,
  };
}
