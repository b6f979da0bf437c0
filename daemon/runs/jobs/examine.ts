// The examiner writes its tests while the card is being proven, and they are run once that has gone well.

import path from "node:path";
import type { Examination } from "../../../shared/protocol/run.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { Unanswered } from "../../agents/asking.ts";
import { isTestSide } from "../../ecosystems/test-files.ts";
import type { Repo } from "../../git/repo.ts";
import type { Job } from "../../host/work-log.ts";
import type { Proof, RunRecord } from "../../ledger/records.ts";
import { type ExaminerFile, failureOf, type KeptExamination } from "../../proof/checks/examination.ts";
import { syntaxFault } from "../../proof/checks/vet.ts";
import { outlineOf } from "../../proof/code/outline.ts";
import { runsTests } from "../../proof/gate.ts";
import { type Claim, pathsOf, sidesOf } from "../../proof/sides.ts";
import { type ExaminerReply, examinerQuestion } from "../../roles/examiner.ts";
import { describeDiff, type Subject } from "../../roles/prompt.ts";
import { testToImitate } from "../../roles/reference.ts";
import type { Worker } from "../../workers/worker.ts";
import { type Project, projectOf } from "../../workspaces/project.ts";
import { filesAt } from "../../workspaces/tree-files.ts";
import type { Ask } from "./ask.ts";

interface ExaminerParts {
  repo: Repo;
  worker: Worker;
  ask: Ask;
  job: Job;
}

export interface Examined {
  run: RunRecord;
  subject: Subject;
  claim: Claim;
  interfaces: readonly string[];
  /** What executors have found out about the repository. */
  learned: readonly string[];
  /** The examinations that the card has failed. It must pass them before it gets a new one. */
  failedBefore: readonly KeptExamination[];
}

/** Gives the proof with the examination's outcome. `mayLand` says whether a proof is still worth one. */
export async function withExamination(
  parts: ExaminerParts,
  work: Examined,
  proving: Promise<Proof>,
  mayLand: (proof: Proof) => boolean,
): Promise<Proof> {
  const retaking = proving.then((proof) => (mayLand(proof) ? retake(parts, work) : null));
  const unwanted = new AbortController();
  const isWanted = retaking.then(
    (retaken) => retaken !== null && !retaken.some(hasFailed),
    () => false,
  );
  void isWanted.then((wanted) => wanted || unwanted.abort());
  // Both end before either's failure is thrown, so that nothing outlives the job.
  const [, written] = await Promise.allSettled([isWanted, examineAnew(parts, work, isWanted, unwanted.signal)]);
  const proof = await proving;
  const retaken = await retaking;
  if (!retaken) return proof;

  let examination = retaken.find(hasFailed);
  if (!examination) {
    if (written.status === "rejected") throw written.reason;
    const passedAgain = retaken.find(({ outcome }) => outcome === "passed");
    examination = written.value.outcome === "void" ? (passedAgain ?? written.value) : written.value;
  }
  const { outcome, note } = examination;
  parts.job.log.write(`The examination is ${outcome === "void" ? `void. ${note}` : `${outcome}.`}`);
  return { ...proof, examination, findings: [...proof.findings, ...failureOf(examination)] };
}

function hasFailed({ outcome }: Examination): boolean {
  return outcome === "failed";
}

/** Until one fails. */
async function retake({ worker, job }: ExaminerParts, { claim, failedBefore }: Examined): Promise<Examination[]> {
  const retaken: Examination[] = [];
  for (const { tests, ...file } of failedBefore) {
    retaken.push(await worker.examine({ ...claim, ...file, keep: false, failedBefore: tests }, job));
    if (retaken.some(hasFailed)) break;
  }
  return retaken;
}

function unwritten(reason: string): Examination {
  const note = `The examiner wrote no tests. ${oneLine(reason, 300)}`.trim();
  return { outcome: "void", note, tests: [], path: "", content: "" };
}

/** A file that runs no test goes back to the examiner, with the reason. */
async function examineAnew(
  { repo, worker, ask, job }: ExaminerParts,
  { run, subject, claim, interfaces, learned }: Examined,
  isWanted: Promise<boolean>,
  unwanted: AbortSignal,
): Promise<Examination> {
  const project = { ...projectOf(run, {}), repo };
  const sides = await sidesOf({ repo, project }, claim);
  if (sides.source.length === 0 && claim.kind === "change") return unwritten("No source file changed.");
  const outline = await outlineOf(repo, claim, sides);
  const question = examinerQuestion({
    ...subject,
    interfaces,
    learned,
    outline: describeDiff(await repo.diff(outline.before, outline.after)),
    changedFunctions: outline.changedFunctions,
    sample: await testToImitate(await filesAt(repo, outline.after), pathsOf(sides.all)),
  });
  const taken = [...(await repo.paths(claim.commit)), ...(await repo.paths(claim.base))];
  const keep = run.settings.keep_examination ?? false;
  let examination = unwritten("It gave no usable reply.");
  const check = async ({ reason, ...file }: ExaminerReply): Promise<string[]> => {
    const faults = file.path ? await faultsIn(file, project, taken) : [];
    if (!file.path) examination = unwritten(reason);
    if (!file.path || faults.length > 0 || !(await isWanted)) return faults;
    const { fault, ...outcome } = await worker.examine({ ...claim, ...file, keep }, job);
    examination = outcome;
    return fault ? [fault] : [];
  };
  await ask("examiner", { ...question, check }, outline.after, unwanted).catch((error: unknown) => {
    if (!(error instanceof Unanswered)) throw error;
  });
  return examination;
}

async function faultsIn(
  { path: file, content, command }: ExaminerFile,
  project: Project,
  taken: readonly string[],
): Promise<string[]> {
  const isPlain = file === path.normalize(file) && /^\w[\w./@+-]*\w$/.test(file) && !/(^|\/)\./.test(file);
  return [
    !(isPlain && isTestSide(file, project.testPaths, project.package)) &&
      `"path" must be a test file's, relative to the repository's root.`,
    taken.some((other) => `${other}/`.startsWith(`${file}/`) || file.startsWith(`${other}/`)) &&
      `${file} is taken. Choose another name.`,
    !content.trim() && '"content" is empty.',
    (!runsTests(command) || (await syntaxFault(command))) && `"command" must be one call of the project's test runner.`,
  ].flatMap((fault) => fault || []);
}
