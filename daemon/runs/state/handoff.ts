import { Handoff, handoffSaying } from "../../../shared/protocol/handoff.ts";
import type { AttemptRecord, CardRow } from "../../ledger/records.ts";

/** Work that has landed, and the rejections before it, are history to a card that was reopened. */
export function sinceLanding(attempts: readonly AttemptRecord[]): AttemptRecord[] {
  return attempts.slice(attempts.findLastIndex(({ outcome }) => outcome === "passed") + 1);
}

/** Without those whose code was left behind by a clean start. */
export function attemptsOfWork(
  { clean_start }: Pick<CardRow, "clean_start">,
  attempts: readonly AttemptRecord[],
): AttemptRecord[] {
  const abandoned = sinceLanding(attempts.filter(({ number }) => number < (clean_start ?? 0)));
  return attempts.filter((attempt) => !abandoned.includes(attempt));
}

/** A card's work is carried from one attempt to the next, so each handoff adds to those before it. Oldest first. */
export function wholeHandoff(attempts: readonly AttemptRecord[]): Handoff {
  // With no outcome, the summary of one that did not finish is only the output of its failure.
  const handoffsOf = (some: readonly AttemptRecord[]): Handoff[] =>
    some.flatMap(({ submission }) =>
      submission && (submission.ending === "finished" || submission.handoff.outcome) ? submission.handoff : [],
    );
  const handoffs = handoffsOf(attempts);
  const union = (key: "interfaces" | "gotchas" | "files"): string[] => [
    ...new Set(handoffs.flatMap((one) => one[key])),
  ];
  const summaries = handoffs.map(({ summary }) => summary.trim());
  const isRepeated = (text: string, index: number): boolean =>
    summaries.slice(index + 1).some((later) => later.includes(text));
  return Handoff.parse({
    ...(handoffs.at(-1) ?? handoffSaying("")),
    summary: summaries.filter((text, index) => text && !isRepeated(text, index)).join("\n\n"),
    interfaces: union("interfaces"),
    gotchas: union("gotchas"),
    files: union("files"),
    commit_message: handoffsOf(sinceLanding(attempts)).findLast((one) => one.commit_message?.trim())?.commit_message,
  });
}
