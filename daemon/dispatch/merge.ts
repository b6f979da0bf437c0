import type { Dispatch, Merge } from "../../shared/protocol/dispatch.ts";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import type { Env } from "../../shared/util/env.ts";
import { shellWord, some } from "../../shared/util/text.ts";
import { describeDispatchMerge, hasEvent } from "../../shared/view/dispatch-view.ts";
import { FAST_FORWARD, refuseIfBusy, refuseOtherBranch } from "../git/checkout.ts";
import { isInside } from "../host/files.ts";
import type { Parts } from "../ledger/parts.ts";
import { eventData, gitFailsAs, type NamedRepo, type Refuse, record, refusal, standing } from "./context.ts";
import { inspectFor, recovered, refuseIfLoose, unchangedStep } from "./git-step.ts";
import { refuseSecrets } from "./secrets.ts";
import { looseFiles, repositoryOf } from "./workspace.ts";

interface Intent {
  previous_head: string;
  expected_new_head: string;
}

export async function merge(
  parts: Parts,
  dispatch: Dispatch,
  control: NamedRepo,
  { caller, into, dry_run }: Params<"dispatch/merge">,
): Promise<Result<"dispatch/merge">> {
  const refuse = refusal("dispatch_run_not_mergeable", dispatch);
  if (dispatch.status !== "succeeded")
    throw refuse(
      "run_status_not_succeeded",
      `${standing(dispatch)}. Only one that you have finished as succeeded is merged.`,
    );
  let merge = await foresee(parts, dispatch, control, { env: caller.env, refuse });
  const { previous_head, merged_sha: tip, worktree_branch, control_branch } = merge;
  refuseOtherBranch(control_branch, into, (message) => refuse("control_branch_changed", message));
  const unchanged = { dispatch_run: dispatch, changed: false, merge };
  if (dry_run) return unchanged;
  if (merge.outcome === "nothing" && !hasEvent(dispatch, "nothing_to_merge")) {
    const step = { type: "nothing_to_merge", message: describeDispatchMerge(merge), data: {} } as const;
    return { ...unchanged, dispatch_run: await record(parts, dispatch, step) };
  }
  if (merge.outcome === "mergeable") {
    const data = { previous_head, expected_new_head: tip, merged_sha: tip, worktree_branch };
    await record(parts, dispatch, { type: "merge_started", message: `Merging ${tip.slice(0, 7)}.`, data });
    await control.repo.git.run([...FAST_FORWARD, tip]).catch(gitFailsAs("dispatch_merge_failed"));
    merge = { ...merge, outcome: "merged", new_head: tip, changed: true };
  } else if (!merge.audit_recovered) return unchanged;
  const message = `${worktree_branch} was merged into ${control_branch}.`;
  const dispatch_run = await record(parts, dispatch, {
    type: "merged",
    message,
    data: { ...merge, merged_at: undefined },
  });
  return { dispatch_run, changed: true, merge: { ...merge, merged_at: dispatch_run.updated_at } };
}

/** What a merge would come to. It changes nothing. */
async function foresee(
  { host, ledger }: Parts,
  dispatch: Dispatch,
  control: NamedRepo,
  { env, refuse }: { env: Env; refuse: Refuse },
): Promise<Merge> {
  const { repo } = control;
  const head = await repo.git.run(["rev-parse", "HEAD"]);
  const step = await unchangedStep(dispatch, control, refuse);
  const { control_branch: into, worktree_branch: branch } = step;
  const ending = (outcome: Merge["outcome"], merged_sha: string): Merge => ({
    ...step,
    outcome,
    merged_sha,
    previous_head: head,
    new_head: head,
    fast_forward: true,
    merged_at: null,
  });
  const [done, intent] = [eventData<Merge>(dispatch, "merged"), eventData<Intent>(dispatch, "merge_started")];
  if (!dispatch.taken_over_by) await repositoryOf(dispatch, env)?.bringBack();
  const branchTip = dispatch.taken_over_by ? null : await repo.resolve(`refs/heads/${branch}`);
  // Git may have pruned a recorded commit since a rebase or a reset.
  const isInHead = async (commit: string): Promise<boolean> =>
    (await repo.resolve(commit)) !== null && repo.isAncestor(commit, head);
  // Commits that were added to the branch since a merge are merged like the first.
  if (done && (branchTip ?? done.merged_sha) === done.merged_sha && (await isInHead(done.merged_sha)))
    return ending("already_merged", done.merged_sha);
  await refuseIfBusy(repo, (message) => refuse("control_repo_dirty", message));
  if (!into)
    throw refuse(
      "control_repo_detached",
      `${repo.root} is on no branch, where the work would be lost. Switch to the branch to merge into.`,
    );
  if (!done && intent && (await isInHead(intent.expected_new_head)))
    return {
      ...ending("already_merged", intent.expected_new_head),
      previous_head: intent.previous_head,
      ...recovered("merge"),
    };

  const { loose_files } = await inspectFor(dispatch, env, refuse);
  refuseIfLoose(
    dispatch,
    loose_files.filter((file) => !file.endsWith("/")),
    refuse,
  );
  const tip = await repo.git.run(["rev-parse", `refs/heads/${branch}`]);
  if (await repo.isAncestor(tip, head)) {
    if (done) return ending("already_merged", tip);
    const base = (await ledger.transact((tx) => tx.dispatches.attemptOf(dispatch.id)))?.base_commit;
    // Either the agent committed nothing, or someone has merged the branch by hand.
    return tip === base ? ending("nothing", tip) : { ...ending("already_merged", tip), ...recovered("merge") };
  }
  const paths = (await looseFiles(repo)).filter((file) => !isInside(".foreman", file));
  if (paths.length > 0)
    throw refuse("control_repo_dirty", `${repo.root} has uncommitted work: ${some(paths)}. Commit or stash it.`);
  if (await repo.isAncestor(head, tip)) {
    const advice = `Take it out of the commits. If it is no secret, merge by hand: git merge ${shellWord(branch)}`;
    const unfit = (finding: string): Error => refuse("unfit_to_commit", `${finding} ${advice}`);
    await refuseSecrets(host, dispatch, { repo, env, base: head, commit: tip }, unfit);
    return ending("mergeable", tip);
  }
  const rebase = `foreman dispatch rebase ${dispatch.short_id}`;
  throw refuse("non_fast_forward", `${into} has moved on since the branch point. Rebase, then merge again: ${rebase}`);
}
