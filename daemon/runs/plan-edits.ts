// How cards enter a run's plan, and how they leave it.

import { CardState } from "../../shared/protocol/events.ts";
import type { CardSpec, Plan } from "../../shared/protocol/plan.ts";
import { hasLanded, isOutdated } from "../../shared/view/run-view.ts";
import type { Tx } from "../ledger/ledger.ts";
import type { CardKey, CardRecord, CardRow, ProjectCommands, RunRecord } from "../ledger/records.ts";
import { runView } from "../ledger/views.ts";
import { inPlan } from "../planning/commands.ts";
import { findCycle } from "../planning/graph.ts";
import { cardFor } from "../planning/make.ts";
import { isFromUser } from "../roles/prompt.ts";
import { moveCard, withdrawAttempt } from "./moves.ts";
import { notesOfRun } from "./orders.ts";
import { freeCardId, isAnswered, isLiveCard, newCard, requirementsToPlan } from "./state/card.ts";
import { rulesOfPurpose } from "./state/purpose.ts";

/** What the cards of a reworded requirement need to know of the work that landed for its earlier words. */
export interface FollowUp {
  requirement: string;
  note: string;
  /** All that landed for it. */
  cards: CardRecord[];
  /** Those whose grade the new words can keep, if the code fits them already. */
  follows: string[];
  isRespelling: boolean;
  /** The tests that assert the earlier words, and so may be amended: by name, or else by file. */
  amendable: string[];
  files: string[];
  /** Whether a glob takes in a file that holds another requirement's witnesses. */
  guards(glob: string): boolean;
}

/** Makes a validated plan the run's own. With `byHand`, its gates count as the user's. */
export async function adoptPlan(
  tx: Tx,
  runId: string,
  plan: Plan,
  { commands, byHand }: { commands: ProjectCommands; byHand: boolean },
): Promise<RunRecord> {
  const run = await tx.runs.update(runId, { commands, waits: 0 });
  const earlier = new Map((await tx.cards.list(runId)).map((card) => [card.id, card]));
  const hasAnswer = ({ id, question }: CardSpec): boolean =>
    run.orders.some(({ kind, about, before }) => kind === "answer" && about === id && before === question);
  await tx.cards.clear(runId);
  const specs = plan.cards.map((spec) => (hasAnswer(spec) ? { ...spec, question: "" } : spec));
  await addPart(tx, runId, specs, { byHand });
  // What a person has told a card outlasts an edit of the plan. So does its rewrite, unless they made that themselves.
  for (const card of await tx.cards.list(runId)) {
    const old = earlier.get(card.id);
    if (!old) continue;
    const notes = [...new Set([...card.notes, ...old.notes.filter(isFromUser)])];
    await tx.cards.update(card, { notes, noted: old.noted });
    const hasSameCriteria = old.spec.acceptance_criteria.join() === card.spec.acceptance_criteria.join();
    if (isAnswered(old) && hasSameCriteria && card.status === "pending")
      await moveCard(tx, card, "block", { blocked_reason: old.blocked_reason });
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
    const inherited = outdated.flatMap((old) => (shares(old.spec, spec) ? old.notes.filter(isFromUser) : []));
    const depends_on = [...new Set(spec.depends_on.flatMap((id) => standingFor(id, cards)))];
    const card = newCard(runId, { ...spec, depends_on });
    card.own_gate = byHand || userGates.has(spec.test_strategy);
    card.notes = [...new Set([...notesOfRun(run), ...inherited])];
    if (spec.question) {
      card.status = "blocked";
      card.blocked_reason = { code: "needs_input", message: spec.question };
    }
    const own = followUps.filter(({ requirement }) => spec.covers.includes(requirement));
    return own.length > 0 ? asFollowUp(card, own) : card;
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

/**
 * It may amend the earlier words' tests, and no other requirement's. A landed card's tests cannot be told apart by
 * requirement, so it also answers for whatever else those cards cover.
 */
function asFollowUp(card: CardRow, followUps: readonly FollowUp[]): CardRow {
  const all = <T>(pick: (followUp: FollowUp) => readonly T[]): T[] => [...new Set(followUps.flatMap(pick))];
  const { spec } = card;
  const earlier = all(({ cards }) => cards);
  const globs = [...new Set([...spec.may_amend, ...all(({ files }) => files)])];
  const followsAll = followUps.length === spec.covers.length && followUps.every(({ follows }) => follows.length > 0);
  const told = earlier.flatMap(({ notes }) => notes.filter(isFromUser));
  return {
    ...card,
    spec: {
      ...spec,
      covers: [...new Set([...spec.covers, ...earlier.flatMap((one) => one.spec.covers)])],
      may_amend: globs.filter((glob) => !followUps.some(({ guards }) => guards(glob))),
    },
    purpose: {
      kind: "reword",
      of: followsAll ? all(({ follows }) => follows) : [],
      amendable: all(({ amendable }) => amendable),
      is_respelling: followUps.every(({ isRespelling }) => isRespelling),
    },
    notes: [...new Set([...told, ...card.notes, ...all(({ note }) => [note])])],
  };
}

function shares(one: CardSpec, other: CardSpec): boolean {
  return one.covers.some((id) => other.covers.includes(id));
}

/** The cards to depend on in place of one that has been split or withdrawn since the planner was told of it. */
function standingFor(id: string, cards: readonly CardRecord[]): string[] {
  const card = cards.find((known) => known.id === id);
  if (!card) return [id];
  const isWithdrawn = isOutdated(card) || (card.status === "archived" && !hasLandedWork(card));
  const others = card.replaced_by.length > 0 ? card.replaced_by : isWithdrawn ? card.spec.depends_on : null;
  return others?.flatMap((other) => standingFor(other, cards)) ?? [id];
}

/** In computer mode a card has no commit, but it has a handoff once it has landed. */
export function hasLandedWork({ commit, handoff }: CardRow): boolean {
  return commit !== null || handoff !== null;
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
  const card = await tx.cards.get(key);
  const { spec } = card;
  const covers = spec.covers.filter((id) => !ids.includes(id));
  const covered_before = [...(spec.covered_before ?? []), ...spec.covers.filter((id) => ids.includes(id))];
  await tx.cards.update(key, { spec: { ...spec, covers, covered_before } });
  // A rebase needs its commit mended, whatever that was for.
  if (covers.length === 0 && rulesOfPurpose(card).isInPlan) await retire(tx, key);
}

/** Whatever the card has landed stays on the branch. */
export async function retire(tx: Tx, key: CardKey, change: Partial<Pick<CardRow, "commit">> = {}): Promise<void> {
  await withdrawAttempt(tx, key);
  const card = await tx.cards.get(key);
  const { spec } = card;
  const covered_before = [...(spec.covered_before ?? []), ...spec.covers];
  const archived = { spec: { ...spec, covers: [], covered_before }, blocked_reason: null };
  await moveCard(tx, key, "archive", { ...archived, ...change });
  if (!hasLandedWork(card)) await repoint(tx, key, spec.depends_on);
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
  const kept = cards.filter((card) => isLiveCard(card) && !isManual(run, card) && rulesOfPurpose(card).isInPlan);
  const ids = new Set(kept.map(({ id }) => id));
  const specs = kept.map(({ spec: { covered_before: _, ...spec } }) => ({
    ...spec,
    depends_on: spec.depends_on.filter((id) => ids.has(id)),
  }));
  return { schema_version: 1, ...(run.commands && inPlan(run.commands)), cards: specs };
}
