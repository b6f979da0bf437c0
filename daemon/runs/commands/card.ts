// What a person can do to a card that has not landed, or that has failed the closing check.

import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import { some } from "../../../shared/util/text.ts";
import { isOutdated } from "../../../shared/view/run-view.ts";
import { requirePrices } from "../../agents/budget.ts";
import { withExecutorModel } from "../../agents/role-config.ts";
import { accessOf } from "../../config/access.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { CardRecord } from "../../ledger/records.ts";
import { runView } from "../../ledger/views.ts";
import { USER_SAYS } from "../../roles/prompt.ts";
import { moveCard, withdrawAttempt } from "../moves.ts";
import { goOn, recordOrders } from "../orders.ts";
import { isManual } from "../plan-edits.ts";
import { TO_BE_REWRITTEN } from "../state/attempt.ts";
import type { CardChange } from "../state/card.ts";
import { FRESH_ATTEMPTS, isAnswered } from "../state/card.ts";
import { firstPurposeOf, repairOf, rulesOfPurpose } from "../state/purpose.ts";
import { giveOrder } from "./run.ts";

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
  if (card.status === "done") await moveCard(tx, card, "reopen", { purpose: repairOf(card, card.findings), ...change });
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
export function withNote({ notes, noted, status, blocked_reason }: CardRecord, note: string | undefined): CardChange {
  const closing = status === "done" && blocked_reason ? [blocked_reason.message] : [];
  return { notes: [...notes, ...closing, ...(note ? [note] : [])], noted: noted || Boolean(note) };
}

export function retry(
  services: Parts,
  runId: string,
  { caller, card: reference, note, gate, may_amend = [], model }: Params<"run/retry">,
): Promise<void> {
  const { host, ledger } = services;
  return giveOrder(services, runId, caller, async ({ role_config, settings }) => {
    if (model)
      await requirePrices(
        withExecutorModel(role_config, model),
        settings,
        await accessOf(caller, host.home),
        host.home.prices,
      );
    await ledger.transact(async (tx) => {
      const card = await openCard(tx, runId, reference);
      const { spec } = card;
      const change = withNote(card, note && USER_SAYS.card + note);
      if (gate || may_amend.length > 0)
        change.spec = {
          ...spec,
          test_strategy: gate ?? spec.test_strategy,
          may_amend: [...spec.may_amend, ...may_amend],
        };
      if (gate) {
        // A new gate has yet to be seen to fail, so the work is no mere repair.
        change.purpose = firstPurposeOf(card);
        change.own_gate = true;
      }
      if (model) change.executor_model = model;
      await giveFreshAttempts(tx, card, change);
      if (note) await recordOrders(tx, runId, [{ kind: "note", about: card.id, text: note }]);
    });
  });
}

export function answerNote(question: string, answer: string): string {
  return `${USER_SAYS.asked}${question}\nThe answer: ${answer}`;
}

export function answer(services: Parts, runId: string, params: Params<"run/answer">): Promise<void> {
  return giveOrder(services, runId, params.caller, () =>
    services.ledger.transact((tx) => addAnswer(tx, runId, params)),
  );
}

export async function addAnswer(
  tx: Tx,
  runId: string,
  { card: reference, answer: text }: Pick<Params<"run/answer">, "card" | "answer">,
): Promise<void> {
  const { settings } = await tx.runs.get(runId);
  const card = await openCard(tx, runId, reference);
  if (card.blocked_reason?.code !== "needs_input") {
    const advice = `To tell it something: foreman run note ${runId} TEXT --card ${card.id}`;
    throw new ForemanError("invalid_state", `${card.id} has no question. ${advice}`);
  }
  // The card was written before the answer, which its criteria may contradict.
  const change = withNote(card, answerNote(card.blocked_reason.message, text));
  if (!settings.gates_only && rulesOfPurpose(card).isInPlan) change.blocked_reason = TO_BE_REWRITTEN;
  await giveFreshAttempts(tx, card, change);
  await recordOrders(tx, runId, [{ kind: "answer", about: card.id, text, before: card.blocked_reason.message }]);
}
