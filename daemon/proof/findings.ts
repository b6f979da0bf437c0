import type { Reason, ReasonCode } from "../../shared/protocol/run.ts";
import { digest } from "../../shared/util/paths.ts";
import type { Change, Repo } from "../git/repo.ts";
import type { Finding } from "../ledger/records.ts";

/** Findings that honest work can meet. A failed gate or sweep can never be argued away. */
const APPEALABLE: readonly ReasonCode[] = [
  "passes_without_change",
  "asserts_nothing",
  "untested_change",
  "weak_tests",
  "test_trick",
  "examination_failed",
  "walkthrough_failed",
  "tests_amended",
  "check_silenced",
  "source_broken",
  "unfit_to_commit",
  "criteria_unmet",
];

export function isAppealable(reason: Reason): boolean {
  return APPEALABLE.includes(reason.code);
}

/**
 * A finding about `tests`, as `changes` leave them. Its waiver fits no other tests, and no other edit to them. It is
 * made from the changed lines alone, so it still fits after a clean merge.
 */
export async function findingAbout(
  repo: Repo,
  reason: Reason,
  tests: readonly string[],
  changes: readonly Change[],
): Promise<Finding> {
  const edits: string[][] = [];
  for (const change of changes) edits.push([change.path, await repo.changedLines(change)]);
  const sorted = tests.toSorted();
  return { ...reason, about: { tests: sorted, waiver: digest(JSON.stringify([reason.code, sorted, edits])) } };
}

export function waiversOf(findings: readonly Finding[]): string[] {
  return findings.flatMap(({ about }) => about?.waiver ?? []);
}

/** The findings that no waiver covers. */
export function standing(findings: readonly Finding[], waivers: readonly string[]): Finding[] {
  return findings.filter(({ about }) => !(about && waivers.includes(about.waiver)));
}

/** The names of all that fails in these findings. */
export function failingIn(findings: readonly Finding[]): string[] {
  return [...new Set(findings.flatMap(({ failing }) => failing ?? []))];
}

/** Whether a person has accepted each thing that fails in this finding. */
export function isAccepted({ failing = [] }: Finding, accepted: readonly string[] = []): boolean {
  return failing.length > 0 && failing.every((name) => accepted.includes(name));
}

export function unlessAccepted(finding: Finding | null, accepted?: readonly string[]): Finding | null {
  return finding && !isAccepted(finding, accepted) ? finding : null;
}

export function reasonOf({ code, message, pictures, places }: Finding): Reason {
  const reason: Reason = { code, message };
  if (pictures?.length) reason.pictures = pictures;
  if (places?.length) reason.places = places;
  return reason;
}

/** Whether it comes from a file that the examiner wrote, and that may itself be wrong. */
export function isExaminers({ code, about }: Finding): boolean {
  return code === "examination_failed" || (code === "walkthrough_failed" && Boolean(about?.tests.length));
}
