// The examiner writes its tests while the card is being proven, and they are run once that has gone well.

import path from "node:path";
import type { Examination } from "../../../shared/protocol/run.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { isUnanswered } from "../../agents/asking.ts";
import { WALKTHROUGH_GATE } from "../../app/find.ts";
import { voidWalkthrough } from "../../app/walkthrough.ts";
import { isTestSide } from "../../ecosystems/test-files.ts";
import type { Repo } from "../../git/repo.ts";
import type { Job } from "../../host/work-log.ts";
import type { Proof, RunRecord } from "../../ledger/records.ts";
import { withWalkthrough } from "../../proof/checks/app.ts";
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
import { Walker } from "./walk.ts";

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
  /** The same for walkthroughs, as their texts. */
  failedWalkthroughs: readonly string[];
}

/** The rest of the card's review. */
interface Beside {
  proving: Promise<Proof>;
  /** Whether a proof is still worth an examination. */
  mayLand(proof: Proof): boolean;
  /** Work that starts once the proof has gone well, and is of no use if the examination fails. It may fail unnoticed. */
  alongside(proof: Proof, unwanted: AbortSignal): Promise<unknown>;
}

/** Gives the proof with the examination's outcome. */
export async function withExamination(
  parts: ExaminerParts,
  work: Examined,
  { proving, mayLand, alongside }: Beside,
): Promise<Proof> {
  const { claim, run } = work;
  const walker = new Walker(parts.worker, claim, run.settings.keep_examination ?? false, parts.job);
  const retaking = proving.then((proof) => (mayLand(proof) ? retake(parts, work, walker) : null));
  const unwanted = new AbortController();
  const isWanted = retaking.then(
    (retaken) => retaken !== null && !retaken.some(hasFailed) && walker.result?.outcome !== "failed",
    () => false,
  );
  void isWanted.then((wanted) => wanted || unwanted.abort());
  const examining = examineAnew(parts, work, walker, isWanted, unwanted.signal);
  examining.then(
    (examination) => hasFailed(examination) && unwanted.abort(),
    () => unwanted.abort(),
  );
  const other = isWanted.then(async (wanted) => wanted && alongside(await proving, unwanted.signal));
  // All end before any failure is thrown, so that nothing outlives the job.
  const [written] = await Promise.allSettled([examining, other]);
  const proof = await proving;
  const retaken = await retaking;
  if (!retaken) return proof;

  let examination = retaken.find(hasFailed);
  if (await isWanted) {
    if (written.status === "rejected") throw written.reason;
    const passedAgain = retaken.find(({ outcome }) => outcome === "passed");
    examination = written.value.outcome === "void" ? (passedAgain ?? written.value) : written.value;
  }
  const isWalkedOnly = claim.gate === WALKTHROUGH_GATE;
  const walkthrough = walker.result ?? (isWalkedOnly && voidWalkthrough("The examiner wrote none."));
  const walked = walkthrough ? withWalkthrough(proof, claim, walkthrough) : proof;
  // A walkthrough may stand in place of a test file.
  if (!examination || (!examination.path && (isWalkedOnly || walker.result?.outcome === "passed"))) return walked;
  const { outcome, note } = examination;
  parts.job.log.write(`The examination is ${outcome === "void" ? `void. ${note}` : `${outcome}.`}`);
  return { ...walked, examination, findings: [...walked.findings, ...failureOf(examination)] };
}

function hasFailed({ outcome }: Examination): boolean {
  return outcome === "failed";
}

/** Until one fails. */
async function retake(
  { worker, job }: ExaminerParts,
  { claim, failedBefore, failedWalkthroughs }: Examined,
  walker: Walker,
): Promise<Examination[]> {
  const retaken: Examination[] = [];
  for (const { tests, ...file } of failedBefore) {
    retaken.push(await worker.examine({ ...claim, ...file, keep: false, failedBefore: tests }, job));
    if (retaken.some(hasFailed)) return retaken;
  }
  await walker.retake(failedWalkthroughs);
  return retaken;
}

function unwritten(reason: string): Examination {
  const note = `The examiner wrote no tests. ${oneLine(reason, 300)}`.trim();
  return { outcome: "void", note, tests: [], path: "", content: "" };
}

/** A file that runs no test goes back to the examiner, with the reason, and so does a walkthrough that it could mend. */
async function examineAnew(
  { repo, worker, ask, job }: ExaminerParts,
  { run, subject, claim, interfaces, learned }: Examined,
  walker: Walker,
  isWanted: Promise<boolean>,
  unwanted: AbortSignal,
): Promise<Examination> {
  const project = { ...projectOf(run, {}), repo };
  const sides = await sidesOf({ repo, project }, claim);
  const isWalkedOnly = claim.gate === WALKTHROUGH_GATE;
  if (sides.source.length === 0 && claim.kind === "change" && !isWalkedOnly)
    return unwritten("No source file changed.");
  const outline = await outlineOf(repo, claim, sides);
  const app = await worker.outlineApp({ base: claim.base, commit: claim.commit }, job);
  const question = examinerQuestion({
    ...subject,
    interfaces,
    learned,
    outline: describeDiff(await repo.diff(outline.before, outline.after)),
    changedFunctions: outline.changedFunctions,
    sample: await testToImitate(await filesAt(repo, outline.after), pathsOf(sides.all)),
    app,
  });
  const taken = [...(await repo.paths(claim.commit)), ...(await repo.paths(claim.base))];
  const keep = run.settings.keep_examination ?? false;
  let examination = unwritten("It gave no usable reply.");
  const checkFile = async ({ reason, path, content, command }: ExaminerReply): Promise<string[]> => {
    const file = { path, content, command };
    // It may be asked again for the sake of its walkthrough alone, and cannot then take back a file that counted.
    if (examination.outcome !== "void") return [];
    const faults = path ? await faultsIn(file, project, taken) : [];
    if (!path) examination = unwritten(reason);
    if (!path || faults.length > 0 || !(await isWanted)) return faults;
    const { fault, ...outcome } = await worker.examine({ ...claim, ...file, keep }, job);
    examination = outcome;
    return fault ? [fault] : [];
  };
  const check = async (reply: ExaminerReply): Promise<string[]> => {
    const faults = await checkFile(reply);
    if (isWalkedOnly && app && !reply.walkthrough.trim())
      return [...faults, 'The gate is "walkthrough", so write one.'];
    if (!reply.walkthrough || examination.outcome === "failed" || !(await isWanted)) return faults;
    return [...faults, ...(await walker.take(reply.walkthrough))];
  };
  await ask("examiner", { ...question, check }, outline.after, unwanted).catch((error: unknown) => {
    if (!isUnanswered(error)) throw error;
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
