// A dispatch is merged only by a fast-forward, so one that has been overtaken is rebased first.

import type { Dispatch } from "../../shared/protocol/dispatch.ts";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import { shellWord, some } from "../../shared/util/text.ts";
import type { Repo } from "../git/repo.ts";
import type { Parts } from "../ledger/parts.ts";
import { type NamedRepo, record, refusal } from "./context.ts";
import { inspectFor, refuseIfLoose, unchangedStep } from "./git-step.ts";
import { isAgentAlive } from "./keeping.ts";
import { DispatchRepository } from "./repository.ts";

export async function rebase(
  parts: Parts,
  dispatch: Dispatch,
  control: NamedRepo,
  { caller: { env } }: Params<"dispatch/rebase">,
): Promise<Result<"dispatch/rebase">> {
  const refuse = refusal("dispatch_run_not_rebasable", dispatch);
  const { control_branch: onto, workspace_path, worktree_branch } = await unchangedStep(dispatch, control, refuse);
  if (isAgentAlive(parts.host.home, dispatch))
    throw refuse("process_alive", "The agent is still at work. Wait for it, or stop it.");
  if (!onto)
    throw refuse("control_repo_detached", `${control.repo_root} is on no branch. Switch to the one to merge into.`);
  refuseIfLoose(dispatch, (await inspectFor(dispatch, env, refuse)).loose_files, refuse);
  const head = await control.repo.git.run(["rev-parse", "HEAD"]);
  if (await control.repo.isAncestor(head, `refs/heads/${worktree_branch}`))
    return { dispatch_run: dispatch, changed: false, onto };

  const repository = new DispatchRepository(control.repo, workspace_path, worktree_branch, env);
  await repository.refreshBranches();
  const inWorktree = `git -C ${shellWord(workspace_path)}`;
  // A merge commit may hold edits of its own, which a replay would drop.
  if (await control.repo.git.run(["rev-list", "-1", "--merges", `${head}..refs/heads/${worktree_branch}`])) {
    const advice = `Merge ${onto} into it instead: ${inWorktree} merge ${shellWord(onto)}`;
    throw refuse("has_merges", `${worktree_branch} has a merge commit, so nothing was rebased. ${advice}`);
  }
  const { tip, conflicts } = await replay(control.repo, `refs/heads/${worktree_branch}`, head);
  if (conflicts.length > 0) {
    const byHand = `${inWorktree} rebase ${shellWord(onto)}`;
    const cause = `${onto} has changed the same lines of ${some(conflicts)}, so nothing was rebased.`;
    throw refuse("conflict", `${cause} Settle that by hand: ${byHand}`);
  }
  await repository.own.git.run(["reset", "--quiet", "--keep", tip]);
  await repository.bringBack();
  const step = { type: "rebased", message: `It was rebased onto ${onto}.`, data: { onto, base: head } } as const;
  return { dispatch_run: await record(parts, dispatch, step), changed: true, onto };
}

/** It makes only objects, so a conflict leaves no rebase under way. Commits that `onto` has the work of are left out. */
async function replay(repo: Repo, branch: string, onto: string): Promise<{ tip: string; conflicts: string[] }> {
  const own = ["--reverse", "--topo-order", "--cherry-pick", "--right-only", `${onto}...${branch}`];
  let tip = onto;
  for (const commit of (await repo.git.run(["rev-list", ...own])).split("\n").filter(Boolean)) {
    const { tree, conflicts } = await repo.pick(tip, commit);
    if (conflicts.length > 0) return { tip, conflicts };
    if (tree !== (await repo.treeOf(tip))) tip = await repo.recommit(tree, tip, commit);
  }
  return { tip, conflicts: [] };
}
