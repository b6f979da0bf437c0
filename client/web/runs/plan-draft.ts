// A plan as it is being edited. It is kept in this tab until it is approved or discarded.
import type { Requirement } from "../../../shared/protocol/checklist.ts";
import type { CardSpec, Plan } from "../../../shared/protocol/plan.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { useAnswer } from "../../rpc/live-hooks.ts";
import { useKept } from "../parts/kept.ts";

/** Ids stay as they are typed, and lists may have blank lines. `key` outlasts a change of id or place. */
export type DraftCard = Omit<CardSpec, "covers" | "depends_on"> & { key: number; covers: string; depends_on: string };
export type Draft = Omit<Plan, "cards"> & { cards: DraftCard[] };

export interface PlanDraft {
  /** Null until the run's plan has come. */
  draft: Draft | null;
  requirements: Requirement[];
  /** For the daemon. Absent while nothing differs, as an approved file makes its gates the user's own. */
  file?: { text: string };
  /** The run's plan has changed since the first edit. */
  isBehind: boolean;
  /** With nothing, the edits are discarded. */
  change(draft?: Draft): void;
}

export function usePlanDraft(run: Run): PlanDraft {
  const version = JSON.stringify([run.requirements, run.cards, run.commands]);
  const { plan, checklist } = useAnswer("run/plan", { run: run.id }, version).value ?? {};
  const [kept, keep] = useKept<{ base: string; draft: Draft } | null>(`plan ${run.id}`, null);
  const original = plan ? draftOf(plan) : null;
  const base = original ? textOf(original) : "";
  const text = kept && textOf(kept.draft);
  return {
    draft: kept?.draft ?? original,
    requirements: checklist?.requirements ?? [],
    file: text && text !== base ? { text } : undefined,
    isBehind: Boolean(kept && original && kept.base !== base),
    change: (draft) => keep(draft && { base: kept?.base ?? base, draft }),
  };
}

function draftOf(plan: Plan): Draft {
  const cards = plan.cards.map((card, key) => ({
    ...card,
    key,
    covers: card.covers.join(", "),
    depends_on: card.depends_on.join(", "),
  }));
  return { ...plan, cards };
}

function textOf(draft: Draft): string {
  const filled = (lines: string[] = []): string[] => lines.filter((line) => line.trim());
  const cards = draft.cards.map(({ key: _, ...card }) => ({
    ...card,
    acceptance_criteria: filled(card.acceptance_criteria),
    may_amend: filled(card.may_amend),
    files: filled(card.files),
    assumptions: filled(card.assumptions),
  }));
  return JSON.stringify({ ...draft, cards });
}

export function newCard(cards: readonly DraftCard[]): DraftCard {
  let number = cards.length + 1;
  const idOf = (): string => `T${String(number).padStart(2, "0")}`;
  while (cards.some(({ id }) => id === idOf())) number++;
  return {
    key: Math.max(-1, ...cards.map(({ key }) => key)) + 1,
    id: idOf(),
    title: "",
    description: "",
    kind: "change",
    covers: "",
    depends_on: "",
    acceptance_criteria: [],
    test_strategy: "",
    may_amend: [],
  };
}

export function idsIn(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** What waited for the card waits for what that waited for. */
export function without(cards: readonly DraftCard[], gone: DraftCard): DraftCard[] {
  const repointed = ({ depends_on }: DraftCard): string =>
    [...new Set(idsIn(depends_on).flatMap((id) => (id === gone.id ? idsIn(gone.depends_on) : id)))].join(", ");
  const rest = cards.filter((card) => card !== gone);
  return rest.some(({ id }) => id === gone.id) ? rest : rest.map((card) => ({ ...card, depends_on: repointed(card) }));
}

/** The faults that start with this card, by its place or its id. */
export function faultsOfCard(faults: readonly string[], { id }: DraftCard, index: number): string[] {
  const place = `cards[${index}].`;
  return faults.flatMap((fault) =>
    fault.startsWith(place)
      ? fault.slice(place.length)
      : fault.startsWith(`${id} `) || fault.startsWith(`${id}'s `)
        ? fault
        : [],
  );
}
