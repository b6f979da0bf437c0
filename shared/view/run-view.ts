// The run as clients see it: a snapshot, kept current by `reduce`. Imports no zod, so it is cheap to load.
import type { RunEvent } from "../protocol/events.ts";
import type { Attempt, Card, Grade, Run, RunRequirement, RunStatus, Usage } from "../protocol/run.ts";
import { grouped } from "../util/lists.ts";

/** Strongest first. */
export const GRADES: readonly Grade[] = ["proven", "checked", "judged", "accepted"];

/** In these the daemon has work to do. In the others a run has ended, or needs a person. */
export const ACTIVE_STATUSES: readonly RunStatus[] = ["planning", "running", "waiting", "stopping"];

export const NO_USAGE: Usage = { input_tokens: 0, output_tokens: 0, cost_usd: 0 };

/** Null if any is, or if there are none. */
export function weakest(grades: readonly (Grade | null)[]): Grade | null {
  return grades.includes(null) ? null : (GRADES.findLast((one) => grades.includes(one)) ?? null);
}

/** A card that was split or withdrawn is archived too, but nothing depends on it any more. */
export function hasLanded({ status }: Pick<Card, "status">): boolean {
  return status === "done" || status === "archived";
}

export function isActive(run: { status: RunStatus }): boolean {
  return ACTIVE_STATUSES.includes(run.status);
}

/** The folder of a run's private refs. */
export function refsOf(runId: string): string {
  return `refs/foreman/${runId}`;
}

/** The private ref that holds a run's tip. The run's branch follows it. */
export function tipRef(runId: string): string {
  return `${refsOf(runId)}/tip`;
}

/** A card counts unless it was split, or its requirements have all changed or gone. */
export function isLive({ replaced_by, covers }: Pick<Card, "replaced_by" | "covers">): boolean {
  return replaced_by.length === 0 && covers.length > 0;
}

export function liveCards(cards: readonly Card[]): Card[] {
  return cards.filter(isLive);
}

/** Those that a run must prove to be complete. */
export function wantedRequirements({ requirements }: Pick<Run, "requirements">): RunRequirement[] {
  return requirements.filter(({ dropped }) => !dropped);
}

/** Its requirement has changed, and it holds its place in the plan only until new cards take it. */
export function isOutdated({ blocked_reason }: Pick<Card, "blocked_reason">): boolean {
  return blocked_reason?.code === "outdated";
}

/** The cards whose commits are on the branch for a requirement that they no longer count for. */
export function earlierWork(cards: readonly Card[], requirementId: string): Card[] {
  return cards.filter((card) => card.commit && card.covered_before?.includes(requirementId));
}

export function cardsCovering(cards: readonly Card[], requirementId: string): Card[] {
  return liveCards(cards).filter((card) => card.covers.includes(requirementId));
}

/** The requirements that need cards: a long list is planned in parts, and a person may add to it or reword it. */
export function toPlan<Item extends Pick<RunRequirement, "id" | "dropped">>(
  requirements: readonly Item[],
  cards: readonly Pick<Card, "covers" | "blocked_reason" | "replaced_by">[],
): Item[] {
  const covered = new Set(cards.filter(isLive).flatMap(({ covers }) => covers));
  const outdated = new Set(cards.filter(isOutdated).flatMap(({ covers }) => covers));
  return requirements.filter(({ id, dropped }) => !dropped && (outdated.has(id) || !covered.has(id)));
}

export function leftToPlan({ cards, requirements }: Run): number {
  return toPlan(requirements, cards).length;
}

/** What the scripted executor says of a card that is not in its scripts. */
export const PLACEHOLDER_SUMMARY = "Wrote a placeholder. The requirement itself is not carried out.";

export function hasPlaceholders({ requirements }: Run): boolean {
  return requirements.some(({ placeholder }) => placeholder);
}

/** Gives each requirement its grade, and what qualifies it. Between snapshots, its cards' own grades say what it is. */
export function graded(
  run: Run,
  gradeOf = (_: RunRequirement, cards: readonly Card[]): Grade | null => weakest(cards.map(({ proof }) => proof)),
): Run {
  const pairs = liveCards(run.cards).flatMap((card) => card.covers.map((id) => ({ id, card })));
  const byRequirement = grouped(pairs, ({ id }) => id);
  const requirements = run.requirements.map(({ placeholder: _, by_exit_code: __, ...item }) => {
    const cards = byRequirement.get(item.id)?.map(({ card }) => card) ?? [];
    const requirement: RunRequirement = { ...item, proof: gradeOf(item, cards) };
    if (requirement.proof && cards.some(({ evidence }) => evidence?.by_exit_code)) requirement.by_exit_code = true;
    if (cards.every(hasLanded) && cards.some(({ placeholder }) => placeholder)) requirement.placeholder = true;
    return requirement;
  });
  return { ...run, requirements };
}

/** One unknown price makes the sum unknown: a partial sum would read as the whole. */
export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cost_usd: a.cost_usd === null || b.cost_usd === null ? null : Math.round((a.cost_usd + b.cost_usd) * 1e9) / 1e9,
  };
}

export function reduce(run: Run, event: RunEvent): Run {
  switch (event.type) {
    case "run_created":
      return event.run;
    case "run_changed":
      return { ...run, ...event.state };
    case "planned":
      return graded({ ...run, cards: event.cards });
    case "replanned": {
      const cards = new Map([...run.cards, ...event.cards].map((card) => [card.id, card]));
      return graded({ ...run, cards: [...cards.values()] });
    }
    case "ordered": {
      const { requirements, cards } = event;
      return { ...run, requirements, cards, orders: [...(run.orders ?? []), ...event.orders] };
    }
    case "card_changed":
      return graded(withCard(run, event.card_id, () => event.state));
    case "attempt_started":
      return withCard(run, event.card_id, (card) => ({ attempts: [...card.attempts, event.attempt] }));
    case "attempt_placed":
      return withAttempt(run, event, { worker: event.worker });
    case "attempt_submitted":
      return withAttempt(run, event, { commit: event.commit, summary: event.summary });
    case "verdict":
      return withAttempt(run, event, { verdict: event.verdict });
    case "dispute":
      return withAttempt(run, event, { dispute: event.dispute });
    case "ruling":
      return withAttempt(run, event, { ruling: event.ruling });
    case "attempt_ended":
      return withAttempt(run, event, { outcome: event.outcome, reasons: event.reasons, ended_at: event.ts });
    case "usage":
      return charged(run, event);
    default:
      // Events that change nothing, and those from a newer daemon.
      return run;
  }
}

function charged(run: Run, { card_id, number, role, usage }: RunEvent & { type: "usage" }): Run {
  const plus = <T extends { usage: Usage }>(payer: T): T => ({ ...payer, usage: addUsage(payer.usage, usage) });
  const usage_by_role = { ...run.usage_by_role, [role]: addUsage(run.usage_by_role[role] ?? NO_USAGE, usage) };
  return withCard({ ...plus(run), usage_by_role }, card_id, (card) => ({
    ...plus(card),
    attempts: card.attempts.map((attempt) => (attempt.number === number ? plus(attempt) : attempt)),
  }));
}

function withCard(run: Run, id: string | null, change: (card: Card) => Partial<Card>): Run {
  return { ...run, cards: run.cards.map((card) => (card.id === id ? { ...card, ...change(card) } : card)) };
}

function withAttempt(run: Run, at: { card_id: string; number: number }, change: Partial<Attempt>): Run {
  return withCard(run, at.card_id, (card) => ({
    attempts: card.attempts.map((attempt) => (attempt.number === at.number ? { ...attempt, ...change } : attempt)),
  }));
}
