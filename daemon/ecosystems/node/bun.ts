import * as z from "zod";
import { parseJunit, resultOf } from "../common/junit.ts";
import { type Findings, matching, type Worktree } from "../common/reader.ts";
import { OUTSIDE_TESTS } from "../common/test-names.ts";

const Report = z.object({ report: z.string() });

/** Bun's name for an error outside a file's tests. */
const UNHANDLED = "(unhandled error)";

/** The reader for `bun test`. Its last record is the JUnit report, unless the run ended early. */
export function readBun(records: unknown[], worktree: Worktree): Findings {
  const cases = matching(Report, records).flatMap(({ report }) => parseJunit(report) ?? []);
  // The outermost suite is the file, and the class name is the other suites again, backwards.
  const tests = cases.map(({ found, suites, file }) =>
    resultOf(
      { found: { ...found, "@classname": undefined }, suites: suites.slice(1), file: file ?? suites[0] },
      worktree,
    ),
  );
  const loaded = new Set(tests.filter(({ name }) => name !== UNHANDLED).map(({ file }) => file));
  return {
    tests: tests
      .filter(({ file }) => file === null || loaded.has(file))
      .map((test) => (test.name === UNHANDLED ? { ...test, name: OUTSIDE_TESTS } : test)),
    unloadable: tests.flatMap(({ file, message }) =>
      file && !loaded.has(file) ? { file, message: message ?? "" } : [],
    ),
  };
}
