// Where a dispatch stands, and what a person can do next. Imports types only.
import type { Dispatch, DispatchEventType, Merge } from "../protocol/dispatch.ts";
import type { Tone } from "./tone.ts";

export function hasEvent(dispatch: Dispatch, type: DispatchEventType): boolean {
  return dispatch.events.some((event) => event.type === type);
}

export function isTerminal({ status }: Pick<Dispatch, "status">): boolean {
  return status === "succeeded" || status === "failed" || status === "canceled";
}

/** The agent has exited, and only a person can say whether it succeeded. */
export function awaitsReview(dispatch: Dispatch): boolean {
  return dispatch.status === "running" && hasEvent(dispatch, "agent_exited");
}

export function stageOf(dispatch: Dispatch): [Tone, string] {
  if (awaitsReview(dispatch)) return ["notable", "to review"];
  if (!isTerminal(dispatch) && hasEvent(dispatch, "start_failed") && !hasEvent(dispatch, "agent_launched"))
    return ["bad", "did not start"];
  if (dispatch.status === "running") return ["strong", hasEvent(dispatch, "agent_launched") ? "working" : "prepared"];
  if (hasEvent(dispatch, "merged")) return ["good", "merged"];
  if (dispatch.status === "succeeded")
    return hasEvent(dispatch, "nothing_to_merge") ? ["notable", "nothing to merge"] : ["good", "succeeded"];
  return [dispatch.status === "failed" ? "bad" : "quiet", dispatch.status];
}

export function nextCommands(dispatch: Dispatch): string[] {
  return nextSteps(dispatch).map(([command, flags = ""]) =>
    `foreman dispatch ${command} ${dispatch.short_id} ${flags}`.trim(),
  );
}

/** Each is a `foreman dispatch` subcommand, with any flags that it needs. */
function nextSteps(dispatch: Dispatch): [command: string, flags?: string][] {
  if (dispatch.status === "queued") return [["claim", "--tool claude-code"], ["cancel"]];
  if (dispatch.status === "claimed") return [["prepare"]];
  if (awaitsReview(dispatch)) return [["diff", "--all"], ["verify"], ["commit"], ["finish", "--status succeeded"]];
  if (dispatch.status === "running")
    return hasEvent(dispatch, "agent_launched") ? [["logs", "--follow"], ["stop"]] : [["prompt"], ["launch"]];
  if (!hasWorktree(dispatch)) return [];
  return stageOf(dispatch)[1] === "succeeded" ? [["merge"]] : [["cleanup"]];
}

export function hasWorktree(dispatch: Dispatch): boolean {
  return dispatch.attempts.length > 0 && !hasEvent(dispatch, "cleaned_up") && !dispatch.taken_over_by;
}

export function describeDispatchMerge(merge: Merge): string {
  const { outcome, worktree_branch, previous_head, merged_sha } = merge;
  const into = merge.control_branch ?? "HEAD";
  const move = `from ${previous_head.slice(0, 7)} to ${merged_sha.slice(0, 7)}`;
  return {
    merged: `${into} moved ${move}. Nothing was pushed.`,
    mergeable: `${into} in ${merge.control_repo_root} will move ${move}, the tip of ${worktree_branch}. Nothing is pushed.`,
    already_merged: `It is in ${into} already.`,
    nothing: `Nothing was merged: the agent left no commit on ${worktree_branch}, and ${into} is as it was.`,
  }[outcome];
}

/** For a row in a list. The dispatch's own page has the warnings in full. */
export function warningMark({ warnings }: Dispatch): string {
  return warnings ? "stash or settings changed" : "";
}
