import { Refused } from "../../agents/asking.ts";
// One attempt, from its claim to the landing queue. It goes on from whichever phase the ledger holds.

import type { MeteredJob, RoleClient } from "../../agents/role-client.ts";
import { imagesOf } from "../../app/pictures.ts";
import type { Repo } from "../../git/repo.ts";
import { WorkerLost } from "../../host/interruption.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type {
  AttemptRecord,
  CardRecord,
  CommitMessage,
  Finding,
  Progress,
  Proof,
  RunRecord,
  Submission,
} from "../../ledger/records.ts";
import { NO_COMMIT } from "../../ledger/records.ts";
import { isAppealable, standing } from "../../proof/findings.ts";
import { subjectOf } from "../../roles/prompt.ts";
import type { Worker } from "../../workers/worker.ts";
import { attemptRef, termsOf } from "../../workers/worker.ts";
import { enqueue, termsOfProof } from "../landing/queue.ts";
import { tipOfRebase } from "../landing/replay.ts";
import { commitsOfCards } from "../landing/trailers.ts";
import { failAttempt, moveAttempt, moveCard, withdrawAttempt } from "../moves.ts";
import type { Lease } from "../scheduler/leases.ts";
import { fenced, LeaseLost } from "../scheduler/leases.ts";
import type { Setback } from "../state/attempt.ts";
import { honestStop, isLastAttempt, isOwedHearing, mayAppeal, refusalToRepeat, rejection } from "../state/attempt.ts";
import { sinceLanding, wholeHandoff } from "../state/handoff.ts";
import { rulesOfPurpose } from "../state/purpose.ts";
import { appeal } from "./appeal.ts";
import type { Ask } from "./ask.ts";
import { briefFor } from "./brief.ts";
import { exhibitsOf } from "./exhibits.ts";
import { judge } from "./judge.ts";
import { settleMessage } from "./message.ts";
import { idleRefusal, inspectWork, proveWork, withLastWords } from "./prove.ts";
import { withoutTicks } from "./ticks.ts";

export interface AttemptParts {
  ledger: Ledger;
  repo: Repo;
  worker: Worker;
  roles: RoleClient;
  ask: Ask;
  /** Its spending is booked to the executor. */
  job: MeteredJob;
  /** The folder in which the run keeps them. */
  pictures: string;
}

/** The attempt as a phase finds it. */
interface Current {
  run: RunRecord;
  card: CardRecord;
  progress: Progress;
  attempt: AttemptRecord;
  earlier: AttemptRecord[];
}

/** A `Proof` by itself is ready for the queue. */
type Next = Progress | Proof | Setback;

export async function carryOut(parts: AttemptParts, lease: Lease): Promise<void> {
  const { ledger, repo, job } = parts;
  for (let isHeld = true; isHeld; ) {
    const current = await fenced(ledger, lease, async (tx, { run_id, card_id, progress }): Promise<Current> => {
      const earlier = await tx.attempts.list(run_id, card_id);
      const attempt = earlier.pop() as AttemptRecord;
      return { run: await tx.runs.get(run_id), card: await tx.cards.get(lease.card), progress, attempt, earlier };
    });
    const { submission } = current.attempt;
    // The last daemon ended between recording a remote executor's interruption and acting on it.
    if (submission?.ending === "interrupted") throw new WorkerLost("The attempt was interrupted.");
    if (!submission) {
      await execute(parts, lease, current);
      continue;
    }
    // No ref leads to work that holds a secret, so Git may have pruned it. The next attempt starts from the rest.
    if (submission.commit !== NO_COMMIT && !(await repo.resolve(submission.commit)))
      return fenced(ledger, lease, (tx) => withdrawAttempt(tx, lease.card));
    const next = await review(parts, lease, current, submission).catch(blockIfRefused);
    isHeld = "phase" in next;
    const message = "grade" in next ? await messageOf(parts, current, submission, next) : undefined;
    await fenced(ledger, lease, (tx) => {
      if ("phase" in next) return moveAttempt(tx, lease.card, next);
      return "outcome" in next ? failAttempt(tx, lease.card, next, job.log) : enqueue(tx, current.card, next, message);
    });
  }
}

/** A question about one card that no model will take holds up that card, and not the run. */
function blockIfRefused(error: unknown): Setback {
  if (error instanceof Refused) return rejection([error.reason]);
  throw error;
}

