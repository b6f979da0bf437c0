import path from "node:path";
import type { Reason } from "../../shared/run.ts";
import { some } from "../../shared/text.ts";
import type { Change, Entry, Overlay } from "../host/git/repo.ts";
import type { Job } from "../host/work-log.ts";
import type { Bench } from "./bench.ts";
import { selectsTestsByName } from "./runners/canary.ts";
import type { TestResult } from "./runners/report.ts";
import { type Claim, mayAmend, pathsOf, type Sides, undoing } from "./sides.ts";
import { describeFailures, describeTrial, hasFailed, labelOf, passedTests, type Trial, testsOf } from "./trial.ts";

/** Runs the old tests on the new source, where existing tests changed: an edit must not hide a break. */
export async function checkOldTests(
  bench: Bench,
  claim: Claim & { gateRan: { files: string[] } },
  sides: Sides,
  job: Job,
): Promise<Reason[]> {
  const undone = sides.tests.filter((change) => !mayAmend(claim, change.path));
  const edited = undone.filter((change) => change.before !== null);
  const config = sides.runnerConfig.filter(
    (change) => change.before && !sides.tests.includes(change) && !mayAmend(claim, change.path),
  );
  if (edited.length + config.length === 0) return [];
  // Most often a card adds to the file that its gate runs, and the gate is far cheaper than a second sweep.
  const gateSuffices =
    !selectsTestsByName(claim.gate) &&
    undone.every((change) => change.before && claim.gateRan.files.includes(change.path));

  for (const command of claim.sweeps) {
    const baseline = await bench.baseline(claim.base, command, job);
    const isPerTest = passedTests(baseline).length > 0;
    // Results per test show a narrowed runner by themselves. An exit code does not, so it gets the old definition.
    const suspects = isPerTest ? edited : [...edited, ...config];
    if (suspects.length === 0 || (!isPerTest && hasFailed(baseline))) continue;
    const overlay = new Map([...undoing(undone), ...(isPerTest ? [] : await oldDefinitions(bench, config))]);
    const byGate = isPerTest && gateSuffices;
    const expected = passedTests(baseline).filter(
      (test) => !mayAmend(claim, test.file) && (!byGate || pathsOf(edited).includes(test.file ?? "")),
    );
    if (isPerTest && expected.length === 0) continue;

    const run = (): Promise<Trial> =>
      bench.run({ commit: claim.commit, overlay }, byGate ? claim.gate : command, job, {
        purpose: "old tests on the new source",
      });
    const failure = isPerTest ? await failingTests(run, expected) : await failingCommand(run);
    if (failure) {
      const finding = `With ${some(pathsOf(suspects))} put back as it was, the new source fails.`;
      const advice = "Keep the existing tests as they are, and make the source pass them.";
      return [{ code: "tests_amended", message: `${finding}\n${failure}\n${advice}` }];
    }
  }
  return [];
}

/** Each of these two runs a failure once more, so that a flaky test is not blamed. */
async function failingCommand(run: () => Promise<Trial>): Promise<string | null> {
  if (!hasFailed(await run())) return null;
  const again = await run();
  return hasFailed(again) ? describeTrial(again) : null;
}

async function failingTests(run: () => Promise<Trial>, expected: TestResult[]): Promise<string | null> {
  const first = brokenAmong(expected, await run());
  const broken = first.length > 0 ? brokenAmong(first, await run()) : [];
  return broken.length > 0 ? describeFailures(broken) : null;
}

/** A test that is merely absent may have a shifted parameter id. One whose whole file is absent did not load. */
function brokenAmong(expected: TestResult[], trial: Trial): TestResult[] {
  const results = new Map(testsOf(trial).map((test) => [labelOf(test), test]));
  const files = new Set(testsOf(trial).map((test) => test.file));
  return expected.flatMap((test) => {
    const result = results.get(labelOf(test));
    if (result) return result.status === "failed" ? result : [];
    const cause = trial.report?.unloadable.find(({ file }) => file === test.file)?.message;
    return files.has(test.file) ? [] : { ...test, message: cause ?? "Its file does not load." };
  });
}

/** A package.json keeps its new dependencies, and gets its old scripts back. */
async function oldDefinitions(bench: Bench, config: Change[]): Promise<Overlay> {
  const overlay = new Map<string, Entry | null>(undoing(config));
  for (const change of config.filter((file) => path.basename(file.path) === "package.json" && file.after)) {
    const [before, after] = await Promise.all(
      [change.before, change.after].map(async (entry) => manifest(await bench.repo.text(entry))),
    );
    if (!before || !after) continue;
    const merged = { ...after, scripts: { ...after.scripts, ...before.scripts } };
    overlay.set(change.path, await bench.repo.store(JSON.stringify(merged, null, 2)));
  }
  return overlay;
}

function manifest(text: string | null): { scripts?: object } | null {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return null;
  }
}
