// Tests that passed at the base, and are gone from the files that a change touched.

import { some } from "../../../shared/util/text.ts";
import type { TestResult } from "../../ecosystems/common/report.ts";
import type { Job } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import { type CommandResult, labelOf, labelsOf, passedTests, testsOf } from "../command-result.ts";
import { lostTests } from "../comparison.ts";
import { findingAbout } from "../findings.ts";
import type { ProofRunner } from "../proof-runner.ts";
import { amendedTests, type Claim, mayAmendTest, type Sides, undoing } from "../sides.ts";
import { isDeleted } from "../test-text.ts";

/** One change of a batch. */
export interface Member {
  claim: Claim;
  sides: Sides;
  passed: readonly string[];
  witnesses?: readonly string[];
  touches(test: TestResult): boolean;
}

export function mayLose({ claim }: Member, test: TestResult): boolean {
  return mayAmendTest(claim, test) || (!test.file && claim.may_amend.length > 0);
}

export async function checkRemovals(
  runner: ProofRunner,
  member: Member,
  { others, baseline, result }: { others: readonly Member[]; baseline: CommandResult; result: CommandResult },
  job: Job,
): Promise<Finding[]> {
  const known = labelsOf(testsOf(baseline));
  const lostBeside = (mayBeRename: (test: TestResult) => boolean): TestResult[] => {
    const tests = testsOf(result).filter((test) => known.has(labelOf(test)) || mayBeRename(test));
    return lostTests(
      baseline,
      { ...result, report: result.report && { ...result.report, tests } },
      member.touches,
    ).filter(member.touches);
  };
  // What the others add must not pass for its renames, and nor must a test of the new behaviour.
  const isOwn = (test: TestResult): boolean => !others.some((other) => other.touches(test));
  const outnumbered = lostBeside(isOwn);
  const replaced = lostBeside((test) => isOwn(test) && !member.witnesses?.includes(labelOf(test)));
  const gone = [...new Set([...outnumbered, ...(await deletedAmong(runner, member, replaced))])];

  const allowed = member.claim.kind === "keep" ? [] : gone.filter((test) => mayLose(member, test));
  const unbroken = await stillPassing(runner, member, allowed, baseline.command, job);
  const lost = gone.filter((test) => !mayLose(member, test) || unbroken.includes(test));
  if (lost.length === 0) return [];
  const labels = lost.map(labelOf);
  const advice =
    unbroken.length > 0
      ? "Only tests that the change breaks may go, and these still pass. Put them back."
      : "Put them back and make them pass.";
  const message = `Tests that passed before were removed or skipped: ${some(labels)}.\n${advice}`;
  const changes = amendedTests(member.sides).filter(({ path }) => lost.some(({ file }) => (file ?? path) === path));
  return [await findingAbout(runner.repo, { code: "tests_amended", message }, labels, changes)];
}

async function deletedAmong({ repo }: ProofRunner, { sides }: Member, tests: TestResult[]): Promise<TestResult[]> {
  const deleted: TestResult[] = [];
  for (const change of tests.length > 0 ? amendedTests(sides) : []) {
    const [before, after] = await Promise.all([repo.text(change.before), repo.text(change.after)]);
    deleted.push(
      ...tests.filter((test) => (test.file ?? change.path) === change.path && isDeleted(test, before, after)),
    );
  }
  return deleted;
}

/** Those that pass on the new source, as they were. */
async function stillPassing(
  runner: ProofRunner,
  { claim, sides }: Member,
  tests: TestResult[],
  command: string,
  job: Job,
): Promise<TestResult[]> {
  // Tests inside a source file cannot be put back without it, and then show nothing.
  const separate = tests.filter(({ file }) => !sides.inline.some(({ path }) => path === (file ?? path)));
  if (separate.length === 0) return [];
  const at = { commit: claim.commit, overlay: undoing(sides.tests) };
  const result = await runner
    .run(at, command, job, { purpose: "old tests on the new source" })
    .catch((error: unknown) => (error instanceof SetupFailed && error.isBuild ? null : Promise.reject(error)));
  const passed = labelsOf(result ? passedTests(result) : []);
  return separate.filter((test) => passed.has(labelOf(test)));
}
