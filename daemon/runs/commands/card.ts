// What a person can do to a card that has not landed, or that has failed the closing check.

import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import { some } from "../../../shared/util/text.ts";
import { isOutdated } from "../../../shared/view/run-view.ts";
import { requirePrices } from "../../agents/budget.ts";
import { withExecutorModel } from "../../agents/role-config.ts";
import { accessOf } from "../../config/access.ts";
import { Repo } from "../../git/repo.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { CardRecord, RunRecord } from "../../ledger/records.ts";
import { runView } from "../../ledger/views.ts";
import { USER_SAYS } from "../../roles/prompt.ts";
import { commitCard, messageOrDefault } from "../landing/commit-message.ts";
import { advanceTip, publish } from "../landing/tip.ts";
import { holdCard, moveCard, withdrawAttempt } from "../moves.ts";
import { goOn, recordOrders } from "../orders.ts";
import { isManual } from "../plan-edits.ts";
import { attemptLock } from "../scheduler/leases.ts";
import { TO_BE_REWRITTEN } from "../state/attempt.ts";
import type { CardChange } from "../state/card.ts";
import { FRESH_ATTEMPTS, isAnswered } from "../state/card.ts";
import { sinceLanding, wholeHandoff } from "../state/handoff.ts";
import { giveOrder, refuseInsideAttempt } from "./run.ts";

/** The card that a user means, unless nothing is left to do to it. */
export async function openCard(tx: Tx, runId: string, reference: string): Promise<CardRecord> {
  const card = await tx.cards.find(runId, reference);
  const refuse = (state: string): never => {
    throw new ForemanError("invalid_state", `${card.id} ${state}`);
  };
  if (card.replaced_by.length > 0) refuse(`was split into ${some(card.replaced_by)}.`);
  if (card.status === "archived") refuse("is archived, and no longer counts.");
  if (isOutdated(card)) refuse("is to be planned again, as its requirement has changed.");
  if (card.status === "done" && !card.blocked_reason)
    refuse(`is done. To have it changed: foreman run redo ${runId} ${card.id} --note TEXT`);
  return card;
}

/** An attempt under way is ended, and its work kept. */
export async function giveFreshAttempts(tx: Tx, card: CardRecord, given: CardChange = {}): Promise<void> {
  const run = await tx.runs.get(card.run_id);
  if (isManual(run, card)) {
    const advice = `Then: foreman run accept ${run.id} ${card.id} --reason TEXT`;
    throw new ForemanError("invalid_state", `${card.id} is for a person to check. ${advice}`);
  }
  const change = { ...FRESH_ATTEMPTS, ...given };
  await withdrawAttempt(tx, card);
  if (card.status === "done") await moveCard(tx, card, "reopen", change);
  else if (card.status === "blocked" && !isAnswered(change)) await moveCard(tx, card, "unblock", change);
  else await tx.cards.update(card, change);
  if (change.spec) {
    const summary = change.own_gate ? "You gave it a new gate." : "You let it amend more tests.";
    const cards = (await runView(tx, run)).cards.filter(({ id }) => id === card.id);
    await tx.emit(run.id, { type: "replanned", card_id: card.id, summary, cards });
  }
  await goOn(tx, run.id);
}

/** The card's notes after a person has added one. Why it failed the closing check is known nowhere else. */
export function withNote({ notes, status, blocked_reason }: CardRecord, note: string | undefined): CardChange {
  const closing = status === "done" && blocked_reason ? [blocked_reason.message] : [];
  return { notes: [...notes, ...closing, ...(note ? [note] : [])], ...(note && { noted: true }) };
}

export function retry(
  services: Parts,
  runId: string,
  { caller, card: reference, note, gate, may_amend = [], model }: Params<"run/retry">,
): Promise<void> {
  const { host, ledger } = services;
  refuseInsideAttempt(services, caller, "give a card fresh attempts");
  return giveOrder(services, runId, caller, async ({ casting, settings }) => {
    if (model)
      await requirePrices(
        withExecutorModel(casting, model),
        settings,
        await accessOf(caller, host.home),
        host.home.prices,
      );
    await ledger.transact(async (tx) => {
      const card = await openCard(tx, runId, reference);
      const { spec } = card;
      await giveFreshAttempts(tx, card, {
        ...withNote(card, note && USER_SAYS.card + note),
        ...((gate || may_amend.length > 0) && {
          spec: { ...spec, test_strategy: gate ?? spec.test_strategy, may_amend: [...spec.may_amend, ...may_amend] },
        }),
        ...(gate && { own_gate: true, earned: null }),
        ...(model && { executor_model: model }),
      });
      if (note) await recordOrders(tx, runId, [{ kind: "note", about: card.id, text: note }]);
    });
  });
}

