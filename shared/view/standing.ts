// How a run stands, and what a person can do about it. Every view says the same.

import type { Card, Grade, Run, RunRequirement } from "../protocol/run.ts";
import { count, some } from "../util/text.ts";
import { hasPlaceholders, isActive, isLive, isOutdated, liveCards } from "./run-view.ts";
import type { Tone } from "./tone.ts";

/** A card's cell on the status wall. `unproven` has landed with a weaker grade, or is a placeholder. */
export type Cell = "done" | "unproven" | "active" | "blocked" | "waiting";

const CELLS: readonly Cell[] = ["done", "unproven", "active", "blocked", "waiting"];

export const CELL_SIGNS: Record<Cell, string> = { done: "✓", unproven: "~", active: "▸", blocked: "✗", waiting: "·" };

/** Such a card has the status `blocked`, but needs nobody: a role is about to rewrite or replace it. */
export function isWaitingForAPlan({ blocked_reason }: Pick<Card, "blocked_reason">): boolean {
  return blocked_reason?.code === "answered" || blocked_reason?.code === "outdated";
}

export function cellOf(card: Card, run: Pick<Run, "status">): Cell {
  const { status, phase, blocked_reason } = card;
  if (status === "archived" && !isLive(card)) return "waiting";
  if (blocked_reason && !isWaitingForAPlan(card) && phase !== "replanning") return "blocked";
  if (status === "done" || status === "archived") return card.proof === "proven" ? "done" : "unproven";
  return phase && isActive(run) ? "active" : "waiting";
}

/** How many of a run's cards have each cell. */
export function tally(run: Run): [Cell, number][] {
  const cells = liveCards(run.cards).map((card) => cellOf(card, run));
  const shown = CELLS.filter((cell) => cell !== "unproven" || cells.includes(cell));
  return shown.map((cell) => [cell, cells.filter((one) => one === cell).length]);
}

export function toneOfRun(run: Run): Tone {
  const { status } = run;
  if (status === "complete") return hasPlaceholders(run) ? "notable" : "good";
  if (status === "blocked" || status === "failed") return "bad";
  if (status === "stopped" || status === "canceled") return "quiet";
  return status === "waiting" || status === "awaiting_approval" ? "notable" : "strong";
}

export function toneOfRequirement({ proof, placeholder }: RunRequirement): Tone {
  if (proof === "proven") return "good";
  return proof || placeholder ? "notable" : "quiet";
}

/** A requirement's grade, or why it has none. */
export function stateOfRequirement({
  proof,
  dropped,
  placeholder,
}: RunRequirement): Grade | "dropped" | "placeholder" | "open" {
  return dropped ? "dropped" : placeholder ? "placeholder" : (proof ?? "open");
}

export const MEANINGS: Record<ReturnType<typeof stateOfRequirement>, string> = {
  proven: "The gate fails without the change, and passes with it.",
  checked: "The gate passes, but no test was shown to fail without the change.",
  judged: "No gate or walkthrough showed it, and there is only the verifier's opinion.",
  accepted: "A person overrode the verdict.",
  placeholder: "The scripted model wrote only placeholders.",
  dropped: "Taken out by a person.",
  open: "There is no proof.",
};

export type RunOrder =
  "stop" | "cancel" | "resume" | "approve" | "archive" | "add" | "note" | "sync" | "rebase" | "merge";
export type CardOrder = "retry" | "answer" | "accept" | "note" | "redo";

export function runOrders(run: Run): RunOrder[] {
  if (run.archived) return [];
  const hasBranch = run.branch !== null && !run.new_project;
  const changes: (RunOrder | false)[] = [
    "add",
    "note",
    Boolean(run.checklist_file) && "sync",
    hasBranch && run.merged?.commit !== run.head_commit && "rebase",
    hasBranch && run.head_commit !== run.base_commit && !hasPlaceholders(run) && "merge",
  ];
  return [...statusOrders(run), ...changes.filter((order) => order !== false)];
}

function statusOrders(run: Run): RunOrder[] {
  if (run.status === "stopping") return ["cancel"];
  if (isActive(run)) return run.status === "waiting" ? ["stop", "cancel", "resume"] : ["stop", "cancel"];
  if (run.status === "awaiting_approval") return ["approve", "archive"];
  return run.status === "complete" ? ["archive"] : ["resume", "archive"];
}

export function isForAPerson({ id, test_strategy }: Card): boolean {
  return id.startsWith("manual-") && !test_strategy;
}

export function cardOrders(run: Run, card: Card): CardOrder[] {
  if (run.archived || !isLive(card) || isOutdated(card)) return [];
  if (card.status === "done" && !card.blocked_reason) return card.proof && card.proof !== "accepted" ? ["redo"] : [];
  if (isForAPerson(card)) return ["accept"];
  if (cellOf(card, run) !== "blocked") return ["note", "retry", "accept"];
  return card.blocked_reason?.code === "needs_input" ? ["answer", "retry", "accept"] : ["retry", "accept"];
}

export function stuckCards(run: Run): Card[] {
  return liveCards(run.cards).filter((card) => cellOf(card, run) === "blocked");
}

/** What a person is needed for, in a few words; null if for nothing. */
export function needOf(run: Run): string | null {
  if (run.archived) return null;
  if (run.status === "awaiting_approval") return "the plan awaits approval";
  const stuck = stuckCards(run);
  const questions = stuck.filter(({ blocked_reason }) => blocked_reason?.code === "needs_input").length;
  const needs = [
    questions > 0 && count(questions, "question"),
    stuck.length > questions && count(stuck.length - questions, "blocked card"),
  ];
  const isHalted =
    (!isActive(run) || run.reason?.code === "no_worker") && run.reason && !run.reason.code.endsWith("_by_user");
  return needs.filter(Boolean).join(", ") || (isHalted && run.reason?.code.replaceAll("_", " ")) || null;
}

/** The batch that is being swept, and the cards behind it in the landing queue, front first. */
export function landingQueue({ cards }: Run): { batch: Card[]; waiting: Card[] } {
  const inPhase = (wanted: Card["phase"]): Card[] =>
    cards.filter(({ phase }) => phase === wanted).sort((a, b) => (a.queue_position ?? 0) - (b.queue_position ?? 0));
  return { batch: inPhase("sweeping"), waiting: inPhase("queued") };
}

/** The same in a line, which is empty if the queue is. */
export function describeLanding(run: Run): string {
  const { batch, waiting } = landingQueue(run);
  const part = (label: string, cards: Card[]): string[] => {
    const ids = cards.map(({ id }) => id);
    return ids.length > 0 ? [`${label} ${some(ids, 8)}`] : [];
  };
  return [...part("sweeping", batch), ...part("queued", waiting)].join(" · ");
}
