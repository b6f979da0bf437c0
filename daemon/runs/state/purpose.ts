// What follows from a card's purpose. No other code asks which purpose a card has.

import type { CardRow, Finding, FirstPurpose, Purpose } from "../../ledger/records.ts";
import type { Claim } from "../../proof/sides.ts";

/** What is known of an attempt's work before it is proven. */
export interface WorkSoFar {
  changesSource: boolean;
  /** A verifier will read it against the requirement's words. */
  isJudged: boolean;
}

export interface PurposeRules {
  /** What the work must show. */
  claimKind(work: WorkSoFar): Claim["kind"];
  /** Single tests that it may change, beside the files that its plan names. */
  amendable: readonly string[];
  /** Tests that must pass in its gate, by name. */
  requiredWitnesses: readonly string[];
  /** What the tree check found, and must no longer find. Null unless the card's own landed work is broken. */
  mustMend: readonly Finding[] | null;
  /** The landed cards whose work this is judged together with. */
  follows: readonly string[];
  /** Whether it has their grade and witnesses, where it shows no new behaviour of its own. */
  keepsGrade(work: WorkSoFar): boolean;
  /** What becomes of work that builds nothing: it is proven like any other, needs its executor's word, or is refused. */
  ifIdle(work: WorkSoFar & { isEmpty: boolean }): "prove" | "needs_word" | "refuse";
  /** Part of the plan, so that it can be rewritten, redone and planned again. */
  isInPlan: boolean;
  /** A person asked for it, and can take that back without dropping a requirement. */
  isDroppable: boolean;
  /** Nobody knew which cards' files it would change, so the gates of those that it does change join its own. */
  joinsTouchedGates: boolean;
  /** Its question is whether it is wanted at all, and only the user can answer that. */
  isContested: boolean;
}

export function rulesOfPurpose({ id, spec, purpose }: Pick<CardRow, "id" | "spec" | "purpose">): PurposeRules {
  const planned: PurposeRules = {
    claimKind: () => spec.kind,
    amendable: [],
    requiredWitnesses: [],
    mustMend: null,
    follows: [],
    keepsGrade: () => false,
    // A keep card's gate may pass already, so an executor that never got to work would pass it too.
    ifIdle: ({ isEmpty }) => (isEmpty && spec.kind === "keep" ? "needs_word" : "prove"),
    isInPlan: true,
    isDroppable: false,
    joinsTouchedGates: false,
    isContested: false,
  };
  const rework: PurposeRules = {
    ...planned,
    claimKind: () => "rework",
    keepsGrade: () => true,
    ifIdle: ({ isEmpty }) => (isEmpty ? "refuse" : "prove"),
    isDroppable: true,
  };
  switch (purpose.kind) {
    case "build":
      return planned;
    case "repair":
      return {
        ...planned,
        claimKind: () => "keep",
        mustMend: purpose.failed,
        follows: [id],
        keepsGrade: () => true,
      };
    case "reword": {
      const { of: follows, amendable, is_respelling } = purpose;
      if (follows.length === 0) return { ...planned, amendable };
      if (is_respelling)
        return {
          ...planned,
          amendable,
          follows,
          claimKind: () => "rework",
          keepsGrade: () => true,
          ifIdle: () => "prove",
        };
      // Work that leaves the source alone says that the code fits already. Only a verifier can confirm that.
      return {
        ...planned,
        amendable,
        follows,
        claimKind: ({ changesSource }) => (changesSource ? spec.kind : "keep"),
        keepsGrade: ({ changesSource, isJudged }) => !changesSource && isJudged,
        ifIdle: ({ changesSource, isJudged }) => (changesSource || isJudged ? "prove" : "needs_word"),
      };
    }
    case "redo":
      return { ...rework, follows: [purpose.of] };
    case "review":
      return { ...rework, follows: purpose.of, joinsTouchedGates: true, isContested: purpose.is_contested };
    case "rebase":
      return {
        ...planned,
        claimKind: () => purpose.claim ?? spec.kind,
        amendable: purpose.amendable ?? [],
        requiredWitnesses: purpose.witnesses,
        isInPlan: false,
      };
  }
}

/** The purpose that a card has again once its repair has landed, or is replaced by other work. */
export function firstPurposeOf({ purpose }: Pick<CardRow, "purpose">): FirstPurpose {
  return purpose.kind === "repair" ? purpose.first : purpose;
}

export function repairOf(card: Pick<CardRow, "purpose">, failed: readonly Finding[]): Purpose {
  return { kind: "repair", failed: [...failed], first: firstPurposeOf(card) };
}

/** Its work is on the branch, although the card is open again. */
export function isRepair(card: Pick<CardRow, "id" | "spec" | "purpose">): boolean {
  return rulesOfPurpose(card).mustMend !== null;
}
