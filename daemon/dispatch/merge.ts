import type { Dispatch, Merge } from "../../shared/protocol/dispatch.ts";
import type { Result } from "../../shared/protocol/methods.ts";
import type { Env } from "../../shared/util/env.ts";
import { shellWord, some } from "../../shared/util/text.ts";
import { FAST_FORWARD, refuseIfBusy, uncommittedPaths } from "../git/checkout.ts";
import type { Repo } from "../git/repo.ts";
import { isInside } from "../host/files.ts";
import type { Parts } from "../ledger/parts.ts";
import { eventData, gitFailsAs, type NamedRepo, type Refuse, record, refusal, standing } from "./context.ts";
import { inspectFor, recovered, refuseIfDirty, successorIn, unchangedStep } from "./git-step.ts";

interface Intent {
  previous_head: string;
  expected_new_head: string;
}

export async function merge(
  parts: Parts,
  dispatch: Dispatch,
  control: NamedRepo,
  env: Env,
): Promise<Result<"dispatch/merge">> {
  const { repo } = control;
  const refuse = refusal("dispatch_run_not_mergeable", dispatch);
  if (dispatch.status !== "succeeded")
    throw refuse(
      "run_status_not_succeeded",
      `${standing(dispatch)}. Only one that you have finished as succeeded is merged.`,
    );
  const head = await repo.git.run(["rev-parse", "HEAD"]);
  const step = await unchangedStep(dispatch, control, refuse);
  const nothingNew = (merged_sha: string): Merge => ({
    ...step,
    previous_head: head,
    new_head: head,
    merged_sha,
    fast_forward: true,
    merged_at: null,
  });
  const close = async (outcome: Merge): Promise<Result<"dispatch/merge">> => {
    const message = `${step.worktree_branch} was merged into ${step.control_branch ?? "HEAD"}.`;
    const dispatch_run = await record(parts, dispatch, {
      type: "merged",
      message,
      data: { ...outcome, merged_at: undefined },
    });
    return { dispatch_run, changed: true, merge: { ...outcome, merged_at: dispatch_run.updated_at } };
  };

  const [done, intent] = [eventData<Merge>(dispatch, "merged"), eventData<Intent>(dispatch, "merge_started")];
  const successor = await successorIn(parts, dispatch, step.workspace_path);
  const branchTip = successor ? null : await repo.resolve(`refs/heads/${step.worktree_branch}`);
  // Git may have pruned a recorded commit since a rebase or a reset.
  const isInHead = async (commit: string): Promise<boolean> =>
    (await repo.resolve(commit)) !== null && repo.isAncestor(commit, head);
  // Commits that were added to the branch since a merge are merged like the first.
  if (done && (branchTip ?? done.merged_sha) === done.merged_sha && (await isInHead(done.merged_sha)))
    return { dispatch_run: dispatch, changed: false, merge: nothingNew(done.merged_sha) };
  if (!done && intent && (await isInHead(intent.expected_new_head)))
    return close({
      ...nothingNew(intent.expected_new_head),
      previous_head: intent.previous_head,
      ...recovered("merge"),
    });
  if (successor)
    throw refuse(
      "workspace_taken_over",
      `${successor.id} has taken ${step.worktree_branch} over, with any work that was on it. Merge that one.`,
    );

  refuseIfDirty(dispatch, await inspectFor(dispatch, env, refuse), refuse);
  const tip = await repo.git.run(["rev-parse", `refs/heads/${step.worktree_branch}`]);
  if (await repo.isAncestor(tip, head)) {
    const base = (await parts.ledger.transact((tx) => tx.dispatches.attemptOf(dispatch.id)))?.base_commit;
    // Either the agent committed nothing, or someone has merged the branch by hand.
    return done || tip === base
      ? { dispatch_run: dispatch, changed: false, merge: nothingNew(tip) }
      : close({ ...nothingNew(tip), ...recovered("merge") });
  }
  await requireClean(repo, refuse);
  if (!(await repo.isAncestor(head, tip))) {
    const rebase = `git -C ${shellWord(step.workspace_path)} rebase ${shellWord(step.control_branch ?? head)}`;
    throw refuse(
      "non_fast_forward",
      `${step.control_branch ?? "HEAD"} has moved on since the branch point. Rebase, then merge again: ${rebase}`,
    );
  }
  const data = { previous_head: head, expected_new_head: tip, merged_sha: tip, worktree_branch: step.worktree_branch };
  await record(parts, dispatch, { type: "merge_started", message: `Merging ${tip.slice(0, 7)}.`, data });
  await repo.git.run([...FAST_FORWARD, tip]).catch(gitFailsAs("dispatch_merge_failed"));
  return close({ ...nothingNew(tip), new_head: tip, changed: true });
}

async function requireClean(repo: Repo, refuse: Refuse): Promise<void> {
  await refuseIfBusy(repo, (message) => refuse("control_repo_dirty", message));
  const paths = (await uncommittedPaths(repo)).filter((file) => !isInside(".foreman", file));
  if (paths.length > 0)
    throw refuse("control_repo_dirty", `${repo.root} has uncommitted work: ${some(paths)}. Commit or stash it.`);
}
