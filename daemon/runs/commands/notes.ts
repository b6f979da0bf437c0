// A person tells the executors something: of work that is ahead, or of work that has landed.

import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import { oneLine } from "../../../shared/util/text.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import { isFromUser, USER_SAYS } from "../../roles/prompt.ts";
import { withdrawAttempt } from "../moves.ts";
import { goOn, notesOfRun, recordOrders } from "../orders.ts";
import { freeCardId, newCard } from "../state/card.ts";
import { rulesOfPurpose } from "../state/purpose.ts";
import { giveFreshAttempts, openCard, withNote } from "./card.ts";
import { allowFor, giveOrder, isStuck } from "./run.ts";

export function note(services: Parts, runId: string, params: Params<"run/note">): Promise<void> {
  return giveOrder(services, runId, params.caller, () => services.ledger.transact((tx) => addNote(tx, runId, params)));
}

export async function addNote(
  tx: Tx,
  runId: string,
  { text, card: reference, now }: Pick<Params<"run/note">, "text" | "card" | "now">,
): Promise<void> {
  const only = reference === undefined ? null : await openCard(tx, runId, reference);
  // A card that has landed gets it too, for the day that it is repaired.
  const cards = only ? [only] : (await tx.cards.list(runId)).filter(({ status }) => status !== "archived");
  for (const card of cards) {
    const change = withNote(card, (only ? USER_SAYS.card : USER_SAYS.run) + text);
    if (now) await withdrawAttempt(tx, card);
    const hasFailed = isStuck(card) || (card.status === "done" && card.blocked_reason);
    await (hasFailed ? giveFreshAttempts(tx, card, change) : tx.cards.update(card, change));
  }
  await recordOrders(tx, runId, [{ kind: "note", about: only?.id ?? null, text }]);
}

export function redo(services: Parts, runId: string, params: Params<"run/redo">): Promise<void> {
  return giveOrder(services, runId, params.caller, () => services.ledger.transact((tx) => addRedo(tx, runId, params)));
}

/** The new card has the first one's gate and all that it was told, and may amend no test. */
export async function addRedo(
  tx: Tx,
  runId: string,
  { card: reference, note: text }: Pick<Params<"run/redo">, "card" | "note">,
): Promise<void> {
  const first = await tx.cards.find(runId, reference);
  const { id, title, covers, files } = first.spec;
  const run = await tx.runs.get(runId);
  const standing = (await tx.evidence.atTip(run, id)).cards.get(id);
  if (first.status !== "done" || !standing || standing.failures.length > 0 || !rulesOfPurpose(first).isInPlan) {
    await openCard(tx, runId, reference);
    const advice = `To tell it something: foreman run note ${runId} TEXT --card ${id}`;
    throw new ForemanError("invalid_state", `${id} has no grade yet, so there is nothing to redo. ${advice}`);
  }
  if (standing.landing.shows === "accepted") {
    const advice = `Say what you want in its requirement: foreman run edit ${runId} ${covers[0]} TEXT`;
    throw new ForemanError("invalid_state", `${id} was accepted, and has no tests to hold a change to. ${advice}`);
  }
  const spec = {
    id: freeCardId(`${id.replace(/-redo(_\d+)?$/, "")}-redo`, await tx.cards.outlines(runId)),
    title: oneLine(text, 80),
    description: `${id} ("${title}") has landed, and the user wants its work changed. Its tests must go on passing as they are. Add tests for any new behaviour.`,
    covers,
    depends_on: [id],
    kind: "keep" as const,
    acceptance_criteria: [text],
    test_strategy: standing.landing.gate,
    may_amend: [],
    files,
  };
  const notes = [...new Set([...first.notes.filter(isFromUser), ...notesOfRun(run), USER_SAYS.card + text])];
  await tx.cards.insert([newCard(runId, spec, { purpose: { kind: "redo", of: id }, own_gate: true, notes })]);
  await recordOrders(tx, runId, [{ kind: "redo", about: id, text }]);
  await allowFor(tx, runId, 1);
  await goOn(tx, runId);
}
