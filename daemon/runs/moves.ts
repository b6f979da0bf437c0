// The only writers of a run's status, a card's status and an attempt's phase. The tables in state/ say what is allowed.

import type { Outcome, Reason } from "../../shared/protocol/run.ts";
import { toPlan } from "../../shared/view/run-view.ts";
import type { WorkLog } from "../host/work-log.ts";
import type { Tx } from "../ledger/ledger.ts";
import type { CardKey, CardRecord, OpenAttempt, Progress, RunRecord, Setback } from "../ledger/records.ts";
import { reasonOf } from "../proof/findings.ts";
import { describeReasons } from "../roles/prompt.ts";
import {
  attemptAfter,
  attemptLimit,
  cardAfterSetback,
  withEnding,
  withLeftOut,
  withoutBlameIfMoved,
} from "./state/attempt.ts";
import type { CardChange, CardMove } from "./state/card.ts";
import { statusAfter } from "./state/card.ts";
import type { RunChange, RunMove } from "./state/run.ts";
import { runAfter } from "./state/run.ts";

export async function moveRun(tx: Tx, run: RunRecord, name: RunMove, change: RunChange = {}): Promise<RunRecord> {
  const isPlanned = toPlan(run.checklist.requirements, await tx.cards.outlines(run.id)).length === 0;
  const { status, ...fields } = runAfter(run, name, change, { now: tx.now, isPlanned });
  return tx.runs.update(run.id, fields, status);
}

export async function moveCard(tx: Tx, key: CardKey, name: CardMove, change: CardChange = {}): Promise<CardRecord> {
  return tx.cards.update(key, { replanning: false, ...change }, statusAfter(await tx.cards.get(key), name));
}

export async function moveAttempt(tx: Tx, card: CardKey, progress: Progress): Promise<void> {
  await tx.openAttempts.put(attemptAfter(await openAttemptOf(tx, card), progress));
}

export async function endAttempt(tx: Tx, card: CardKey, outcome: Outcome, reasons: Reason[] = []): Promise<void> {
  await tx.attempts.end(await openAttemptOf(tx, card), outcome, reasons);
  await tx.openAttempts.remove(card);
}

/**
 * Ends a card's attempt, if it has one, in any phase and at no cost. Its worker and its batch can write nothing after this,
 * and the scheduler ends its job.
 */
export async function withdrawAttempt(tx: Tx, card: CardKey, reason?: Reason): Promise<void> {
  if (!(await tx.openAttempts.of(card))) return;
  await endAttempt(tx, card, "interrupted", reason ? [reason] : []);
  await moveCard(tx, card, "release");
}

/** Takes a card that has not landed out of the scheduler's hands, whatever is being done to it. */
export async function holdCard(tx: Tx, key: CardKey, blocked_reason: Reason): Promise<void> {
  await withdrawAttempt(tx, key);
  if ((await tx.cards.get(key)).status === "blocked") await tx.cards.update(key, { blocked_reason });
  else await moveCard(tx, key, "block", { blocked_reason });
}

/** Ends a card's attempt without landing it, and readies the card for the next or blocks it. */
export async function failAttempt(tx: Tx, key: CardKey, given: Setback, log?: WorkLog): Promise<void> {
  const { settings } = await tx.runs.get(key.run_id);
  const card = await tx.cards.get(key);
  const [attempt, ...earlier] = (await tx.attempts.list(key.run_id, key.id)).reverse();
  const work = attempt?.submission;
  const told = work ? withEnding(withLeftOut(given, work), work, settings.attempt_timeout) : given;
  const setback = work ? withoutBlameIfMoved(told, work) : told;
  const next = cardAfterSetback(card, setback, {
    maxAttempts: attemptLimit(settings, await tx.cards.isAwaited(key)),
    round: settings.max_attempts,
    attempt: attempt?.number ?? 0,
    lastReasons: earlier.find(({ outcome }) => outcome !== "interrupted")?.reasons ?? [],
  });
  log?.heading(`attempt ${attempt?.number}: ${setback.outcome}`);
  log?.write(describeReasons(setback.reasons));
  await endAttempt(tx, card, setback.outcome, setback.reasons.map(reasonOf));
  await moveCard(tx, card, next.move, { ...next.change, findings: setback.reasons });
  await tx.runs.update(card.run_id, { waits: 0 });
}

async function openAttemptOf(tx: Tx, card: CardKey): Promise<OpenAttempt> {
  const attempt = await tx.openAttempts.of(card);
  if (!attempt) throw new Error(`Card ${card.id} has no open attempt.`);
  return attempt;
}
