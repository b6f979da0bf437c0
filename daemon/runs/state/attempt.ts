// An attempt's phases, and what becomes of a card whose attempt does not land.

import type { Handoff } from "../../../shared/protocol/handoff.ts";
import type { RunSettings } from "../../../shared/protocol/options.ts";
import type { Reason, ReasonCode } from "../../../shared/protocol/run.ts";
import { bullets } from "../../../shared/util/faults.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { lines } from "../../agents/prompt-text.ts";
import type { CardRecord, CardRow, Finding, OpenAttempt, Progress, Setback, Submission } from "../../ledger/records.ts";
import { isExaminers } from "../../proof/findings.ts";
import type { CardChange, CardMove } from "./card.ts";
import { rulesOfPurpose } from "./purpose.ts";

type Phase = Progress["phase"];

/** The phases that may follow each. An attempt can fail in any, and lands only from `sweeping`. */
export const TRANSITIONS: Record<Phase, readonly Phase[]> = {
  executing: ["proving", "waiting"],
  proving: ["appealing", "judging", "queued", "waiting"],
  appealing: ["judging", "waiting"],
  judging: ["appealing", "queued", "waiting"],
  queued: ["sweeping"],
  sweeping: ["queued", "appealing"],
  waiting: [],
};

export function isQueued(phase: Phase | CardRecord["phase"]): boolean {
  return phase === "queued" || phase === "sweeping";
}

/** In the other phases an attempt has no worker, and so no lease. */
export function needsWorker(phase: Phase): boolean {
  return !isQueued(phase) && phase !== "waiting";
}

export function attemptAfter(attempt: OpenAttempt, progress: Progress): OpenAttempt {
  const from = attempt.progress.phase;
  const to = progress.phase;
  if (!TRANSITIONS[from].includes(to)) throw new Error(`${attempt.card_id} cannot go from ${from} to ${to}.`);
  return { ...attempt, progress, ...(!needsWorker(to) && { lease_token: null, lease_expires_ms: null }) };
}

export function rejection(findings: readonly Finding[], outcome: Setback["outcome"] = "rejected"): Setback {
  return { outcome, reasons: [...findings] as Setback["reasons"] };
}

/** An executor may always stop honestly. Its work is kept for the next attempt. */
export function honestStop({ outcome, question, summary }: Handoff): Setback | null {
  if (outcome === "needs_input") {
    const message = question || summary || "The executor has a question, but did not say it.";
    return rejection([{ code: "needs_input", message }], "needs_input");
  }
  const message = `The executor says that the gate is wrong. ${summary}`.trim();
  return outcome === "gate_wrong" ? rejection([{ code: "bad_gate", message }]) : null;
}

const UNCHANGED = "The attempt after that changed nothing, so its work was not tried again.";
/** These do not follow from the tree alone, but from the network, a model, the handoff or another card. */
const WORTH_ANOTHER_TRY: readonly ReasonCode[] = [
  "setup_failed",
  "examination_failed",
  "walkthrough_failed",
  "criteria_unmet",
  "conflict",
  "no_change",
  "needs_input",
  "bad_gate",
  "model_refused",
];

/** What to say to the same work again, if the card's last refusal was of the work itself. */
export function refusalToRepeat({ findings }: Pick<CardRow, "findings">): Setback | null {
  const [first, ...others] = findings.filter(({ code }) => code !== "crashed" && code !== "timed_out");
  if (!first || [first, ...others].some(({ code }) => WORTH_ANOTHER_TRY.includes(code))) return null;
  const message = first.message.includes(UNCHANGED) ? first.message : `${first.message}\n${UNCHANGED}`;
  return rejection([{ ...first, message }, ...others]);
}

/** An executor that crashed or ran out of time is still proven like any other. If that fails, this is why. */
export function withEnding(setback: Setback, { ending, handoff }: Submission, limit: string): Setback {
  if (setback.outcome !== "rejected" || (ending !== "crashed" && ending !== "timed_out")) return setback;
  const what = ending === "crashed" ? "The executor crashed." : `The executor was ended after ${limit}.`;
  return rejection([...setback.reasons, { code: ending, message: `${what}\n${handoff.summary}`.trim() }], ending);
}

/** A file that never reached the commit is the likeliest cause, and the executor cannot see that by itself. */
export function withLeftOut(setback: Setback, { left_out = [] }: Submission): Setback {
  const [first, ...others] = setback.reasons;
  if (left_out.every((sentence) => first.message.includes(sentence)) || setback.outcome === "needs_input")
    return setback;
  const message = `${first.message}\nThese were left out of the commit:\n${bullets(left_out)}`;
  return { ...setback, reasons: [{ ...first, message }, ...others] };
}

