// What merge and cleanup share. Each records its intent, lets Git act, and records the outcome.
import type { Dispatch, Merge, Workspace } from "../../shared/protocol/dispatch.ts";
import type { Env } from "../../shared/util/env.ts";
import { some } from "../../shared/util/text.ts";
import { attemptOf, type NamedRepo, type Refuse } from "./context.ts";
import { inspect } from "./workspace.ts";

export type GitStep = Omit<
  Merge,
  "outcome" | "previous_head" | "new_head" | "merged_sha" | "fast_forward" | "merged_at"
>;

/** The fields of a step that changed nothing. */
export async function unchangedStep(
  dispatch: Dispatch,
  { repo, repo_root }: NamedRepo,
  refuse: Refuse,
): Promise<GitStep> {
  const attempt = attemptOf(dispatch);
  if (!attempt?.workspace_path || !attempt.worktree_branch)
    throw refuse("workspace_missing_attempt", `${dispatch.id} never had a worktree.`);
  return {
    run_id: dispatch.id,
    attempt_id: attempt.id,
    control_repo_root: repo_root,
    control_branch: (await repo.git.run(["branch", "--show-current"])) || null,
    workspace_path: attempt.workspace_path,
    worktree_branch: attempt.worktree_branch,
    changed: false,
    audit_recovered: false,
    audit_recovery_reason: null,
  };
}

export function recovered(step: "merge" | "cleanup"): Pick<GitStep, "audit_recovered" | "audit_recovery_reason"> {
  return { audit_recovered: true, audit_recovery_reason: `${step}_event_missing_after_git_side_effect` };
}

export function inspectFor(dispatch: Dispatch, env: Env, refuse: Refuse): Promise<Workspace> {
  return inspect(dispatch, env, (reason, message) => refuse(`workspace_${reason}`, message));
}

export function refuseIfLoose(dispatch: Dispatch, files: readonly string[], refuse: Refuse, otherwise = ""): void {
  const advice = `Commit it with \`foreman dispatch commit ${dispatch.short_id}\`${otherwise}.`;
  if (files.length > 0) throw refuse("workspace_dirty", `The worktree has uncommitted work: ${some(files)}. ${advice}`);
}
