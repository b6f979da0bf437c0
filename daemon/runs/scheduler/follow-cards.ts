// The moves that follow from what has become of other cards. They are found anew on each pass, so no crash can lose one.

import type { CardOutline } from "../../ledger/cards.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { failAttempt, moveCard, withdrawAttempt } from "../moves.ts";
import { footingOf, reasonToMove } from "../state/footing.ts";
import { changesOfReadiness } from "./agenda.ts";

/** Gives the cards as they are afterwards. */
export async function followOtherCards(tx: Tx, run: RunRecord, given: CardOutline[]): Promise<CardOutline[]> {
  const cards = (await endBuiltOnOthers(tx, given)) ? await tx.cards.outlines(run.id) : given;
  const changes = changesOfReadiness(cards);
  const ready = run.status === "running" ? changes.ready : [];
  for (const card of ready) await moveCard(tx, card, "ready");
  for (const card of changes.wait) await moveCard(tx, card, "wait");
  return ready.length + changes.wait.length > 0 ? tx.cards.outlines(run.id) : cards;
}

/**
 * Ends the attempts that stand on work which did not land, and those that waited to see whether it would. An executor is
 * left to finish, as most of its work will fit the mended card too. Says whether any has ended.
 */
async function endBuiltOnOthers(tx: Tx, cards: readonly CardOutline[]): Promise<boolean> {
  let hasEnded = false;
  for (const card of cards.filter(({ built_on, phase }) => built_on.length > 0 && phase !== "executing")) {
    const footing = footingOf(card.built_on, cards);
    const isLost = footing.lost.length > 0;
    if (!isLost && (card.phase !== "waiting" || footing.queued.length > 0)) continue;
    const progress = (await tx.openAttempts.of(card))?.progress;
    const setback = !isLost && progress?.phase === "waiting" && progress.setback;
    await (setback ? failAttempt(tx, card, setback) : withdrawAttempt(tx, card, reasonToMove(footing)));
    hasEnded = true;
  }
  return hasEnded;
}
