// What has been observed about a run's commits. Entries are only ever added, and a grade is concluded from them.

import type { Evidence, Grade } from "../../shared/protocol/run.ts";
import type { Finding } from "./records.ts";

/** By requirement: the revision of the words that an entry is about. */
export type Revisions = Record<string, number>;

interface AboutCard {
  card: string;
  commit: string;
  revisions: Revisions;
}

/** A card's commit has reached the branch. A card's latest landing speaks for all of its commits. */
export interface Landing extends AboutCard {
  kind: "landing";
  /** The most that the proof of this work can give. */
  shows: Grade;
  gate: string;
  evidence: Evidence;
  /** Tests that passed beside the witnesses, under names like theirs. */
  namesakes: string[];
  /** The scripted model wrote it, and it carries nothing out. */
  is_placeholder?: boolean;
  /** The run has been rebased onto a commit that holds this work already. */
  is_merged?: boolean;
}

/** The examiner's tests failed on one of the card's attempts. */
export interface FailedExamination extends AboutCard {
  kind: "examination";
  examination: { path: string; content: string; command: string; tests: string[] };
}

/** The examiner's walkthrough failed on one of the card's attempts. */
export interface FailedWalkthrough extends AboutCard {
  kind: "walkthrough";
  content: string;
}

/** A person overruled these findings, and no others. */
export interface Acceptance extends AboutCard {
  kind: "acceptance";
  reason: string;
  findings: Finding[];
}

export interface TreeFailure {
  /** The card whose evidence it takes away. Null where it is no card's own, such as a failure of the sweep. */
  card: string | null;
  finding: Finding;
  /** Why the tree is not refused for it: a person has accepted it, or the base has it too. */
  excuse?: "accepted" | "base" | undefined;
}

/** All that is known to be wrong at a commit, or to have changed since a card landed. Each tip has one. */
export interface TreeCheck {
  kind: "check";
  commit: string;
  failures: TreeFailure[];
  /** By card: its witnesses' names here, where they are not those that it landed with. */
  witnesses: Record<string, string[]>;
  /** What failed on the run's base already. */
  failing_before: string[];
  /** For each check among those that could hide a new failure: why. Absent until a whole tree has been checked. */
  unheld?: string[];
}

/** The tree check of `commit`, by which the run's `tip` went into the user's branch. */
export interface MergeCheck {
  kind: "merge";
  commit: string;
  tip: string;
  failures: TreeFailure[];
}

export type EvidenceEntry = Landing | FailedExamination | FailedWalkthrough | Acceptance | TreeCheck | MergeCheck;
