// How cards enter a run's plan, and how they leave it.

import { CardState } from "../../shared/protocol/events.ts";
import type { CardSpec, Plan } from "../../shared/protocol/plan.ts";
import { isOutdated } from "../../shared/view/run-view.ts";
import type { Tx } from "../ledger/ledger.ts";
import type { CardKey, CardRecord, CardRow, ProjectCommands, RunRecord } from "../ledger/records.ts";
import { runView } from "../ledger/views.ts";
import { inPlan } from "../planning/commands.ts";
import { findCycle } from "../planning/graph.ts";
import { cardFor } from "../planning/make.ts";
import { isFromUser } from "../roles/prompt.ts";
import { moveCard, withdrawAttempt } from "./moves.ts";
import { notesOfRun } from "./orders.ts";
import { freeCardId, hasLanded, isLiveCard, newCard, requirementsToPlan } from "./state/card.ts";

/** What the cards of a reworded requirement need to know of the work that landed for its earlier words. */
export interface FollowUp {
  requirement: string;
  note: string;
  /** They assert the earlier words, and so may be amended. */
  tests: string[];
}

/** Makes a validated plan the run's own. With `byHand`, its gates count as the user's. */
export async function adoptPlan(
  tx: Tx,
  runId: string,
  plan: Plan,
  { commands, byHand }: { commands: ProjectCommands; byHand: boolean },
): Promise<RunRecord> {
  const run = await tx.runs.update(runId, { commands, waits: 0 });
  // What a person has told a card outlasts an edit of the plan.
  const told = new Map((await tx.cards.list(runId)).map(({ id, notes }) => [id, notes.filter(isFromUser)]));
  const isAnswered = ({ id, question }: CardSpec): boolean =>
    run.orders.some(({ kind, about, before }) => kind === "answer" && about === id && before === question);
  await tx.cards.clear(runId);
  const specs = plan.cards.map((spec) => (isAnswered(spec) ? { ...spec, question: "" } : spec));
  await addPart(tx, runId, specs, { byHand });
  for (const card of await tx.cards.list(runId)) {
    const notes = told.get(card.id) ?? [];
    if (notes.length > 0) await tx.cards.update(card, { notes: [...new Set([...card.notes, ...notes])] });
  }
  return run;
}

/** Adds these cards, and one for each manual item that has none. They take the place of outdated ones. */
export async function addPart(
  tx: Tx,
  runId: string,
  specs: readonly CardSpec[],
  { byHand = false, followUps = [] }: { byHand?: boolean; followUps?: readonly FollowUp[] },
): Promise<void> {
  const run = await tx.runs.update(runId, { waits: 0 });
  const cards = await tx.cards.list(runId);
  const outdated = cards.filter(isOutdated);
  const userGates = new Set([
    ...run.checklist.requirements.map(({ verify }) => verify),
    ...cards.flatMap(({ own_gate, spec }) => (own_gate ? spec.test_strategy : [])),
  ]);
  const planned = specs.map((spec) => {
    const own = followUps.filter(({ requirement }) => spec.covers.includes(requirement));
    const inherited = outdated.flatMap((old) => (shares(old.spec, spec) ? old.notes.filter(isFromUser) : []));
    const depends_on = [...new Set(spec.depends_on.flatMap((id) => standingFor(id, cards)))];
    const may_amend = [...new Set([...spec.may_amend, ...own.flatMap(({ tests }) => tests)])];
    return newCard(
      runId,
      { ...spec, depends_on, may_amend },
      {
        own_gate: byHand || userGates.has(spec.test_strategy),
        notes: [...new Set([...notesOfRun(run), ...inherited, ...own.map(({ note }) => note)])],
        ...(spec.question && { status: "blocked", blocked_reason: { code: "needs_input", message: spec.question } }),
      },
    );
  });
  const added = [...planned, ...manualCards(run, cards)];
  await tx.cards.insert(added);
  for (const old of outdated)
    await takeOver(
      tx,
      old,
      added.filter(({ spec }) => shares(old.spec, spec)),
    );

  const view = await runView(tx, run);
  await tx.emit(runId, { type: "planned", cards: view.cards });
  // Those who follow the run, and the backlog, hear of these questions as of any other.
  for (const card of view.cards.filter(({ id, question }) => question && added.some((row) => row.id === id)))
    await tx.emit(runId, { type: "card_changed", card_id: card.id, from: "pending", state: CardState.parse(card) });
}

function shares(one: CardSpec, other: CardSpec): boolean {
  return one.covers.some((id) => other.covers.includes(id));
}

