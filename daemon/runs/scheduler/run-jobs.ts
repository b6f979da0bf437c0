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
  /** The jobs that Git has failed, by `nameOf`, until they next succeed. */
  failedByGit?: Set<string>;
}

/** A run that stops for one of these ends its jobs at once, and lands no more. */
export const ABORTING: readonly (ReasonCode | undefined)[] = ["canceled_by_user", "sweep_failing"];

const MAX_GATHER_MS = 30_000;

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
  if (!cards.some(({ phase }) => phase === "proving" || phase === "judging")) return 0;
  memory.queuedAtMs ??= nowMs;
  return memory.queuedAtMs + Math.min(Math.round((memory.sweepMs ?? 0) / 3), MAX_GATHER_MS) - nowMs;
}

export function queuedAttempts(cards: readonly CardOutline[]): string[] {
  return cards.flatMap(({ id, phase, last_attempt }) => (isQueued(phase) ? `${id} ${last_attempt}` : []));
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
