// The first phase of an attempt: gets its work from an executor, and records it.

import { imagesOf } from "../../app/pictures.ts";
import type { Repo } from "../../git/repo.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { AttemptRecord, Submission } from "../../ledger/records.ts";
import { attemptRef, type ExecuteOrder, type Execution, termsOf } from "../../workers/worker.ts";
import { placeWork } from "../landing/place.ts";
import { termsOfProof } from "../landing/queue.ts";
import { moveAttempt, moveCard } from "../moves.ts";
import { fenced, type Lease, LeaseLost } from "../scheduler/leases.ts";
import { executorModelFor } from "../state/attempt.ts";
import { isToBeMoved } from "../state/footing.ts";
import { sinceLanding } from "../state/handoff.ts";
import { briefFor } from "./brief.ts";
import type { AttemptParts, Current } from "./current.ts";
import { race } from "./race.ts";
import { withoutTicks } from "./ticks.ts";

export async function execute(parts: AttemptParts, lease: Lease, current: Current, base: string): Promise<void> {
  const { ledger, repo } = parts;
  const { run, card } = current;
  const { submission: left, cause } = await workOn(parts, lease, current, base);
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

async function workOn(parts: AttemptParts, lease: Lease, current: Current, base: string): Promise<Execution> {
  const { ledger, repo, worker, roles, job } = parts;
  const { run, card, earlier } = current;
  const last = sinceLanding(earlier).findLast((attempt) => attempt.submission);
  const kept = last?.submission?.commit ? await keptWork(repo, last) : (run.rebase?.mending?.commit ?? null);
  const placed = kept ? await placeWork(parts, base, kept) : null;
  if (last?.submission && placed?.conflicts.length === 0 && (await needsNoExecutor(repo, current, last))) {
    job.log.heading(`attempt ${lease.attempt.number}: the work of attempt ${last.number}, on a new base`);
    await repo.setRef(attemptRef(lease.attempt), placed.commit);
    return { submission: { ...last.submission, base_commit: base, commit: placed.commit, is_moved: true } };
  }

  const model = executorModelFor(run.settings, card);
  if (model) await job.notice?.(`Attempt ${lease.attempt.number} goes to ${model}.`);
  const order: ExecuteOrder = {
    attempt: lease.attempt,
    base,
    carry: placed,
    model,
    brief: await briefFor(parts, current),
    images: await imagesOf(card.findings.find(({ pictures }) => pictures)?.pictures ?? []),
    files: card.spec.files ?? [],
    claim: termsOfProof(card),
    terms: termsOf(run.settings),
  };
  const start = (own: ExecuteOrder, ownJob = job): Promise<Execution> => {
    let told = card.notes.length;
    const newNotes = async (): Promise<string[]> => {
      const notes = (await ledger.transact((tx) => tx.cards.get(card))).notes.slice(told);
      told += notes.length;
      return notes;
    };
    return worker.execute(own, roles.withExecutorModel(model), { ...ownJob, newNotes });
  };
  return lease.mayRace ? race(parts, current, order, start) : start(order);
}

/** No ref leads to work that held a secret, so Git may have pruned it. */
async function keptWork(repo: Repo, attempt: AttemptRecord): Promise<string | null> {
  return (await repo.resolve(attempt.submission?.commit ?? "")) ?? repo.resolve(attemptRef(attempt));
}

/** Finished work that lost only its base is proven again as it is, unless it holds a secret or a person has spoken since. */
async function needsNoExecutor(repo: Repo, { card }: Current, last: AttemptRecord): Promise<boolean> {
  const { ending, commit } = last.submission ?? {};
  return isToBeMoved(last) && ending === "finished" && !card.noted && (await repo.resolve(attemptRef(last))) === commit;
}

/** The one thing that a late worker may write: its work, for the card's next attempt to start from. */
function keepWithdrawnWork(ledger: Ledger, { card, attempt }: Lease, submission: Submission): Promise<void> {
  return ledger.transact(async (tx) => {
    const latest = await tx.attempts.latest(card);
    if (latest?.number === attempt.number && latest.outcome === "interrupted" && !latest.submission)
      await tx.attempts.submit(attempt, submission);
  });
}
