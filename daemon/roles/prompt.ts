// The pieces from which every role's input is put together. What varies least comes first, for providers' caches.

import type { Checklist, Requirement } from "../../shared/protocol/checklist.ts";
import type { CardSpec } from "../../shared/protocol/plan.ts";
import type { Attempt, Reason } from "../../shared/protocol/run.ts";
import { bullets } from "../../shared/util/faults.ts";
import { clip, oneLine } from "../../shared/util/text.ts";
import { compose, lines, tag } from "../agents/prompt-text.ts";
import type { AttemptRecord, CardRow } from "../ledger/records.ts";

/** A card, with what its author's checklist says about it. */
export interface Subject {
  context: string;
  requirements: readonly Requirement[];
  card: CardSpec;
  /** Answers, notes and clarifications, oldest first. */
  notes: readonly string[];
}

export function subjectOf({ context, requirements }: Checklist, { spec, notes }: CardRow): Subject {
  return { context, requirements: requirements.filter(({ id }) => spec.covers.includes(id)), card: spec, notes };
}

export function describeSubject({ context, requirements, card, notes }: Subject): string {
  return compose(tag("context", context), describeRequirements(requirements), describeCard(card), describeNotes(notes));
}

/** How a note that holds a person's own words starts. */
export const USER_SAYS = {
  card: "The user says: ",
  run: "The user says, of all the work: ",
  asked: "The user was asked: ",
};

export function isFromUser(note: string): boolean {
  return Object.values(USER_SAYS).some((start) => note.startsWith(start));
}

const WHOSE_WORD =
  "What the user says in these notes outranks the plan, the requirement's wording and any earlier rejection, and a later note outranks an earlier one. Where they differ, take a criterion as rewritten to fit the note.";

export function describeNotes(notes: readonly string[]): string {
  return lines(tag("notes", bullets(notes)), notes.some(isFromUser) && WHOSE_WORD);
}

export function describeRequirements(requirements: readonly Requirement[]): string {
  const describe = ({ id, text, details, section, verify, keep, depends_on = [] }: Requirement): string =>
    tag(
      "requirement",
      lines(
        text,
        details,
        section !== undefined && `Under the heading: ${section}`,
        depends_on.length > 0 && `Comes after: ${depends_on.join(", ")}`,
        verify && `Gate given by the user (${keep ? "keep" : "change"}): ${verify}`,
      ),
      id,
    );
  return requirements.map(describe).join("\n");
}

export function criterionId(index: number): string {
  return `C${index + 1}`;
}

function describeCard(card: CardSpec): string {
  const body = lines(
    `Title: ${card.title}`,
    card.description,
    "Criteria:",
    ...card.acceptance_criteria.map((criterion, index) => `${criterionId(index)}. ${criterion}`),
    ...(card.assumptions ?? []).map((assumption) => `The plan assumes: ${assumption}`),
    `Kind: ${card.kind}`,
    card.test_strategy && `Gate: ${card.test_strategy}`,
    (card.files ?? []).length > 0 && `Files where the work is expected: ${card.files?.join(", ")}`,
    card.may_amend.length > 0 && `Existing tests that it may change: ${card.may_amend.join(", ")}`,
  );
  return tag("card", body, card.id);
}

/** The first are mostly about the whole repository, and the latest about the work nearby, so half come from each end. */
const LESSONS = 20;
const LESSON_CHARACTERS = 300;

/** What executors have found out about the repository, oldest first. */
export function describeLessons(learned: readonly string[]): string {
  const lessons = [...new Set(learned)];
  const shown = lessons.filter((_, index) => index < LESSONS / 2 || index >= lessons.length - LESSONS / 2);
  return tag("learned_by_earlier_cards", bullets(shown.map((lesson) => oneLine(lesson, LESSON_CHARACTERS))));
}

export function describeReasons(reasons: readonly Reason[]): string {
  return reasons.map(({ code, message }) => `[${code}] ${message}`).join("\n");
}

/** What came of an attempt, for a role that is to learn from it. */
export type AttemptAccount = Pick<Attempt, "number" | "outcome" | "summary" | "reasons">;

export function accountOf({ number, outcome, reasons, submission }: AttemptRecord): AttemptAccount {
  return { number, outcome, reasons: reasons ?? [], summary: submission?.handoff.summary ?? "" };
}

export function describeAttempt({ number, outcome, summary, reasons }: AttemptAccount): string {
  const said = summary && `The executor said: ${clip(summary, 1500)}`;
  return tag("attempt", lines(`Outcome: ${outcome}`, said, describeReasons(reasons)), String(number));
}

export const DIFF_CHARACTERS = 120_000;
const LOCK_FILE = /^diff --git .*(\.lock|-lock\.(json|yaml)|go\.sum)"?$/m;

/** A diff that fits a prompt. The largest files give way, so that none is missing. */
export function describeDiff(diff: string, room = DIFF_CHARACTERS): string {
  const files = diff
    .split(/^(?=diff --git )/m)
    .map((file) => (LOCK_FILE.test(file) ? `${file.split("\n")[0]}\n(lock file)\n` : file));
  let limit = room;
  while (limit > 400 && files.reduce((sum, file) => sum + Math.min(file.length, limit), 0) > room) limit *= 0.8;
  return tag("diff", clip(files.map((file) => clip(file, limit)).join(""), 1.2 * room) || "(No file changed.)");
}
