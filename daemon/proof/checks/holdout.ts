// Held-out tests: a folder that mirrors the repo, laid over the proving worktree only.

import { readFile, stat } from "node:fs/promises";
import path from "node:path";
import { some } from "../../../shared/util/text.ts";
import { listFiles } from "../../ecosystems/list-files.ts";
import type { Entry } from "../../git/repo.ts";
import type { Job } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import {
  type CommandResult,
  cutShortTests,
  failedTests,
  hasPassed,
  labelOf,
  loadFailureOf,
  passedTests,
  testsOf,
} from "../command-result.ts";
import type { ProofRunner } from "../proof-runner.ts";
import { sweepsOf } from "../sides.ts";
import { failedSteps } from "../steps.ts";

export interface DueHoldout {
  /** The requirements whose tests are due; null for every test. */
  requirements: readonly string[] | null;
  /** The requirements whose tests no longer count. */
  dropped?: readonly string[];
}

export interface HoldoutOrder extends DueHoldout {
  folder: string;
  commit: string;
  earlierGates: readonly string[];
}

export interface HoldoutFailure {
  /** Null where the failing files are named after no requirement. */
  requirement: string | null;
  finding: Finding;
}

/** `req03` in a file's name ties it to R3. `freq03` does not. */
export function requirementOf(file: string): string | null {
  const digits = /(?:(?<![A-Za-z])req|Req|REQ)[-_]?(\d+)/.exec(path.basename(file))?.[1];
  return digits ? `R${Number(digits)}` : null;
}

const CODE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|scala|cs|php|swift|exs|c|cc|cpp|sh|bash|bats|feature)$/;
const HELPER = /(^|\/)_*(fixtures?|helpers?|support|testdata)_*\/|[._-](fixtures?|helpers?)\.\w+$/;
const TEST_NAME = /(^|\/)test_[^/]*$|[._-](test|spec)\.|Tests?\.|(^|\/)tests\/[^/]+\.rs$/;

/** The others are helpers and fixtures, which go wherever any test goes. */
function isTest(file: string): boolean {
  return CODE.test(file) && !HELPER.test(file) && (requirementOf(file) !== null || TEST_NAME.test(file));
}

/** A failure names the tests, and never shows their code or output. */
export async function checkHoldout(runner: ProofRunner, order: HoldoutOrder, job: Job): Promise<HoldoutFailure[]> {
  const files = (await listFiles(order.folder)).map((file) => path.relative(order.folder, file));
  const isDue = (file: string): boolean => {
    const id = requirementOf(file) ?? "";
    return order.requirements?.includes(id) ?? !order.dropped?.includes(id);
  };
  const laid = files.filter((file) => !isTest(file) || isDue(file));
  const due = laid.filter(isTest);
  if (order.requirements ? due.length === 0 : laid.length === 0) return [];

  const overlay = new Map<string, Entry>();
  for (const file of laid) {
    const source = path.join(order.folder, file);
    overlay.set(
      file,
      await runner.repo.store(await readFile(source), (await stat(source)).mode & 0o100 ? "100755" : "100644"),
    );
  }
  const results: CommandResult[] = [];
  const blanket = failure(null, due.length > 0 ? due : laid);
  try {
    for (const command of sweepsOf(runner, order.earlierGates)) {
      results.push(
        await runner.run({ commit: order.commit, overlay }, command, job, { purpose: "held-out tests", secret: true }),
      );
    }
  } catch (error) {
    // A compiler quotes the code that it refuses.
    if (error instanceof SetupFailed && error.isBuild) return [blanket];
    throw error;
  }

  const namesFiles = results.some(
    (result) => testsOf(result).some((test) => test.file) || result.report?.unloadable.length,
  );
  // With no results per test, the type check may be what runs them.
  const failsTypes = results.flatMap(failedSteps).some(({ kind }) => kind === "types");
  if (!namesFiles) return results.every(hasPassed) && !failsTypes ? [] : [blanket];
  const failing = new Map<string | null, string[]>();
  // A runner may take a helper for a test. It belongs to no requirement, so it is judged with the rest.
  for (const file of order.requirements ? due : laid) {
    const names = failuresIn(file, results);
    if (names.length > 0) failing.set(requirementOf(file), [...(failing.get(requirementOf(file)) ?? []), ...names]);
  }
  return [...failing].map(([requirement, names]) => failure(requirement, names));
}

function failuresIn(file: string, results: CommandResult[]): string[] {
  const failed = [...results.flatMap(failedTests), ...results.flatMap(cutShortTests)].filter(
    (test) => test.file === file,
  );
  if (failed.length > 0) return failed.map(labelOf);
  if (results.some((result) => loadFailureOf(result, file))) return [`${file} (does not load)`];
  const ran = results.flatMap(passedTests).some((test) => test.file === file);
  return ran || !isTest(file) ? [] : [`${file} (the sweep passed no test of it)`];
}

function failure(requirement: string | null, names: string[]): HoldoutFailure {
  const advice = "Their code is hidden. Implement the requirement in general, not only for the tests that you can see.";
  return {
    requirement,
    finding: { code: "holdout_failed", message: `Held-out tests fail: ${some(names, 10)}.\n${advice}`, failing: names },
  };
}