/** The cards to depend on in place of one that has been split or withdrawn since the planner was told of it. */
function standingFor(id: string, cards: readonly CardRecord[]): string[] {
  const card = cards.find((known) => known.id === id);
  if (!card) return [id];
  const isWithdrawn = isOutdated(card) || (card.status === "archived" && !card.earned);
  const others = card.replaced_by.length > 0 ? card.replaced_by : isWithdrawn ? card.spec.depends_on : null;
  return others?.flatMap((other) => standingFor(other, cards)) ?? [id];
}

function manualCards(run: RunRecord, cards: readonly CardRecord[]): CardRow[] {
  const blocked_reason = { code: "needs_input", message: "This item is for a person to check." } as const;
  return requirementsToPlan(run, cards)
    .filter(({ manual }) => manual)
    .map((item) =>
      newCard(run.id, cardFor(freeCardId(`manual-${item.id}`, cards), item), { status: "blocked", blocked_reason }),
    );
}

/** What waited for the outdated card waits for these, unless they build on it. */
async function takeOver(tx: Tx, old: CardKey, successors: readonly CardRow[]): Promise<void> {
  if (successors.length === 0) return;
  const cards = await tx.cards.list(old.run_id);
  const graph = cards.map(({ spec }) => spec);
  for (const child of cards.filter((card) => !hasLanded(card) && card.spec.depends_on.includes(old.id))) {
    for (const { id } of successors) {
      child.spec.depends_on.push(id);
      if (findCycle(graph)) child.spec.depends_on.pop();
    }
    await tx.cards.update(child, { spec: { ...child.spec, depends_on: [...new Set(child.spec.depends_on)] } });
  }
  await uncover(
    tx,
    old,
    successors.flatMap(({ spec }) => spec.covers),
  );
}

/** The card no longer counts for these requirements. With none left it is archived, and its gate no longer has to pass. */
export async function uncover(tx: Tx, key: CardKey, ids: readonly string[]): Promise<void> {
  const { spec } = await tx.cards.get(key);
  const covers = spec.covers.filter((id) => !ids.includes(id));
  const covered_before = [...(spec.covered_before ?? []), ...spec.covers.filter((id) => ids.includes(id))];
  await tx.cards.update(key, { spec: { ...spec, covers, covered_before } });
  // A rebase needs its commit mended, whatever that was for.
  if (covers.length === 0 && !spec.replays) await retire(tx, key);
}

/** Whatever the card has landed stays on the branch. */
export async function retire(tx: Tx, key: CardKey, change: Partial<Pick<CardRow, "commit">> = {}): Promise<void> {
  await withdrawAttempt(tx, key);
  const { spec, earned } = await tx.cards.get(key);
  const covered_before = [...(spec.covered_before ?? []), ...spec.covers];
  const archived = { spec: { ...spec, covers: [], covered_before }, proof: null, blocked_reason: null };
  await moveCard(tx, key, "archive", { ...archived, ...change });
  if (!earned) await repoint(tx, key, spec.depends_on);
}

/** Gives the cards that depended on this one, and now depend on `others`. */
export async function repoint(tx: Tx, { run_id, id }: CardKey, others: readonly string[]): Promise<string[]> {
  const children = (await tx.cards.list(run_id)).filter(({ spec }) => spec.depends_on.includes(id));
  for (const child of children) await tx.cards.update(child, { spec: repointed(child.spec, id, others) });
  return children.map((child) => child.id);
}

export function repointed(spec: CardSpec, oldId: string, others: readonly string[]): CardSpec {
  return { ...spec, depends_on: [...new Set(spec.depends_on.flatMap((id) => (id === oldId ? others : id)))] };
}

export function isManual(run: RunRecord, card: CardRecord): boolean {
  return run.checklist.requirements.some(({ id, manual }) => manual && card.spec.covers.includes(id));
}

/** What a role's new cards are checked against. Those that no longer count are there too, as their ids stay taken. */
export function plannedOf(run: RunRecord, cards: readonly CardRecord[]): CardSpec[] {
  return cards
    .filter((card) => card.replaced_by.length === 0 && !isManual(run, card))
    .map((card) => (isOutdated(card) ? { ...card.spec, covers: [] } : card.spec));
}

/** As a file for a new run of the same requirements would have it. */
export function planOf(run: RunRecord, cards: readonly CardRecord[]): Plan {
  const kept = cards.filter((card) => isLiveCard(card) && !isManual(run, card) && !card.spec.replays);
  const ids = new Set(kept.map(({ id }) => id));
  const specs = kept.map(({ spec: { covered_before: _, redoes: __, ...spec } }) => ({
    ...spec,
    depends_on: spec.depends_on.filter((id) => ids.has(id)),
  }));
  return { schema_version: 1, ...(run.commands && inPlan(run.commands)), cards: specs };
}
