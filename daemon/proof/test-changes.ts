// What a change did to the project's tests, for a reviewer. Nothing is refused on this account.

import type { TestChanges } from "../../shared/protocol/run.ts";
import type { TestResult } from "../ecosystems/common/report.ts";
import { keepsInlineTests } from "../ecosystems/test-files.ts";
import type { Change, Repo } from "../git/repo.ts";
import { labelOf, labelsOf } from "./command-result.ts";
import { amendedTests, type Sides } from "./sides.ts";
import { linesOfTest, withoutLayout } from "./test-text.ts";

export interface TestSummary extends TestChanges {
  /** The existing test files that did more than gain tests. */
  amended: string[];
}

const IMPORT = /^\s*(import|from|(pub )?use|(const|let|var) .*\brequire\(|[\w$]+,?\s*$)/;

/** `before` and `after` are the tests that passed, in the files that the change touches. */
export async function summarizeTests(
  repo: Repo,
  sides: Sides,
  before: readonly TestResult[],
  after: readonly TestResult[],
): Promise<TestSummary> {
  const remaining = labelsOf(after);
  const removed = onlyIn(before, after);
  const changed: TestResult[] = [];
  const amended: string[] = [];
  for (const change of amendedTests(sides)) {
    const [was, now] = await Promise.all([repo.text(change.before), repo.text(change.after)]);
    const altered = before.filter(
      (test) =>
        (test.file ?? change.path) === change.path &&
        linesOfTest(was, test)?.join("") !== linesOfTest(now, test)?.join(""),
    );
    changed.push(...altered.filter((test) => remaining.has(labelOf(test))));
    const keepsAll = sides.inline.includes(change)
      ? keepsInlineTests(change.path, was, now)
      : await keepsLines(repo, change, now);
    const holdsTests = before.some(({ file }) => (file ?? change.path) === change.path);
    const hasLost = removed.some(({ file }) => file === change.path);
    if (!keepsAll || !holdsTests || hasLost || altered.length > 0) amended.push(change.path);
  }
  const added = [...labelsOf(onlyIn(after, before))];
  return { added, changed: [...labelsOf(changed)], removed: [...labelsOf(removed)], amended };
}

/** The tests that the others lack. A row of parameters that has only moved is the same test. */
export function onlyIn(tests: readonly TestResult[], others: readonly TestResult[]): TestResult[] {
  const own = labelsOf(tests);
  const theirs = labelsOf(others);
  const moved = [...theirs].filter((label) => !own.has(label)).map(withoutRowNumbers);
  const found: TestResult[] = [];
  for (const test of tests.filter((one) => !theirs.has(labelOf(one)))) {
    const index = moved.indexOf(withoutRowNumbers(labelOf(test)));
    if (index < 0) found.push(test);
    else moved.splice(index, 1);
  }
  return found;
}

/** pytest names a parameter that it cannot print after its row, as in `test_total[items3-12]`. */
function withoutRowNumbers(label: string): string {
  return label.replace(/\[.*\]$/s, (parameters) => parameters.replace(/(?<=[[-][A-Za-z_]+)\d+(?=[-\]])/g, ""));
}

/** A new test often needs another name in an import. */
async function keepsLines(repo: Repo, change: Change, now: string | null): Promise<boolean> {
  if (now === null) return false;
  const lines = (await repo.changedLines(change)).split("\n");
  const signed = (sign: string): string[] => lines.flatMap((line) => (line.startsWith(sign) ? line.slice(1) : []));
  const added = withoutLayout(signed("+").join(""));
  return signed("-").every((line) => IMPORT.test(line) || added.includes(withoutLayout(line)));
}
