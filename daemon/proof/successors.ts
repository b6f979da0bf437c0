// A witness is known by its name. When that name is gone, another test may be the same one under a new name.

import type { TestResult } from "../ecosystems/common/report.ts";
import { SUITE_SEPARATOR, TYPE_TEST } from "../ecosystems/common/test-names.ts";
import type { Repo } from "../git/repo.ts";
import { labelOf } from "./command-result.ts";
import { linesOfTest } from "./test-text.ts";

type NamedTest = Pick<TestResult, "file" | "name">;

/** What a runner puts into a name by itself: parameters, and numbers such as a time or a random id. */
const GENERATED = /\[.*\]$|\(.*\)$|[\da-f-]{8,}|\d+/g;

export function testNamed(label: string): NamedTest {
  const end = label.indexOf(": ");
  return end < 0 ? { file: null, name: label } : { file: label.slice(0, end), name: label.slice(end + 2) };
}

/** A test's own title, without its suites and without what is generated. */
function titleOf({ name }: NamedTest): string {
  return (name.split(SUITE_SEPARATOR).at(-1) ?? "").replace(GENERATED, "");
}

function isNamesake(a: NamedTest, b: NamedTest): boolean {
  return a.file === b.file && titleOf(a) === titleOf(b);
}

/** The witnesses that are not among these tests, under their own names or ones like them. */
export function missingAmong(witnesses: readonly string[], passed: readonly string[]): string[] {
  const others = namesakesOf(witnesses, passed).map(testNamed);
  return witnesses.filter((label) => {
    const witness = testNamed(label);
    if (passed.includes(label) || witness.name === TYPE_TEST) return false;
    const index = others.findIndex((other) => isNamesake(witness, other));
    return index < 0 || others.splice(index, 1).length === 0;
  });
}

/** The tests that could be taken for a witness's successor, although they passed beside it. */
export function namesakesOf(witnesses: readonly string[], passed: readonly string[]): string[] {
  const keyOf = (label: string): string => `${testNamed(label).file} ${titleOf(testNamed(label))}`;
  const keys = new Set(witnesses.map(keyOf));
  const own = new Set(witnesses);
  return passed.filter((label) => !own.has(label) && keys.has(keyOf(label)));
}

/**
 * The one of `candidates`, which pass at `commit`, that stands for a witness which had its name at `namedAt`: one in the
 * same file with the same title, or one that is new to its file and has the same lines.
 */
export async function successorOf(
  repo: Repo,
  label: string,
  candidates: readonly TestResult[],
  { namedAt, commit }: { namedAt: string; commit: string },
): Promise<string | null> {
  const witness = testNamed(label);
  const namesake = candidates.find((test) => isNamesake(witness, testNamed(labelOf(test))));
  if (namesake) return labelOf(namesake);

  const changes = await repo.changes(namedAt, commit);
  const own = changes.find(({ path }) => path === witness.file);
  if (!own) return null;
  const lines = linesOfTest(await repo.text(own.before), witness)?.join("");
  for (const change of changes) {
    const tests = candidates.filter(({ file }) => file === change.path);
    if (tests.length === 0) continue;
    const before = await repo.text(change.before);
    const after = await repo.text(change.after);
    // Where the file does not spell the test's name, its lines are not known, and only a file that moved can have taken it along.
    const isSame = (test: TestResult): boolean =>
      lines === undefined
        ? !own.after && titleOf(test) === titleOf(witness)
        : linesOfTest(after, test)?.join("") === lines;
    const successor = tests.find((test) => linesOfTest(before, test) === null && isSame(test));
    if (successor) return labelOf(successor);
  }
  return null;
}
