// What the ledger holds of a followed pull request. Once it is no longer followed, nothing here changes it.

import type { PullRequest } from "../../../shared/protocol/pull-request.ts";
import { describePullEvent } from "../../../shared/view/pull-request.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { PullRequestEventRecord, PullRequestRecord, RunRecord } from "../../ledger/records.ts";

export type NewEvent = Omit<PullRequestEventRecord, "at" | "text"> & { text?: string };

export function followedPull({ pull_request: pull }: RunRecord): PullRequestRecord | null {
  return pull?.state === "following" ? pull : null;
}

export async function updatePull(tx: Tx, runId: string, change: Partial<PullRequestRecord>): Promise<void> {
  const pull = followedPull(await tx.runs.get(runId));
  if (pull) await tx.runs.update(runId, { pull_request: { ...pull, ...change } });
}

/** Adds an event, or replaces the one with its id. Whoever watches the run hears of each new outcome. */
export async function putEvent(tx: Tx, runId: string, given: NewEvent & { at?: string }): Promise<void> {
  const pull = followedPull(await tx.runs.get(runId));
  if (!pull) return;
  const event = { at: tx.now, text: "", ...given };
  const earlier = pull.events.find(({ id }) => id === event.id);
  const events = earlier ? pull.events.map((one) => (one === earlier ? event : one)) : [...pull.events, event];
  await updatePull(tx, runId, { events });
  // A new card is announced as an order.
  if (earlier?.outcome !== event.outcome && !(event.card && event.outcome === "working"))
    await tx.emit(runId, { type: "notice", card_id: event.card ?? null, message: describePullEvent(event) });
}

/** Those that count against the limits. Following a pull request anew gives it fresh tries. */
export function recentEvents({ events, followed_since }: PullRequestRecord): PullRequestEventRecord[] {
  return events.filter(({ at }) => at >= followed_since);
}

export async function endFollowing(
  tx: Tx,
  runId: string,
  state: Exclude<PullRequest["state"], "following">,
): Promise<void> {
  const pull = followedPull(await tx.runs.get(runId));
  if (!pull) return;
  await updatePull(tx, runId, { state, waiting_for: "" });
  const message = state === "left" ? `Foreman no longer follows ${pull.url}.` : `${pull.url} is ${state}.`;
  await tx.emit(runId, { type: "notice", card_id: null, message });
}
