// Whether a run has something to look for on GitHub. For as long as it has, it keeps its caller's variables. Pure.

import type { CardRow, RunRecord } from "../../ledger/records.ts";

/** An item that a person must check is blocked in the same way, but only `run accept` settles it. */
export function waitsForAnswer({ checklist }: RunRecord, { status, blocked_reason, spec }: CardRow): boolean {
  const isManual = (): boolean => checklist.requirements.some(({ id, manual }) => manual && spec.covers.includes(id));
  return status === "blocked" && blocked_reason?.code === "needs_input" && !isManual();
}

export function listensOn(run: RunRecord, cards: readonly CardRow[]): "pull request" | "issue" | null {
  if (run.pull_request?.state === "following") return "pull request";
  const mayAsk = run.settings.ask_on_issue && !run.archived && run.status !== "canceled";
  return mayAsk && cards.some((card) => waitsForAnswer(run, card)) ? "issue" : null;
}
