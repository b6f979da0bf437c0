// One attempt, from its claim to the landing queue. It goes on from whichever phase the ledger holds.

import { clip } from "../../../shared/util/text.ts";
import type { MeteredJob, RoleClient } from "../../agents/role-client.ts";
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
import { ofModelGate } from "../../proof/pipeline.ts";
import { subjectOf } from "../../roles/prompt.ts";
import type { Worker } from "../../workers/worker.ts";
import { attemptRef, termsOf } from "../../workers/worker.ts";
import { claimOf, enqueue, isRepair, termsOfProof } from "../landing/queue.ts";
import { asWorkedOn, workedOn } from "../landing/replay.ts";
import { earlierGatesAt } from "../landing/tip.ts";
import { failAttempt, moveAttempt, moveCard } from "../moves.ts";
import type { Lease } from "../scheduler/leases.ts";
import { fenced, LeaseLost } from "../scheduler/leases.ts";
import type { Setback } from "../state/attempt.ts";
import {
  hasExaminer,
  honestStop,
  isLastAttempt,
  isOwedHearing,
  mayAppeal,
  refusalToRepeat,
  rejection,
} from "../state/attempt.ts";
import { sinceLanding, wholeHandoff } from "../state/handoff.ts";
import { appeal } from "./appeal.ts";
import type { Ask } from "./ask.ts";
import { briefFor } from "./brief.ts";
import { withExamination } from "./examine.ts";
import { exhibitsOf } from "./exhibits.ts";
import { judge } from "./judge.ts";
import { settleMessage } from "./message.ts";

export interface AttemptParts {
  ledger: Ledger;
  repo: Repo;
  worker: Worker;
  roles: RoleClient;
  ask: Ask;
  /** Its spending is booked to the executor. */
  job: MeteredJob;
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
  const { ledger, job } = parts;
  for (let isHeld = true; isHeld; ) {
    const current = await fenced(ledger, lease, async (tx, { run_id, card_id, progress }): Promise<Current> => {
      const earlier = await tx.attempts.list(run_id, card_id);
      const attempt = earlier.pop() as AttemptRecord;
      return {
        run: asWorkedOn(await tx.runs.get(run_id)),
        card: await tx.cards.get(lease.card),
        progress,
        attempt,
        earlier,
      };
    });
    const { submission } = current.attempt;
    // The last daemon ended between recording a remote executor's interruption and acting on it.
    if (submission?.ending === "interrupted") throw new WorkerLost("The attempt was interrupted.");
    if (!submission) {
      await execute(parts, lease, current);
      continue;
    }
    const next = await review(parts, lease, current, submission);
    isHeld = "phase" in next;
    const message = "grade" in next ? await messageOf(parts, current, submission, next) : undefined;
    await fenced(ledger, lease, (tx) => {
      if ("phase" in next) return moveAttempt(tx, lease.card, next);
      return "outcome" in next ? failAttempt(tx, lease.card, next, job.log) : enqueue(tx, current.card, next, message);
    });
  }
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
    ...{ attempt: lease.attempt, base: run.head_commit, carry, model, brief: await briefFor(parts, current) },
    ...{ files: card.spec.files ?? [], claim: termsOfProof(card), terms: termsOf(run.settings) },
  };
  let told = card.notes.length;
  const newNotes = async (): Promise<string[]> => {
    const notes = (await ledger.transact((tx) => tx.cards.get(card))).notes.slice(told);
    told += notes.length;
    return notes;
  };
  const { submission, cause } = await worker.execute(order, roles.withExecutorModel(model), { ...job, newNotes });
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
  const landed: Submission[] = [];
  // Once a run's refs are cleared, Git may prune its attempts.
  for (const { outcome, submission: old } of earlier)
    if (outcome === "passed" && old && (old.commit === NO_COMMIT || (await repo.resolve(old.commit)))) landed.push(old);
  const exhibits = exhibitsOf(repo, submission, landed, job.log.redact);
  const work = { lease, attempt, subject: subjectOf(run.checklist, card), exhibits };
  const refuse = (proof: Proof, findings: Finding[]): Next =>
    (findings.every(isAppealable) && mayAppeal(run.settings, card)) || isOwedHearing(run.settings, card, findings)
      ? { phase: "appealing", proof, findings }
      : rejection(findings);

  if (progress.phase === "appealing") {
    const { proof, findings } = progress;
    const hearing = { findings, examination: proof.examination, isOwed: isOwedHearing(run.settings, card, findings) };
    return (await appeal(ledger, ask, work, hearing)) ? { phase: "judging", proof } : rejection(findings);
  }
  if (progress.phase === "judging") {
    const objections = await judge(ledger, ask, work, progress.proof, wholeHandoff([...earlier, attempt]));
    return objections.length > 0 ? refuse(progress.proof, objections) : progress.proof;
  }
  const { base_commit, commit, handoff } = submission;
  const isEmpty = commit !== NO_COMMIT && (await repo.changes(base_commit, commit)).length === 0;
  const stop =
    honestStop(handoff) ??
    (isEmpty ? idleKeep(card, submission) : null) ??
    (await repeatedRefusal(repo, current, submission));
  if (stop) return stop;
  const proof = await proveWork(parts, current, submission);
  const findings = standing(proof.findings, card.waivers);
  if (findings.length > 0) return refuse(proof, isEmpty ? withLastWords(findings, submission) : findings);
  return run.settings.gates_only ? proof : { phase: "judging", proof };
}

