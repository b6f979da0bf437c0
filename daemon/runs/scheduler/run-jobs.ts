// Which jobs of the whole run are due. They take no worker.

import type { ReasonCode } from "../../../shared/protocol/run.ts";
import { toPlan } from "../../../shared/view/run-view.ts";
import type { CardOutline } from "../../ledger/cards.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { isQueued } from "../state/attempt.ts";
import { canMoveOn, cardsInPlay, endsWith } from "./agenda.ts";

export type RunJob = "plan" | "baseline" | "land" | "rebase" | "close" | "stop";

/** What is known of a run only while it is active. A new daemon finds it out again. */
export interface RunMemory {
  cardsMayStart?: boolean;
  /** It has failed while the run was stopping, and would fail again. */
  cannotLand?: boolean;
  /** How long its last baseline or landing took. */
  sweepMs?: number;
  /** Since when a card has waited for a landing that has not begun. */
  queuedAtMs?: number;
  /** The landing under way: the attempts that were queued when it began, and a way to have it take later ones too. */
  landing?: { attempts: string[]; superseded: AbortController };
  /** The attempt for which the last sweep was begun ahead, as `attemptName` gives it. */
  sweptAheadOf?: string;
  /** The jobs that Git has failed, by `nameOf`, until they next succeed. */
  failedByGit?: Set<string>;
}

/** A run that stops for one of these ends its jobs at once, and lands no more. */
export const ABORTING: readonly (ReasonCode | undefined)[] = ["canceled_by_user", "sweep_failing"];

const MAX_GATHER_MS = 30_000;
/** A quicker sweep would save less than the install that is wasted if the card is refused. */
const WORTH_SWEEPING_AHEAD_MS = 5000;

export interface RunSnapshot {
  run: RunRecord;
  cards: readonly CardOutline[];
  memory: RunMemory;
  /** The kinds of all its jobs that are under way. */
  running: readonly string[];
  /** A card waits for the baseline. */
  needsBaseline: boolean;
}

/** Planning goes on beside anything. Of the rest, one runs at a time, but the last landing need not wait for the baseline. */
export function dueRunJobs(state: RunSnapshot): RunJob[] {
  const { run, cards, running } = state;
  const hasMoreToPlan = run.status === "running" && toPlan(run.checklist.requirements, cards).length > 0;
  const planning: RunJob[] = hasMoreToPlan && !running.includes("plan") ? ["plan"] : [];
  if (running.some((kind) => ["land", "rebase", "close", "stop"].includes(kind))) return planning;
  if (running.includes("sweepAhead") && onlyLandingIsLeft(run, cards)) return planning;
  if (running.includes("baseline")) return onlyLandingIsLeft(run, cards) ? ["land"] : planning;
  const next = state.needsBaseline ? "baseline" : nextRunJob(state, running.length > 0 || hasMoreToPlan);
  return next ? [...planning, next] : planning;
}

/** Landing needs no model, so it goes on during a wait, and a stopping run finishes it. */
function nextRunJob({ run, cards, memory }: RunSnapshot, isBusy: boolean): RunJob | null {
  const { status } = run;
  const mayLand = status !== "stopping" || !(memory.cannotLand || ABORTING.includes(run.reason?.code));
  if (mayLand && cards.some(({ phase }) => isQueued(phase))) return "land";
  if (isBusy) return null;
  if (status === "running" && canMoveOn(cardsInPlay(run, cards), run.settings)) return null;
  if (status === "running") return run.rebase ? "rebase" : "close";
  return status === "planning" ? "plan" : status === "stopping" ? "stop" : null;
}

/** A card that just misses a batch waits for two sweeps, so a batch waits a part of one for cards that are nearly there. */
export function gatherLeftMs(cards: readonly CardOutline[], memory: RunMemory, nowMs: number): number {
  if (!cards.some(({ phase }) => isUnderReview(phase))) return 0;
  memory.queuedAtMs ??= nowMs;
  return memory.queuedAtMs + Math.min(Math.round((memory.sweepMs ?? 0) / 3), MAX_GATHER_MS) - nowMs;
}

export function queuedAttempts(cards: readonly CardOutline[]): string[] {
  return cards.flatMap((card) => (isQueued(card.phase) ? attemptName(card) : []));
}

export function attemptName({ id, last_attempt }: CardOutline): string {
  return `${id} ${last_attempt}`;
}

/** The one card that is still being proven or judged, if its work gives the run's last tree and a sweep of that is due. */
export function cardToSweepAhead({ run, cards, memory, running }: RunSnapshot): CardOutline | null {
  const { workers, keep_examination: addsFiles } = run.settings;
  if (workers === 1 || addsFiles || (memory.sweepMs ?? 0) < WORTH_SWEEPING_AHEAD_MS) return null;
  const [last, ...others] = cards.filter(({ phase }) => isUnderReview(phase));
  if (!last || others.length > 0 || running.includes("sweepAhead")) return null;
  return attemptName(last) !== memory.sweptAheadOf && endsOnceReviewed(run, cards) ? last : null;
}

/** A card was refused or added, so the tree that is being swept ahead will not be the last. */
export function isSweepAheadOutdated({ run, cards, memory }: RunSnapshot): boolean {
  return (
    !cards.some((card) => card.phase && attemptName(card) === memory.sweptAheadOf) || !endsOnceReviewed(run, cards)
  );
}

function isUnderReview(phase: CardOutline["phase"]): boolean {
  return phase === "proving" || phase === "judging";
}

function endsOnceReviewed(run: RunRecord, cards: readonly CardOutline[]): boolean {
  const ids = cards.flatMap(({ id, phase }) => (isQueued(phase) || isUnderReview(phase) ? id : []));
  return endsWith(ids, run, cards);
}

/** One sweep of all that is left ends sooner than the one under way and another after it. */
export function isLandingSuperseded({ run, cards, memory: { landing } }: RunSnapshot): boolean {
  if (!landing || queuedAttempts(cards).every((attempt) => landing.attempts.includes(attempt))) return false;
  return onlyLandingIsLeft(run, cards);
}

function onlyLandingIsLeft(run: RunRecord, cards: readonly CardOutline[]): boolean {
  const queued = cards.flatMap(({ id, phase }) => (isQueued(phase) ? id : []));
  return queued.length > 0 && endsWith(queued, run, cards);
}