async function execute(parts: AttemptParts, lease: Lease, current: Current): Promise<void> {
  const { ledger, repo, worker, roles, job } = parts;
  const { run, card, earlier } = current;
  const last = sinceLanding(earlier).findLast((attempt) => attempt.submission);
  // No ref leads to work that held a secret, so Git may have pruned it.
  const carry = last?.submission?.commit
    ? ((await repo.resolve(last.submission.commit)) ?? (await repo.resolve(attemptRef(last))))
    : (run.rebase?.mending?.commit ?? null);
  const model = card.executor_model ?? (isLastAttempt(run.settings, card) ? run.settings.escalate_model : undefined);
  if (model) await job.notice?.(`Attempt ${lease.attempt.number} goes to ${model}.`);
  const order = {
    attempt: lease.attempt,
    // A card that mends a commit works on the new branch.
    base: run.rebase?.mending ? tipOfRebase(run.rebase) : run.head_commit,
    carry,
    model,
    brief: await briefFor(parts, current),
    images: await imagesOf(card.findings.find(({ pictures }) => pictures)?.pictures ?? []),
    files: card.spec.files ?? [],
    claim: termsOfProof(card),
    terms: termsOf(run.settings),
  };
  let told = card.notes.length;
  const newNotes = async (): Promise<string[]> => {
    const notes = (await ledger.transact((tx) => tx.cards.get(card))).notes.slice(told);
    told += notes.length;
    return notes;
  };
  const { submission: left, cause } = await worker.execute(order, roles.withExecutorModel(model), { ...job, newNotes });
  const submission = left.ending === "interrupted" ? left : await withoutTicks(repo, run, left);
  const ref = attemptRef(lease.attempt);
  // The ref of work that holds a secret leads to a copy without it, and must stay there.
  if (submission !== left && (await repo.resolve(ref)) === left.commit) await repo.setRef(ref, submission.commit);
  try {
    await fenced(ledger, lease, async (tx) => {
      await tx.attempts.submit(lease.attempt, submission);
      if (submission.ending === "interrupted") return;
      await moveCard(tx, card, "submit");
      await moveAttempt(tx, card, { phase: "proving" });
    });
  } catch (error) {
    if (error instanceof LeaseLost) await keepWithdrawnWork(ledger, lease, submission);
    throw error;
  }
  if (submission.ending === "interrupted") throw cause;
}

/** The one thing that a late worker may write: its work, for the card's next attempt to start from. */
function keepWithdrawnWork(ledger: Ledger, { card, attempt }: Lease, submission: Submission): Promise<void> {
  return ledger.transact(async (tx) => {
    const latest = await tx.attempts.latest(card);
    if (latest?.number === attempt.number && latest.outcome === "interrupted" && !latest.submission)
      await tx.attempts.submit(attempt, submission);
  });
}

async function review(parts: AttemptParts, lease: Lease, current: Current, submission: Submission): Promise<Next> {
  const { ledger, repo, ask, job } = parts;
  const { run, card, progress, attempt, earlier } = current;
  const refuse = (proof: Proof, findings: Finding[]): Next =>
    (findings.every(isAppealable) && mayAppeal(run.settings, card)) || isOwedHearing(run.settings, card, findings)
      ? { phase: "appealing", proof, findings }
      : rejection(findings);

  if (progress.phase === "appealing" || progress.phase === "judging") {
    const { proof } = progress;
    const exhibits = exhibitsOf(repo, submission, await followedCommits(parts, current), job.log.redact);
    const heard = { lease, attempt, subject: subjectOf(run.checklist, card), exhibits };
    if (progress.phase === "judging") {
      const objections = await judge(ledger, ask, heard, proof, wholeHandoff([...earlier, attempt]));
      return objections.length > 0 ? refuse(proof, objections) : proof;
    }
    const { findings } = progress;
    const hearing = { findings, proof, isOwed: isOwedHearing(run.settings, card, findings) };
    return (await appeal(ledger, ask, heard, hearing)) ? { phase: "judging", proof } : rejection(findings);
  }
  const work = await inspectWork(repo, run, card, submission);
  const stop =
    honestStop(submission.handoff) ?? idleRefusal(work) ?? (await repeatedRefusal(repo, current, submission));
  if (stop) return stop;
  const proof = await proveWork(parts, lease, work, [...earlier, attempt]);
  const findings = standing(proof.findings, card.waivers);
  if (findings.length > 0) return refuse(proof, withLastWords(findings, work));
  return run.settings.gates_only ? proof : { phase: "judging", proof };
}

/** The landed work that this card's is judged together with. */
async function followedCommits({ ledger, repo }: AttemptParts, { run, card }: Current): Promise<string[]> {
  const { follows } = rulesOfPurpose(card);
  if (follows.length === 0 || run.head_commit === NO_COMMIT) return [];
  const cards = (await ledger.transact((tx) => tx.cards.list(run.id))).filter(({ id }) => follows.includes(id));
  return (await commitsOfCards(repo, run, cards)).map(({ commit }) => commit);
}

async function messageOf(
  parts: AttemptParts,
  { run, card, attempt, earlier }: Current,
  { commit }: Submission,
  proof: Proof,
): Promise<CommitMessage | undefined> {
  if (commit === NO_COMMIT) return undefined;
  return settleMessage(parts, { run, card, commit, proof }, wholeHandoff([...earlier, attempt]).commit_message);
}

/** A tree that was refused gets the same answer, unless its card has been given fresh attempts since. */
async function repeatedRefusal(repo: Repo, { card, earlier }: Current, work: Submission): Promise<Setback | null> {
  const last = sinceLanding(earlier).findLast(({ outcome }) => outcome !== "interrupted");
  const refusal = last && card.attempts_used > 0 ? refusalToRepeat(card) : null;
  if (!refusal || work.commit === NO_COMMIT || last?.submission?.base_commit !== work.base_commit) return null;
  // No ref leads to work that held a secret, so Git may have pruned it.
  const refused = await repo.resolve(last.submission.commit);
  return refused && (await repo.changes(refused, work.commit)).length === 0 ? refusal : null;
}
