// A card starts as soon as the cards that it needs are in the landing queue. This says what it then stands on. Pure.

import path from "node:path";
import type { Reason } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import { hasLanded } from "../../../shared/view/run-view.ts";
import type { CardOutline } from "../../ledger/cards.ts";
import type { AttemptRecord, Support } from "../../ledger/records.ts";
import { isQueued } from "./attempt.ts";

export function filesOf({ files }: CardOutline): string[] {
  return files.map((file) => path.normalize(file));
}

/** The queued cards that this one depends on or shares a file with, and those that they are built on in turn. */
export function supportsFor(card: CardOutline, cards: readonly CardOutline[]): Support[] {
  const queued = cards.filter(({ phase }) => isQueued(phase));
  const files = filesOf(card);
  const near = queued.filter(
    (other) => card.depends_on.includes(other.id) || filesOf(other).some((file) => files.includes(file)),
  );
  const ids = new Set(near.flatMap(({ id, built_on }) => [id, ...built_on.map((support) => support.id)]));
  return queued.filter(({ id }) => ids.has(id)).map(({ id, last_attempt }) => ({ id, number: last_attempt ?? 0 }));
}

/** The ids of the cards that an attempt is built on, but for those that have landed. */
export interface Footing {
  queued: string[];
  /** They have left the queue without landing. */
  lost: string[];
}

export function footingOf(builtOn: readonly Support[], cards: readonly CardOutline[]): Footing {
  const footing: Footing = { queued: [], lost: [] };
  for (const { id, number } of builtOn) {
    const card = cards.find((one) => one.id === id && one.last_attempt === number);
    if (card && hasLanded(card)) continue;
    (card && isQueued(card.phase) ? footing.queued : footing.lost).push(id);
  }
  return footing;
}

/** Why an attempt is withdrawn whose work is to be moved onto a new base. */
export function reasonToMove({ lost }: Footing): Reason {
  const cause = lost.length > 0 ? `${some(lost)}, which did not land` : "cards that could not be tried together yet";
  return { code: "conflict", message: `It was built on ${cause}. Its work is kept, and costs no attempt.` };
}

/** Any other withdrawal is a person's or a restart's, and gives no reason. */
export function isToBeMoved({ outcome, reasons }: AttemptRecord): boolean {
  return outcome === "interrupted" && reasons?.[0]?.code === "conflict";
}
