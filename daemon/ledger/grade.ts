// The only source of a grade. Nothing stores one: it is concluded from the evidence whenever it is asked for. Pure.

import type { CardStatus, Evidence, Grade } from "../../shared/protocol/run.ts";
import { hasLanded, weakest } from "../../shared/view/run-view.ts";
import type { EvidenceEntry, Landing, TreeCheck, TreeFailure } from "./evidence-records.ts";
import type { RequirementRecord } from "./records.ts";

/** How a card's landed work stands at a tip. */
export interface Standing {
  landing: Landing;
  /** Under the names that they have at the tip. */
  witnesses: string[];
  failures: TreeFailure[];
}

/** A run's evidence, as it bears on one tip. */
export interface EvidenceAtTip {
  entries: readonly EvidenceEntry[];
  /** Null if nothing has been observed there, and then nothing has a grade. */
  check: TreeCheck | null;
  cards: ReadonlyMap<string, Standing>;
}

/** `entries` are oldest first. */
export function evidenceAt(entries: readonly EvidenceEntry[], tip: string): EvidenceAtTip {
  let check: TreeCheck | null = null;
  const landings = new Map<string, Landing>();
  for (const entry of entries) {
    if (entry.kind === "check" && entry.commit === tip) check = entry;
    if (entry.kind === "landing") landings.set(entry.card, entry);
  }
  const renamed = new Map(Object.entries(check?.witnesses ?? {}));
  const cards = new Map<string, Standing>();
  for (const [id, landing] of landings) {
    const failures = check?.failures.filter(({ card }) => card === id) ?? [];
    cards.set(id, { landing, witnesses: renamed.get(id) ?? landing.evidence.witnesses, failures });
  }
  return { entries, check, cards };
}

export type GradedRequirement = Pick<RequirementRecord, "id" | "revision" | "dropped">;

interface CoveringCard {
  id: string;
  status: CardStatus;
}

export function revisionOf({ revision = 1 }: GradedRequirement): number {
  return revision;
}

/** The weakest that any of the requirement's cards has shown for its present words, and that still holds at the tip. */
export function grade(
  requirement: GradedRequirement,
  cards: readonly CoveringCard[],
  evidence: EvidenceAtTip,
): Grade | null {
  if (requirement.dropped || !evidence.check) return null;
  return weakest(
    cards.map((card) => {
      const standing = evidence.cards.get(card.id);
      if (!standing || !hasLanded(card)) return null;
      const { landing, failures } = standing;
      if (landing.is_placeholder || landing.revisions[requirement.id] !== revisionOf(requirement)) return null;
      if (failures.length === 0) return landing.shows;
      return failures.every(({ excuse }) => excuse === "accepted") ? "accepted" : null;
    }),
  );
}

/** What clients are shown of a card's evidence. Its `proof` is the most that it gives each requirement that it covers. */
export function shownOfCard(
  card: CoveringCard,
  covered: readonly GradedRequirement[],
  evidence: EvidenceAtTip,
): { proof: Grade | null; evidence: Evidence | null; placeholder?: boolean | undefined } {
  const standing = evidence.cards.get(card.id);
  if (!standing) return { proof: null, evidence: null };
  return {
    proof: weakest(covered.map((requirement) => grade(requirement, [card], evidence))),
    evidence: { ...standing.landing.evidence, witnesses: standing.witnesses },
    placeholder: standing.landing.is_placeholder,
  };
}
