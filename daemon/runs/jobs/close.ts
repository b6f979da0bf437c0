import type { Reason } from "../../../shared/protocol/run.ts";
import { wantedRequirements } from "../../../shared/view/run-view.ts";
import type { Repo } from "../../git/repo.ts";
import type { Job } from "../../host/work-log.ts";
import type { TreeCheck } from "../../ledger/evidence-records.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import type { CardRecord, Finding, RunRecord } from "../../ledger/records.ts";
import { branchOf, runView } from "../../ledger/views.ts";
import { reasonOf, standing } from "../../proof/findings.ts";
import { standingFailures, type TreeResult } from "../../proof/tree-check.ts";
import type { Worker } from "../../workers/worker.ts";
import { checkOfTree } from "../evidence/entries.ts";
import { openRequirements, treeOrder } from "../evidence/held.ts";
import { factsOf, type RunFacts } from "../facts.ts";
import { commitAt } from "../landing/trailers.ts";
import { moveCard, moveRun } from "../moves.ts";
import { canMoveOn } from "../scheduler/agenda.ts";
import { blockedBy } from "../state/attempt.ts";
import { repairOf } from "../state/purpose.ts";
import type { Finish } from "./finish.ts";

export interface ClosingParts {
  ledger: Ledger;
  repo: Repo;
  worker: Worker;
  job: Job;
  finish: Finish;
}

/** The card whose commit brought in the tree check's first failure. */
interface Culprit {
  card: CardRecord;
  finding: Finding;
  /** It has an attempt left for a repair. */
  isRetried: boolean;
}

/** When no card can move: checks the tip from nothing, and ends the run or sends a card back. */
export async function closeRun({ ledger, repo, worker, job, finish }: ClosingParts, runId: string): Promise<void> {
  const facts = await ledger.transact((tx) => factsOf(tx, runId));
  const { run } = facts;
  const commit = run.head_commit;
  const result = await worker.checkTree(treeOrder(facts, { base: run.base_commit, commit, traces: true }), job);
  if (run.new_project && openRequirements(facts).size === 0 && standingFailures(result).length === 0)
    await showResult(repo, run);
  const culprit = await culpritOf(repo, facts, result);
  const check = checkOfTree(facts, commit, result);
  if (culprit) check.failures.unshift({ card: culprit.card.id, finding: culprit.finding });

  await finish(async (tx, now) => {
    if (await isOvertaken(tx, facts, now)) return;
    await tx.cards.announcingAll(runId, async () => {
      await tx.evidence.append(runId, [check]);
      for (const card of facts.cards.filter(({ status }) => status === "done"))
        await judgeCard(tx, card, check, culprit);
    });
    if (culprit?.isRetried) return;
    const reason = unownedFailure(check, culprit) ?? now.rebase_failure;
    const view = await runView(tx, now);
    const isDone = wantedRequirements(view).every(({ proof, placeholder }) => proof || placeholder);
    const isBroken = view.cards.some(({ status, blocked_reason }) => status === "done" && blocked_reason);
    await moveRun(tx, now, isDone && !isBroken && !reason ? "complete" : "block", { reason });
  });
}

/** A person may have changed the run during the check, which then says nothing about the run as it is. */
async function isOvertaken(tx: Tx, { run, cards }: RunFacts, now: RunRecord): Promise<boolean> {
  const current = await tx.cards.outlines(run.id);
  const hasChanged =
    now.head_commit !== run.head_commit ||
    now.orders.length !== run.orders.length ||
    current.some((card, index) => card.status !== cards[index]?.status);
  return hasChanged || now.status !== "running" || now.rebase !== null || canMoveOn(current, now.settings);
}

async function culpritOf(repo: Repo, facts: RunFacts, { cause }: TreeResult): Promise<Culprit | null> {
  if (!cause) return null;
  const { claim } = await commitAt(repo, cause.commit);
  const card = facts.cards.find(({ id, status }) => id === claim?.card && status === "done");
  // An arbiter has ruled that the card had to do this. What it took from another card is for a person to settle.
  if (!card || standing([cause.finding], card.waivers).length === 0) return null;
  const isAccepted = facts.evidence.cards.get(card.id)?.landing.shows === "accepted";
  const isRetried = !isAccepted && card.attempts_used + 1 < facts.run.settings.max_attempts;
  return { card, finding: cause.finding, isRetried };
}

/** Says on a landed card what the check holds against it, or reopens it for a repair. */
async function judgeCard(tx: Tx, card: CardRecord, check: TreeCheck, culprit: Culprit | null): Promise<void> {
  const isCulprit = card === culprit?.card;
  const own = check.failures.filter((failure) => failure.card === card.id && failure.excuse !== "accepted");
  const distinct = new Map(own.map(({ finding }) => [finding.message, finding]));
  // A card that another has broken is not the one to look at.
  if (culprit && !isCulprit) distinct.delete(culprit.finding.message);
  const [first, ...others] = distinct.values();
  if (!first || (culprit?.isRetried && !isCulprit)) {
    if (card.blocked_reason) await tx.cards.update(card, { blocked_reason: null, findings: [] });
    return;
  }
  const findings = [first, ...others];
  const { code, message: said } = blockedBy([first, ...others]);
  const message = `It landed, but fails the closing check, which starts from a fresh clone. ${said}`;
  if (!culprit?.isRetried) {
    await tx.cards.update(card, { blocked_reason: { code, message }, findings });
    return;
  }
  await tx.emit(card.run_id, { type: "notice", card_id: card.id, message: `It is tried again. ${message}` });
  await moveCard(tx, card, "reopen", {
    purpose: repairOf(card, findings),
    findings,
    blocked_reason: null,
    attempts_used: card.attempts_used + 1,
    notes: [...(await tx.cards.get(card)).notes, message],
  });
}

/** With a culprit, what else the sweep fails on is looked at once that is repaired. */
function unownedFailure({ failures }: TreeCheck, culprit: Culprit | null): Reason | null {
  const unowned = failures.find(
    ({ card, excuse, finding }) => card === null && !excuse && (!culprit || finding.code === "holdout_failed"),
  );
  return unowned ? reasonOf(unowned.finding) : null;
}

/** A new project's folder is Foreman's own, and would look empty. If someone has started to use it, Git refuses, and it stays. */
async function showResult(repo: Repo, run: RunRecord): Promise<void> {
  if ((await repo.resolve("HEAD")) === run.base_commit) await repo.git.try(["switch", "--quiet", branchOf(run.id)]);
}
