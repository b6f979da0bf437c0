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
import { amendedTests, mayAmendTest, undoing } from "../sides.ts";
import { isDeleted } from "../test-text.ts";
import type { AuthorsOf, Member } from "./authors.ts";

export function mayLose({ claim }: Member, test: TestResult): boolean {
  return mayAmendTest(claim, test) || (!test.file && claim.may_amend.length > 0);
}

export async function checkRemovals(
  runner: ProofRunner,
  member: Member,
  { authorsOf, baseline, result }: { authorsOf: AuthorsOf; baseline: CommandResult; result: CommandResult },
  job: Job,
): Promise<Finding[]> {
  const isItsConcern = (test: TestResult): boolean => !member.touches(test) || authorsOf(test).includes(member);
  const before = withTests(baseline, isItsConcern);
  const known = labelsOf(testsOf(before));
  const lostBeside = (mayBeRename: (test: TestResult) => boolean): TestResult[] => {
    const after = withTests(result, (test) => known.has(labelOf(test)) || mayBeRename(test));
    return lostTests(before, after, member.touches).filter(member.touches);
  };
  // What the others add must not pass for its renames, and nor must a test of the new behaviour.
  const isOwn = (test: TestResult): boolean => authorsOf(test).every((author) => author === member);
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

function withTests(result: CommandResult, isKept: (test: TestResult) => boolean): CommandResult {
  return { ...result, report: result.report && { ...result.report, tests: testsOf(result).filter(isKept) } };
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
  { claim, sides, passed }: Member,
  tests: TestResult[],
  suite: string,
  job: Job,
): Promise<TestResult[]> {
  // Tests inside a source file cannot be put back without it, and then show nothing.
  const separate = tests.filter(({ file }) => !sides.inline.some(({ path }) => path === (file ?? path)));
  if (separate.length === 0) return [];
  const at = { commit: claim.commit, overlay: undoing(sides.tests) };
  const run = (command: string): Promise<CommandResult | null> =>
    runner
      .run(at, command, job, { purpose: "old tests on the new source" })
      .catch((error: unknown) => (error instanceof SetupFailed && error.isBuild ? null : Promise.reject(error)));

  // The gate is far cheaper than the suite, and will do if it runs each of these tests.
  const isInGate = ({ file }: TestResult): boolean => passed.some((label) => label.startsWith(`${file}: `));
  const byGate = separate.every(isInGate) ? await run(claim.gate) : null;
  const ran = labelsOf(byGate ? testsOf(byGate).filter(({ status }) => status !== "skipped") : []);
  const result = separate.every((test) => ran.has(labelOf(test))) ? byGate : await run(suite);
  const passing = labelsOf(result ? passedTests(result) : []);
  return separate.filter((test) => passing.has(labelOf(test)));
}
