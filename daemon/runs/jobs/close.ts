import type { Repo } from "../../git/repo.ts";
import type { Job } from "../../host/work-log.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import type { CardRecord, RunRecord } from "../../ledger/records.ts";
import { branchOf } from "../../ledger/views.ts";
import type { Closing, ClosingOrder, Worker } from "../../workers/worker.ts";
import { earlierGatesAt, landedGates } from "../landing/tip.ts";
import { claimIn } from "../landing/trailers.ts";
import { moveCard, moveRun } from "../moves.ts";
import { canMoveOn } from "../scheduler/agenda.ts";
import { hasLanded, requirementsToPlan } from "../state/card.ts";
import type { Finish } from "./finish.ts";

export interface ClosingParts {
  ledger: Ledger;
  repo: Repo;
  worker: Worker;
  job: Job;
  finish: Finish;
}

/** The requirements that have work ahead of them. */
function openRequirements(run: RunRecord, cards: readonly CardRecord[]): Set<string> {
  return new Set([
    ...cards.filter((card) => !hasLanded(card)).flatMap((card) => card.spec.covers),
    ...requirementsToPlan(run, cards).map(({ id }) => id),
  ]);
}

export async function closingOrder(repo: Repo, run: RunRecord, cards: readonly CardRecord[]): Promise<ClosingOrder> {
  const { head_commit: commit, checklist } = run;
  const open = openRequirements(run, cards);
  const settled = checklist.requirements.flatMap(({ id, dropped }) => (dropped || open.has(id) ? [] : id));
  return {
    ...{ base: run.base_commit, commit, gates: landedGates(cards), holdoutFor: open.size === 0 ? null : settled },
    earlierGates: await earlierGatesAt(repo, run, cards, commit),
    dropped: checklist.requirements.flatMap(({ id, dropped }) => (dropped ? id : [])),
  };
}

/** When no card can move: checks the tip from nothing, and ends the run or sends a card back. */
export async function closeRun({ ledger, repo, worker, job, finish }: ClosingParts, runId: string): Promise<void> {
  const [run, cards] = await ledger.transact(
    async (tx) => [await tx.runs.get(runId), await tx.cards.list(runId)] as const,
  );
  const commit = run.head_commit;
  const open = openRequirements(run, cards);
  const closing = await worker.closingCheck(await closingOrder(repo, run, cards), job);
  const isClean = !closing.sweep && closing.gates.length + closing.holdout.length === 0;
  if (run.new_project && open.size === 0 && isClean) await showResult(repo, run);
  const culprit =
    closing.cause &&
    claimIn(await repo.git.run(["log", "-1", "--no-show-signature", "--format=%B", closing.cause.commit]))?.card;

  await finish(async (tx, now) => {
    // A person may have changed the run during the check, which then says nothing about the run as it is.
    const current = await tx.cards.list(run.id);
    const isStale =
      now.head_commit !== commit ||
      now.orders.length !== run.orders.length ||
      current.some((card, index) => card.status !== cards[index]?.status);
    if (now.status !== "running" || now.rebase || isStale || canMoveOn(await tx.cards.outlines(run.id), now.settings))
      return;
    const graded = current.filter(({ status, earned }) => status === "done" && earned !== "accepted");
    const atFault = graded.find(({ id }) => id === culprit);
    if (await regrade(tx, graded, closing, atFault, now.settings.max_attempts)) return;
    const unowned = closing.holdout.find(
      ({ requirement }) => !cards.some((card) => card.spec.covers.includes(requirement ?? "")),
    );
    const reason = (!atFault && closing.sweep) || unowned?.reason || null;
    const hasGrades = (await tx.cards.list(run.id)).every((card) => card.status !== "done" || card.proof);
    await moveRun(tx, now, hasGrades && open.size === 0 && !reason ? "complete" : "block", { reason });
  });
}

/**
 * A failure takes a card's proof away, and a later pass gives it back. The card that it was traced to is the one to be
 * tried again: says whether it had an attempt left for that.
 */
async function regrade(
  tx: Tx,
  graded: readonly CardRecord[],
  closing: Closing,
  atFault: CardRecord | undefined,
  maxAttempts: number,
): Promise<boolean> {
  const cause = atFault && closing.cause?.reason;
  const isRetried = atFault !== undefined && atFault.attempts_used + 1 < maxAttempts;
  for (const card of graded) {
    const failure =
      (card === atFault && cause) ||
      (closing.gates.find(({ gate }) => gate === card.spec.test_strategy)?.reason ??
        closing.holdout.find(({ requirement }) => card.spec.covers.includes(requirement ?? ""))?.reason);
    const message = `It landed, but fails the closing check, which starts from a fresh clone. ${failure?.message}`;
    // A card whose gate another has broken is not the one to look at.
    const isBlamed = !isRetried && (card === atFault || failure?.message !== cause?.message);
    await tx.cards.update(card, {
      proof: failure ? null : card.earned,
      blocked_reason: failure && isBlamed ? { ...failure, message } : null,
    });
    if (card !== atFault || !isRetried) continue;
    await tx.emit(card.run_id, { type: "notice", card_id: card.id, message: `It is tried again. ${message}` });
    await moveCard(tx, card, "reopen", { attempts_used: card.attempts_used + 1, notes: [...card.notes, message] });
  }
  return isRetried;
}

/** A new project's folder is Foreman's own, and would look empty. If someone has started to use it, Git refuses, and it stays. */
async function showResult(repo: Repo, run: RunRecord): Promise<void> {
  if ((await repo.resolve("HEAD")) === run.base_commit) await repo.git.try(["switch", "--quiet", branchOf(run.id)]);
}
