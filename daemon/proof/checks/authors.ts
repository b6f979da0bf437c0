// Which change of a batch added or removed a test, where several touched its file.

import type { TestResult } from "../../ecosystems/common/report.ts";
import type { Change } from "../../git/repo.ts";
import { labelOf, labelsOf } from "../command-result.ts";
import type { Claim, Sides } from "../sides.ts";

/** One change of a batch. */
export interface Member {
  claim: Claim;
  sides: Sides;
  /** The tests that passed in its gate, on its own commit. */
  passed: readonly string[];
  witnesses?: readonly string[];
  touches(test: TestResult): boolean;
}

/** The members that answer for a test's coming or going. In doubt, these are all who touched its file. */
export type AuthorsOf = (test: TestResult) => readonly Member[];

interface Swept {
  /** Of the batch as a whole. */
  changes: readonly Change[];
  passedBefore: readonly TestResult[];
  passedAfter: readonly TestResult[];
}

/** `members` are in the order of their merge. The author is the first whose own gate shows the test as it ends up. */
export function authorsIn(members: readonly Member[], swept: Swept): AuthorsOf {
  const before = labelsOf(swept.passedBefore);
  const after = labelsOf(swept.passedAfter);
  const gates = new Map(members.map((member) => [member, new Set(member.passed)]));
  const hasRun = (member: Member, test: TestResult): boolean => gates.get(member)?.has(labelOf(test)) ?? false;

  /** A test that a gate lacks was removed only if that gate runs the whole file, and began with the same tests. */
  const gatesShow = (file: string, touchers: readonly Member[]): boolean => {
    const kept = swept.passedAfter.filter((test) => test.file === file && before.has(labelOf(test)));
    const runsAll = (member: Member): boolean => kept.every((test) => hasRun(member, test));
    return kept.length > 0 && touchers.every(runsAll) && startFromKnownText(file, touchers, swept.changes);
  };

  return (test) => {
    const touchers = members.filter((member) => member.touches(test));
    const isThere = after.has(labelOf(test));
    const cameOrWent = isThere !== before.has(labelOf(test));
    if (touchers.length < 2 || !cameOrWent || !test.file || !gatesShow(test.file, touchers)) return touchers;
    const author = touchers.find((member) => hasRun(member, test) === isThere);
    return author ? [author] : touchers;
  };
}

/** Whether each found the file as the batch did, or as a member before it left it. */
function startFromKnownText(file: string, touchers: readonly Member[], ofBatch: readonly Change[]): boolean {
  const changeIn = (changes: readonly Change[]): Change | undefined => changes.find(({ path }) => path === file);
  const known = [changeIn(ofBatch)?.before?.blob];
  for (const { sides } of touchers) {
    const { before, after } = changeIn(sides.all) ?? {};
    if (!before || !known.includes(before.blob)) return false;
    known.push(after?.blob);
  }
  return true;
}
