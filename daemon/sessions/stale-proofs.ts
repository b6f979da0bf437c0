// A chunk's proof is of work that may since have been thrown away: its branch deleted, its workspace removed, or its
// commits reverted.

import type { Dispatch } from "../../shared/protocol/dispatch.ts";
import type { Card, Run, Verification } from "../../shared/protocol/run.ts";
import type { Env } from "../../shared/util/env.ts";
import { tipRef } from "../../shared/view/run-view.ts";
import { isGitFailure } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { isStale } from "../proof/verify.ts";

/** Once a run is merged its work lives in the user's branch. Until then, it lives on the run's own. */
export function isRunWorkGone(repo: Repo, run: Run, cards: readonly Card[]): Promise<boolean> {
  return unlessPruned(async () => {
    const isMerged = run.merged?.commit === run.head_commit;
    const own = run.branch_note ? tipRef(run.id) : run.branch;
    const tips = await tipsOf(repo, ["HEAD", run.merged?.into, isMerged ? null : own]);
    for (const { id, commit } of cards) {
      if (!commit || !run.head_commit) continue;
      const holds = async (tip: string): Promise<boolean> => {
        const trailers = [`--grep=^Foreman-Run: ${run.id}$`, `--grep=^Foreman-Card: ${id}$`];
        const found = await repo.git.run(["log", "-1", "--format=%H", "--all-match", ...trailers, tip, "--"]);
        // With no commit of its own there, it may have been squashed into another.
        if (!found) return isMadeIn(repo, tip, commit);
        return !(await repo.lacksChange(tip, found)) || repo.lacksChange(run.head_commit ?? tip, commit);
      };
      if (!(await anyOf(tips, holds))) return true;
    }
    return false;
  });
}

/** The work is there while its workspace is as it was, or a branch has it. */
export function isDispatchWorkGone(repo: Repo, dispatch: Dispatch, proof: Verification, env: Env): Promise<boolean> {
  return unlessPruned(async () => {
    const { tree, base } = proof.checkout ?? {};
    if (!tree || !base || !(await isStale(proof, env))) return false;
    const work = await repo.commit(tree, base, "The work that was proven");
    const branches = dispatch.attempts.map(({ worktree_branch }) => worktree_branch);
    const holds = async (tip: string): Promise<boolean> => {
      if (await isMadeIn(repo, tip, work)) return true;
      // Later work may have changed the same lines of a branch that had this very tree.
      const trees = await repo.git.run(["log", "--format=%T", tip, `^${base}`, "--"]);
      return trees.includes(tree) && !(await repo.lacksChange(tip, work));
    };
    return !(await anyOf(await tipsOf(repo, ["HEAD", ...branches]), holds));
  });
}

async function isMadeIn(repo: Repo, tip: string, commit: string): Promise<boolean> {
  return (await repo.pick(tip, commit)).tree === (await repo.treeOf(tip));
}

async function tipsOf(repo: Repo, names: readonly (string | null | undefined)[]): Promise<string[]> {
  const tips = await Promise.all(names.flatMap((name) => (name ? repo.resolve(name) : [])));
  return [...new Set(tips.filter((tip) => tip !== null))];
}

async function anyOf(tips: readonly string[], holds: (tip: string) => Promise<boolean>): Promise<boolean> {
  for (const tip of tips) if (await holds(tip)) return true;
  return false;
}

/** Git fails on work that it has pruned, which is as gone as work can be. */
function unlessPruned(isGone: () => Promise<boolean>): Promise<boolean> {
  return isGone().catch((error: unknown) => {
    if (isGitFailure(error)) return true;
    throw error;
  });
}