/** No executor has seen moved work on its new base, so none is blamed for it. */
export function withoutBlameIfMoved(setback: Setback, { is_moved }: Submission): Setback {
  if (!is_moved || setback.outcome !== "rejected") return setback;
  const message = "The cards that this work was built on have changed, and it does not pass on top of them now.";
  return rejection([{ code: "conflict", message }, ...setback.reasons], "conflict");
}

/** A card may appeal until it loses. */
export function mayAppeal(settings: RunSettings, card: CardRow): boolean {
  return !settings.gates_only && !card.lost_appeal;
}

export function hasExaminer({ examiner, gates_only, computer_mode }: RunSettings): boolean {
  return Boolean(examiner) && !gates_only && !computer_mode;
}

/**
 * The executor cannot see the examiner's tests, so it may concede to a wrong one. Before that alone blocks its card, the
 * arbiter reads them, whatever the executor says and whatever appeal it has lost.
 */
export function isOwedHearing(settings: RunSettings, card: CardRow, findings: readonly Finding[]): boolean {
  return endsRound(settings, card) && findings.every(isExaminers);
}

export const TO_BE_REWRITTEN: Reason = { code: "answered", message: "It is to be rewritten to fit what you said." };

/** A card that others wait for gets a second round of attempts, which starts clean. */
export function attemptLimit({ max_attempts, has_second_round }: RunSettings, isAwaited: boolean): number {
  return has_second_round && isAwaited ? 2 * max_attempts : max_attempts;
}

function endsRound({ max_attempts, has_second_round }: RunSettings, { attempts_used }: CardRow): boolean {
  return has_second_round ? (attempts_used + 1) % max_attempts === 0 : attempts_used + 1 >= max_attempts;
}

/** The stronger model gets the last attempt of the first round, and all of the second. */
export function executorModelFor({ max_attempts, escalate_model }: RunSettings, card: CardRow): string | undefined {
  return card.executor_model ?? (card.attempts_used + 1 >= max_attempts ? escalate_model : undefined);
}

/** One reason that names every finding, so that whoever reads it has been shown them all. */
export function blockedBy([first, ...others]: readonly [Finding, ...Finding[]]): Reason {
  const more = others.map(({ code, message }) => `[${code}] ${oneLine(message, 300)}`);
  return { code: first.code, message: lines(first.message, more.length > 0 && `Also:\n${bullets(more)}`) };
}

/** Crashes and time-outs in a row after which a card is blocked. */
const STRIKES = 2;

export function cardAfterSetback(
  card: CardRow,
  { outcome, reasons }: Setback,
  limits: { maxAttempts: number; round: number; attempt: number; lastReasons: readonly Reason[] },
): { move: CardMove; change: CardChange } {
  const [reason] = reasons;
  if (outcome === "conflict") return { move: "reject", change: { conflicts: card.conflicts + 1 } };
  if (outcome === "needs_input" || reason.code === "bad_gate" || reason.code === "model_refused")
    return { move: "block", change: { blocked_reason: blockedBy(reasons) } };
  // The objection may be to a criterion that the note has overruled, or the executor may not have seen the note.
  if (reason.code === "criteria_unmet" && card.noted && rulesOfPurpose(card).isInPlan)
    return { move: "block", change: { blocked_reason: TO_BE_REWRITTEN } };
  // A failed set-up may be the network's doing. Twice in a row, it is the card's.
  const isFree = reason.code === "setup_failed" && limits.lastReasons[0]?.code !== "setup_failed";
  const change = {
    attempts_used: card.attempts_used + (isFree ? 0 : 1),
    strikes: outcome === "rejected" ? 0 : card.strikes + 1,
    conflicts: 0,
  };
  if (change.strikes >= STRIKES || change.attempts_used >= limits.maxAttempts) {
    // A crash or a time-out explains the other findings, so it comes first.
    const cause = reasons.find(({ code }) => code === outcome) ?? reason;
    const blocked_reason = blockedBy([cause, ...reasons.filter((one) => one !== cause)]);
    return { move: "block", change: { ...change, blocked_reason } };
  }
  // So many tries at mending one approach have failed that it is likely a dead end.
  const startsRound = !isFree && change.attempts_used === limits.round;
  return { move: "reject", change: startsRound ? { ...change, clean_start: limits.attempt + 1 } : change };
}
