// A card that stays blocked holds up only the cards that really need it.

import type { CardSpec } from "../../../shared/protocol/plan.ts";
import { some } from "../../../shared/util/text.ts";
import { isUnanswered } from "../../agents/asking.ts";
import { Halt } from "../../host/interruption.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { CardKey, CardRecord, RunRecord } from "../../ledger/records.ts";
import { runView } from "../../ledger/views.ts";
import { subjectOf } from "../../roles/prompt.ts";
import { freeingQuestion } from "../../roles/replanner.ts";
import { isManual } from "../plan-edits.ts";
import { isToLookBehind } from "../state/card.ts";
import type { ReplanParts } from "./replan.ts";

/** The nearest are shown. One that is further back can seldom do without all that is before it. */
const SHOWN_CARDS = 60;

/** Asks the replanner once for each time that the card is blocked. */
export async function freeCardsBehind(
  { ledger, ask, redact }: ReplanParts,
  run: RunRecord,
  key: CardKey,
): Promise<void> {
  const cards = await ledger.transact((tx) => tx.cards.list(run.id));
  const card = cards.find(({ id }) => id === key.id);
  const behind = cardsBehind(key.id, cards).slice(0, SHOWN_CARDS);
  if (!card || !isToLookBehind(card) || behind.length === 0 || run.settings.computer_mode) return;

  const question = freeingQuestion({ ...subjectOf(run.checklist, card), blockedBy: card.blocked_reason, behind });
  // What waits for a person's check is meant to wait.
  const reply = isManual(run, card)
    ? null
    : await ask("replanner", question, run.head_commit).catch(async (error: unknown) => {
        // The run has lost nothing. Whatever ails the model will stop it where that matters.
        if (!isUnanswered(error) && !(error instanceof Halt)) throw error;
        await ledger.notice(run.id, `The cards behind it go on waiting. ${redact(error.message)}`, card.id);
      });
  await ledger.transact(async (tx) => {
    if (!isToLookBehind(await tx.cards.get(card))) return;
    await tx.cards.update(card, { looked_behind: true });
    if (reply && reply.free.length > 0) await free(tx, card, reply.free);
  });
}

/** The pending cards that wait for this one, the nearest first. */
function cardsBehind(id: string, cards: readonly CardRecord[]): CardSpec[] {
  const ids = new Set([id]);
  const behind: CardSpec[] = [];
  for (const parent of ids) {
    for (const { spec, status } of cards) {
      if (status !== "pending" || ids.has(spec.id) || !spec.depends_on.includes(parent)) continue;
      ids.add(spec.id);
      behind.push(spec);
    }
  }
  return behind;
}

/** In place of each card that goes on waiting, a freed card depends on what that one depends on. */
async function free(tx: Tx, blocked: CardRecord, ids: readonly string[]): Promise<void> {
  const { run_id: runId } = blocked;
  const cards = await tx.cards.list(runId);
  const behind = cardsBehind(blocked.id, cards);
  const waiting = new Map(
    [blocked.spec, ...behind.filter(({ id }) => !ids.includes(id))].map((spec) => [spec.id, spec]),
  );
  const freed = cards.filter(({ id, spec }) => ids.includes(id) && behind.includes(spec));
  for (const card of freed) {
    const parents = new Set(card.spec.depends_on);
    for (const id of parents) for (const parent of waiting.get(id)?.depends_on ?? []) parents.add(parent);
    const missing = [...parents].filter((id) => waiting.has(id));
    if (missing.length === 0) continue;
    await tx.cards.update(card, {
      spec: { ...card.spec, depends_on: [...parents].filter((id) => !waiting.has(id)) },
      notes: [...card.notes, `The work of ${some(missing)} may not be there yet. Build this card without it.`],
    });
  }
  const view = await runView(tx, await tx.runs.get(runId));
  await tx.emit(runId, {
    type: "replanned",
    card_id: blocked.id,
    summary: `${some(freed.map(({ id }) => id))} can be built without it.`,
    cards: view.cards.filter(({ id }) => ids.includes(id)),
  });
}
