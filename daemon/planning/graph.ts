import type { Requirement } from "../../shared/protocol/checklist.ts";
import type { CardSpec } from "../../shared/protocol/plan.ts";

/** The cards, with the order that their requirements ask for. Code adds it, so no planner can lose it. */
export function inRequiredOrder(cards: readonly CardSpec[], requirements: readonly Requirement[]): CardSpec[] {
  const needsOf = new Map(requirements.map(({ id, depends_on = [] }) => [id, depends_on]));
  return cards.map((card) => {
    const needs = card.covers.flatMap((id) => needsOf.get(id) ?? []).filter((id) => !card.covers.includes(id));
    const parents = needs.length > 0 ? cards.filter((other) => other.covers.some((id) => needs.includes(id))) : [];
    return { ...card, depends_on: [...new Set([...card.depends_on, ...parents.map(({ id }) => id)])] };
  });
}

export function findCycle(cards: readonly { id: string; depends_on: readonly string[] }[]): string[] | null {
  const parents = new Map(cards.map((card) => [card.id, card.depends_on]));
  const cleared = new Set<string>();
  const visit = (id: string, trail: string[]): string[] | null => {
    if (cleared.has(id)) return null;
    if (trail.includes(id)) return [...trail.slice(trail.indexOf(id)), id];
    for (const parent of parents.get(id) ?? []) {
      const cycle = visit(parent, [...trail, id]);
      if (cycle) return cycle;
    }
    cleared.add(id);
    return null;
  };
  for (const card of cards) {
    const cycle = visit(card.id, []);
    if (cycle) return cycle;
  }
  return null;
}

/** For each card, the most cards that must land one after another, starting with it. */
export function chainLengths(cards: readonly { id: string; depends_on: readonly string[] }[]): Map<string, number> {
  const children = new Map(cards.map((card): [string, string[]] => [card.id, []]));
  for (const card of cards) for (const parent of card.depends_on) children.get(parent)?.push(card.id);
  const lengths = new Map<string, number>();
  const lengthOf = (id: string): number => {
    const length = lengths.get(id) ?? 1 + Math.max(0, ...(children.get(id) ?? []).map(lengthOf));
    lengths.set(id, length);
    return length;
  };
  // From the end, where the chains are short, so that a long one does not recurse deeply.
  for (const card of cards.toReversed()) lengthOf(card.id);
  return lengths;
}