async function proveWork(
  parts: AttemptParts,
  { run, card, attempt, earlier }: Current,
  work: Submission,
): Promise<Proof> {
  const { ledger, repo, worker, job } = parts;
  const { run: now, cards } = await ledger.transact((tx) => workedOn(tx, run.id));
  const gates = await earlierGatesAt(repo, now, cards, work.base_commit, { commit: work.commit, cards: [card] });
  const claim = claimOf(card, work, gates);
  const order = { ...claim, mayAppeal: mayAppeal(run.settings, card), isRepair: isRepair(card) };
  const proving = worker.prove(order, job).then((proof) => (card.own_gate ? proof : ofModelGate(proof, claim.gate)));
  if (!hasExaminer(now.settings) || claim.kind === "keep") return proving;
  const { interfaces } = wholeHandoff([...earlier, attempt]);
  const examined = { run: now, subject: subjectOf(run.checklist, card), claim, interfaces };
  // A finding that is overturned must not let the work past an examination that never took place.
  return withExamination(parts, examined, proving, ({ findings }) =>
    standing(findings, card.waivers).every((finding) => order.mayAppeal && isAppealable(finding)),
  );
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
  const refusal = last && card.attempts_used > 0 ? refusalToRepeat(last) : null;
  if (!refusal || work.commit === NO_COMMIT || last?.submission?.base_commit !== work.base_commit) return null;
  // No ref leads to work that held a secret, so Git may have pruned it.
  const refused = await repo.resolve(last.submission.commit);
  return refused && (await repo.changes(refused, work.commit)).length === 0 ? refusal : null;
}

/** A keep card's gate may pass already, so an executor that never got to work would pass it too. */
function idleKeep(card: CardRecord, submission: Submission): Setback | null {
  const { outcome } = submission.handoff;
  if (card.spec.redoes && !isRepair(card))
    return rejection(withLastWords([{ code: "no_change", message: "The user asked for a change." }], submission));
  if (card.spec.kind !== "keep" || outcome === "already_satisfied" || outcome === "done") return null;
  const message = 'If nothing needs to change, hand over with the outcome "already_satisfied".';
  return rejection(withLastWords([{ code: "no_change", message }], submission));
}

/** An executor that wrote nothing has often asked a question instead, which someone should see. */
function withLastWords(findings: Finding[], { handoff, ending }: Submission): Finding[] {
  const said = handoff.summary && ending === "finished" ? ` It said: ${clip(handoff.summary, 600)}` : "";
  return findings.map((finding) => ({
    ...finding,
    message: `${finding.message}\nThe executor changed no file.${said}`,
  }));
}
