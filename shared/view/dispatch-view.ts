// Where a dispatch stands, and what a person can do next.
import type { Cleanup, Dispatch, DispatchEventType, Merge } from "../protocol/dispatch.ts";
import { some } from "../util/text.ts";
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

/** How the agent's program ended, if that was no clean exit. */
export function badExitOf({ events }: Dispatch): string | null {
  const exit = events.findLast(({ type }) => type === "agent_exited");
  const { exit_code, signal } = JSON.parse(exit?.data_json ?? "{}") as { exit_code?: number; signal?: string };
  if (signal) return `ended on ${signal}`;
  return exit_code ? `exited with ${exit_code}` : null;
}

export function stageOf(dispatch: Dispatch): [Tone, string] {
  if (awaitsReview(dispatch)) {
    const badExit = badExitOf(dispatch);
    return badExit ? ["bad", badExit] : ["notable", "to review"];
  }
  if (!isTerminal(dispatch) && hasEvent(dispatch, "start_failed") && !hasEvent(dispatch, "agent_launched"))
    return ["bad", "did not start"];
  if (dispatch.status === "running") return ["strong", hasEvent(dispatch, "agent_launched") ? "working" : "prepared"];
  if (hasEvent(dispatch, "merged")) return ["good", "merged"];
  if (dispatch.status === "succeeded")
    return hasEvent(dispatch, "nothing_to_merge") ? ["notable", "nothing to merge"] : ["good", "succeeded"];
  return [dispatch.status === "failed" ? "bad" : "quiet", dispatch.status];
}

export function nextCommands(dispatch: Dispatch): string[] {
  const commands = nextSteps(dispatch).map(([command, flags = ""]) =>
    `foreman dispatch ${command} ${dispatch.short_id} ${flags}`.trim(),
  );
  const isJustMerged = hasEvent(dispatch, "merged") && hasWorktree(dispatch);
  return isJustMerged ? [...commands, `foreman chunk status ${dispatch.task_id}/${dispatch.chunk_id} done`] : commands;
}

/** Each is a `foreman dispatch` subcommand, with any flags that it needs. */
function nextSteps(dispatch: Dispatch): [command: string, flags?: string][] {
  if (dispatch.status === "queued") return [["claim", "--tool claude-code"], ["cancel"]];
  if (dispatch.status === "claimed") return [["prepare"]];
  if (awaitsReview(dispatch) && badExitOf(dispatch)) return [["logs"], ["diff", "--all"], ["stop"]];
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

export function describeCleanup(cleanup: Cleanup): string {
  const { workspace_removed, branch_delete_skipped_reason, worktree_branch, saved_files, saved_in } = cleanup;
  if (!workspace_removed) return "It was cleaned up already.";
  const gone =
    branch_delete_skipped_reason === "branch_delete_unsafe"
      ? `The worktree is gone. ${worktree_branch} stays, as it has unmerged commits.`
      : "The worktree and its branch are gone.";
  return saved_in ? `${gone} Its uncommitted files are saved in ${saved_in}: ${some(saved_files, 20)}.` : gone;
}

/** For the result of a dry run. */
export function foretellCleanup({ saved_files }: Cleanup): string {
  const fate = "The worktree is removed. Its branch is deleted only if it is merged.";
  if (saved_files.length === 0) return fate;
  return `${fate} These files are in no commit, and are saved in Foreman's home first: ${some(saved_files, 20)}.`;
}

/** For a row in a list. The dispatch's own page has the warnings in full. */
export function warningMark({ warnings }: Dispatch): string {
  return warnings ? "stash or settings changed" : "";
}