export function answerNote(question: string, answer: string): string {
  return `${USER_SAYS.asked}${question}\nThe answer: ${answer}`;
}

export function answer(services: Parts, runId: string, params: Params<"run/answer">): Promise<void> {
  refuseInsideAttempt(services, params.caller, "give a card fresh attempts");
  return giveOrder(services, runId, params.caller, ({ settings }) =>
    services.ledger.transact(async (tx) => {
      const card = await openCard(tx, runId, params.card);
      if (card.blocked_reason?.code !== "needs_input") {
        const advice = `To tell it something: foreman run note ${runId} TEXT --card ${card.id}`;
        throw new ForemanError("invalid_state", `${card.id} has no question. ${advice}`);
      }
      // The card was written before the answer, which its criteria may contradict.
      const isRewritten = !settings.gates_only && !card.spec.replays;
      await giveFreshAttempts(tx, card, {
        ...withNote(card, answerNote(card.blocked_reason.message, params.answer)),
        ...(isRewritten && { blocked_reason: TO_BE_REWRITTEN }),
      });
      const before = card.blocked_reason.message;
      await recordOrders(tx, runId, [{ kind: "answer", about: card.id, text: params.answer, before }]);
    }),
  );
}

const HELD = { code: "stopped_by_user", message: "You stopped it, to accept its work." } as const;

/** Lands a card's last work on a person's word. The closing check still runs the other cards' gates on the result. */
export async function accept(
  services: Parts,
  runId: string,
  { caller, card: reference, reason }: Params<"run/accept">,
): Promise<void> {
  const { host, ledger } = services;
  refuseInsideAttempt(services, caller, "accept a card");
  const evidence = { witnesses: [], amended_tests: [], flaky_tests: [], note: `Accepted by a person: ${reason}` };
  const conclusion = { proof: "accepted", evidence } as const;
  /** False if a batch has moved the tip meanwhile. */
  const landOnTip = async (repo: Repo): Promise<boolean> => {
    const [run, card] = await ledger.transact(
      async (tx) => [await tx.runs.get(runId), await openCard(tx, runId, reference)] as const,
    );
    const attempts = await ledger.transact((tx) => tx.attempts.list(runId, card.id));
    // What an executor was in the middle of counts only if there is nothing else.
    const all = (card.status === "done" ? attempts : sinceLanding(attempts)).flatMap(
      ({ submission }) => submission ?? [],
    );
    const work = all.findLast(({ ending }) => ending !== "interrupted") ?? all.at(-1);
    const tip = run.head_commit;
    const tree = work?.commit && card.status !== "done" ? await treeWith(repo, run, card, work.commit) : tip;
    const handoff = work ? wholeHandoff(attempts) : card.handoff;
    const message = tip && (await messageOrDefault(repo, run, card, handoff?.commit_message));
    const commit = tip && (await commitCard(repo, tree, tip, { run, card, message, conclusion }));
    return ledger.transact(async (tx) => {
      const held = await openCard(tx, runId, reference);
      if (!(await advanceTip(tx, runId, tip, commit))) return false;
      // The replanner may have given it fresh attempts meanwhile.
      if (!held.blocked_reason) await holdCard(tx, held, HELD);
      const landed = { commit: commit || null, blocked_reason: null, handoff };
      const change = { ...conclusion, earned: conclusion.proof, ...landed };
      await (held.status === "done" ? tx.cards.update(held, change) : moveCard(tx, held, "accept", change));
      await goOn(tx, runId);
      return true;
    });
  };
  await giveOrder(services, runId, caller, async ({ repo_path, rebase, status }) => {
    if (rebase) throw new ForemanError("invalid_state", `${runId} is being rebased. Wait for that, or cancel the run.`);
    const held = await ledger.transact(async (tx) => {
      const card = await openCard(tx, runId, reference);
      if (status === "awaiting_approval" && !card.blocked_reason)
        throw new ForemanError("invalid_state", `Nothing has been done yet: ${runId} awaits approval.`);
      if (!card.blocked_reason) await holdCard(tx, card, HELD);
      return card;
    });
    await host.mutex.hold(attemptLock(held), undefined, async () => {});
    const repo = new Repo(repo_path, caller.env);
    while (!(await landOnTip(repo)));
    await publish(services, runId, repo);
  });
}

async function treeWith(repo: Repo, run: RunRecord, card: CardRecord, work: string): Promise<string> {
  const { tree, conflicts } = await repo.pick(run.head_commit, work);
  const unresolved = conflicts.length > 0 ? conflicts : await repo.markedFiles(run.head_commit, tree);
  if (unresolved.length === 0) return tree;
  const advice = `Have it resolved first: foreman run retry ${run.id} ${card.id}`;
  throw new ForemanError(
    "invalid_state",
    `${card.id}'s work conflicts with the branch in ${some(unresolved)}. ${advice}`,
  );
}
