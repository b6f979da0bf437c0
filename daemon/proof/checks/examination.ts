// The examiner's tests, run like held-out ones. The examiner may be wrong, so a failure of theirs can be appealed.

import type { Examination } from "../../../shared/protocol/run.ts";
import { digest } from "../../../shared/util/paths.ts";
import { some } from "../../../shared/util/text.ts";
import type { TestResult } from "../../ecosystems/common/report.ts";
import type { Overlay } from "../../git/repo.ts";
import { Halt } from "../../host/interruption.ts";
import type { Job } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import { ownTests } from "../code/outline.ts";
import { describeFailures, labelOf, labelsOf, loadFailureOf, testsOf } from "../command-result.ts";
import { standing } from "../findings.ts";
import type { MixedTree, ProofRunner } from "../proof-runner.ts";
import { type Claim, sidesOf, undoing } from "../sides.ts";
import type { Sweep } from "./sweep.ts";

const LIMIT_MS = 5 * 60_000;

export interface ExaminerFile {
  path: string;
  content: string;
  command: string;
}

/** An examination that counted, and can be run again. */
export type KeptExamination = ExaminerFile & { tests: readonly string[] };

export interface ExaminationOrder extends Claim, ExaminerFile {
  /** Whether the user wants the file on the branch. */
  keep: boolean;
  /** Set if the card has failed this file before: the tests that it failed. */
  failedBefore?: readonly string[];
}

export interface ExaminationResult extends Examination {
  /** Why the file ran no test, for the examiner to mend. */
  fault?: string;
}

/** One run of the file. */
interface Sitting {
  /** Those that were not skipped. */
  ran: TestResult[];
  failed: TestResult[];
  hangs: boolean;
  loadFailure: string;
}

async function sit(
  runner: ProofRunner,
  { commit, overlay = new Map() }: MixedTree,
  { path, content, command }: ExaminerFile,
  job: Job,
  options: { purpose: string; alone?: boolean },
): Promise<Sitting> {
  const laid = new Map([...overlay, [path, await runner.repo.store(content)]]);
  try {
    const at = { commit, overlay: laid };
    const result = await runner.run(at, command, job, { ...options, secret: true, limitMs: LIMIT_MS });
    const ran = testsOf(result).filter(({ file, status }) => file === path && status !== "skipped");
    return {
      ran,
      failed: ran.filter(({ status }) => status === "failed"),
      hangs: result.timedOut,
      loadFailure: loadFailureOf(result, path)?.message ?? "",
    };
  } catch (error) {
    if (!(error instanceof SetupFailed || error instanceof Halt)) throw error;
    return { ran: [], failed: [], hangs: false, loadFailure: "The project does not build with it." };
  }
}

function ending(
  { path, content, command }: ExaminerFile,
  outcome: Examination["outcome"],
  note: string,
  tests: readonly string[] = [],
): Examination {
  return { outcome, note, tests: [...tests], path, content, command };
}

/** A failure counts only if a second run, with nothing beside it, has it too. */
async function confirmed(
  runner: ProofRunner,
  at: MixedTree,
  file: ExaminerFile,
  first: Sitting,
  job: Job,
): Promise<Examination> {
  const again = await sit(runner, at, file, job, { purpose: "the examiner's tests, once more", alone: true });
  if (first.hangs && again.hangs)
    return ending(file, "failed", "Its tests do not end.", [`${file.path} (does not end)`]);
  const suspects = labelsOf(first.failed);
  const failed = again.failed.filter((test) => suspects.has(labelOf(test)));
  if (failed.length === 0) return ending(file, "void", "Its tests are flaky.");
  return ending(file, "failed", describeFailures(failed), failed.map(labelOf));
}

/** `sweep` runs the project's checks and tests on another commit. */
export async function checkExamination(
  runner: ProofRunner,
  order: ExaminationOrder,
  job: Job,
  sweep: (commit: string) => Promise<Sweep>,
): Promise<ExaminationResult> {
  const { repo } = runner;
  const { commit, failedBefore } = order;
  const sides = await sidesOf(runner, order);
  // The card's own tests could clash with the examiner's, or set something up for them.
  const at = { commit, overlay: undoing(ownTests(sides, order.gate)) };
  const now = await sit(runner, at, order, job, { purpose: "the examiner's tests" });
  const withoutChange = (): Promise<Sitting> => {
    const overlay: Overlay = new Map([...undoing(sides.source), ...at.overlay]);
    return sit(runner, { commit, overlay }, order, job, { purpose: "the examiner's tests without the change" });
  };

  if (now.hangs && !failedBefore && (await withoutChange()).hangs)
    return ending(order, "void", "Its tests do not end, with the change or without it.");
  // Whether a failing test needs the change or passed before it, the change has left it failing.
  if (now.hangs || now.failed.length > 0) return confirmed(runner, at, order, now, job);
  if (now.ran.length === 0) return unrun(order, now);

  let counted = now.ran;
  if (!failedBefore && sides.source.length > 0 && order.kind === "change") {
    const passedBefore = labelsOf((await withoutChange()).ran.filter(({ status }) => status === "passed"));
    counted = now.ran.filter((test) => !passedBefore.has(labelOf(test)));
  }
  if (counted.length === 0) return ending(order, "void", "Its tests pass without the change too.");
  const passed = ending(order, "passed", "", counted.map(labelOf));
  if (!order.keep) return passed;

  const tree = await repo.overlay(commit, new Map([[order.path, await repo.store(order.content)]]));
  const { findings } = await sweep(await repo.commit(tree, order.base, "With the examiner's tests"));
  const kept = standing(findings, order.waivers).length === 0;
  return { ...passed, kept, note: kept ? "" : "The file was not kept, as the sweep or a check fails with it." };
}

/** Work does not get past tests that it has failed by renaming what they call. */
function unrun(order: ExaminationOrder, { loadFailure }: Sitting): ExaminationResult {
  if (order.failedBefore)
    return ending(order, "failed", `The file no longer loads. ${loadFailure}`, [`${order.path} (no longer loads)`]);
  const note = "None of its tests ran: the file does not load, or gives no results per test.";
  return { ...ending(order, "void", note), fault: `${note}\n${loadFailure}`.trim() };
}

/** On a later tree. */
export async function replayExamination(
  runner: ProofRunner,
  commit: string,
  kept: KeptExamination,
  job: Job,
): Promise<Examination> {
  const now = await sit(runner, { commit }, kept, job, { purpose: "the examiner's tests" });
  if (now.hangs || now.failed.length > 0) return confirmed(runner, { commit }, kept, now, job);
  return ending(kept, now.ran.length > 0 ? "passed" : "void", "", kept.tests);
}

/** An arbiter or a person rules on the file as a whole. */
export function waiverOf({ content }: Pick<ExaminerFile, "content">): string {
  return digest(content);
}

/** It names the tests, and never shows their code or output. */
export function failureOf(examination: Examination): Finding[] {
  const { outcome, tests } = examination;
  if (outcome !== "failed") return [];
  const advice = "Their code is hidden. Carry out the requirement in general, not only for the tests that you can see.";
  const message = `Tests that the examiner wrote from the requirement fail: ${some(tests, 10)}.\n${advice}`;
  return [{ code: "examination_failed", message, about: { tests, waiver: waiverOf(examination) } }];
}
