// What a run can do next. Pure.

import type { RunSettings } from "../../../shared/protocol/options.ts";
import { hasLanded, toPlan } from "../../../shared/view/run-view.ts";
import type { CardOutline } from "../../ledger/cards.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { chainLengths } from "../../planning/graph.ts";
import { isQueued, needsWorker } from "../state/attempt.ts";
import { isForTheReplanner, isToLookBehind } from "../state/card.ts";
import { filesOf } from "../state/footing.ts";

/** `vet` checks a gate before any attempt; `attempt` takes a card from its claim to the landing queue. */
export interface CardJob {
  kind: "vet" | "attempt" | "replan";
  card: CardOutline;
}

/** During a rebase, attempts under way finish, and no card starts but the one that mends a commit. */
export function cardsInPlay({ rebase }: RunRecord, cards: readonly CardOutline[]): readonly CardOutline[] {
  return rebase ? cards.filter(({ id, phase }) => phase || id === rebase.mending?.card) : cards;
}

/** Those with no attempt open whose status is behind: pending ones that can start, and ready ones that no longer can. */
export function changesOfReadiness(cards: readonly CardOutline[]): Record<"ready" | "wait", CardOutline[]> {
  const available = new Set(cards.filter((card) => hasLanded(card) || isQueued(card.phase)).map(({ id }) => id));
  const canStart = (card: CardOutline): boolean => card.depends_on.every((id) => available.has(id));
  return {
    ready: cards.filter((card) => card.status === "pending" && canStart(card)),
    wait: cards.filter((card) => card.status === "ready" && !canStart(card)),
  };
}

/** Open attempts come first, as their work is paid for. Then cards that conflicted, the longest chain, the plan's order. */
export function agenda(cards: readonly CardOutline[], settings: RunSettings): CardJob[] {
  const startable = new Set(mayStart(cards, settings));
  const neededByPending = new Set(cards.flatMap(({ status, depends_on }) => (status === "pending" ? depends_on : [])));
  const steps = cards.flatMap((card): CardJob[] => {
    if (startable.has(card)) return [{ kind: card.vetted ? "attempt" : "vet", card }];
    if (card.phase) return card.lease_token === null && needsWorker(card.phase) ? [{ kind: "attempt", card }] : [];
    if (settings.gates_only) return [];
    const holdsOthersUp = isToLookBehind(card) && !settings.computer_mode && neededByPending.has(card.id);
    return isForTheReplanner(card) || holdsOthersUp ? [{ kind: "replan", card }] : [];
  });
  if (steps.length < 2) return steps;
  const chains = chainLengths(cards);
  const urgency = ({ card }: CardJob): number =>
    (card.phase ? 2 : Math.min(card.conflicts, 1)) * cards.length + (chains.get(card.id) ?? 0);
  return steps.sort((a, b) => urgency(b) - urgency(a));
}

/** After this many in a row, nothing may overtake a card again. */
const CONFLICTS = 2;

/**
 * Cards that have conflicted are likely to clash with one another, so they are tried again one at a time. One that
 * keeps conflicting goes alone, on a tip that stays as it is. So does each card of a run that has one worker.
 */
function mayStart(cards: readonly CardOutline[], { workers }: RunSettings): CardOutline[] {
  const open = cards.filter(({ phase }) => phase);
  const ready = cards.filter(({ status }) => status === "ready");
  const overtaken = [...open, ...ready].find(({ conflicts }) => conflicts >= CONFLICTS);
  if (open.length > 0 && (overtaken || workers === 1)) return [];
  if (overtaken) return [overtaken];
  const retried = [...open, ...ready].find(({ conflicts }) => conflicts > 0);
  return withFreeFiles(
    ready.filter((card) => card.conflicts === 0 || card === retried),
    open.filter(({ phase }) => !isQueued(phase)),
  );
}

/** Cards that share a file take turns, in the plan's order. Unlike a dependency, one that is blocked holds up no other. */
function withFreeFiles(ready: readonly CardOutline[], open: readonly CardOutline[]): CardOutline[] {
  const taken = new Set(open.flatMap(filesOf));
  return ready.filter((card) => {
    const isFree = !filesOf(card).some((file) => taken.has(file));
    for (const file of filesOf(card)) taken.add(file);
    return isFree;
  });
}

/** Whether any card is being worked on, or could be. */
export function canMoveOn(cards: readonly CardOutline[], settings: RunSettings): boolean {
  return (
    cards.some(({ phase }) => phase) || changesOfReadiness(cards).ready.length + agenda(cards, settings).length > 0
  );
}

/** Whether the run has nothing more to do once these cards have landed. */
export function endsWith(ids: readonly string[], run: RunRecord, cards: readonly CardOutline[]): boolean {
  if (run.status !== "running" || run.rebase || toPlan(run.checklist.requirements, cards).length > 0) return false;
  const landed = cards.map(
    (card): CardOutline => (ids.includes(card.id) ? { ...card, status: "done", phase: null } : card),
  );
  return !canMoveOn(landed, run.settings);
}
