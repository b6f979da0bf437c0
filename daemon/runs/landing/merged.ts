// What is known and done once a run's branch is in the user's.

import type { RunMerge } from "../../../shared/protocol/run.ts";
import { currentEnv } from "../../../shared/util/env.ts";
import { grouped } from "../../../shared/util/lists.ts";
import { isActive, refsOf } from "../../../shared/view/run-view.ts";
import { Repo } from "../../git/repo.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { branchOf } from "../../ledger/views.ts";
import { recordOrders } from "../orders.ts";
import { standsOnDirtyWork, unmergedWork, workOfRun } from "./run-work.ts";

export async function recordMerge(tx: Tx, runId: string, merged: NonNullable<RunRecord["merged"]>): Promise<void> {
  const { merged: last } = await tx.runs.get(runId);
  if (last?.commit === merged.commit && last.into === merged.into) return;
  await tx.runs.update(runId, { merged });
  await recordOrders(tx, runId, [{ kind: "merge", about: null, text: merged.into }]);
}

/** Finds the runs that were merged by hand or through a pull request, with one call to Git for each base branch. */
export async function noticeMerges(ledger: Ledger, includeArchived: boolean): Promise<void> {
  const runs = (await ledger.transact((tx) => tx.runs.list(includeArchived))).filter(
    (run) => !run.new_project && run.base_branch && ![run.base_commit, run.merged?.commit].includes(run.head_commit),
  );
  for (const group of grouped(runs, (run) => `${run.base_branch} ${run.repo_path}`).values()) {
    const [{ repo_path, base_branch: into }] = group as [RunRecord & { base_branch: string }];
    const args = ["for-each-ref", `--merged=refs/heads/${into}`, "--format=%(objectname)", `${refsOf("*")}/tip`];
    // The repository or the branch may be gone.
    const tips = await new Repo(repo_path, currentEnv()).git.run(args).catch(() => "");
    for (const { id, head_commit: commit } of group)
      if (tips.includes(commit)) await ledger.transact((tx) => recordMerge(tx, id, { into, commit }));
  }
}

/** A sentence for each part of the run's branch that is not in `merged`. */
export async function leftBehind(repo: Repo, run: RunRecord, merged: string): Promise<string[]> {
  const { commits } = await unmergedWork(repo, run, await workOfRun(repo, run), merged);
  const isDirty = await standsOnDirtyWork(repo, run, merged);
  const picked = isDirty && (await repo.pick(merged, run.base_commit));
  const sentences = [
    commits.length > 0 && `${branchOf(run.id)} has new commits, which are not merged yet.`,
    picked &&
      picked.tree !== (await repo.treeOf(merged)) &&
      `The uncommitted work that --force-dirty took along is not merged. It is in ${run.base_commit.slice(0, 7)}.`,
  ];
  return sentences.filter((sentence) => sentence !== false);
}

/** A run that is not complete may go on from the work under its refs, and its branch may hold work that is nowhere else. */
export async function clearRefs(
  repo: Repo,
  run: RunRecord,
  isAllMerged: boolean,
): Promise<Pick<RunMerge, "cleared" | "warnings">> {
  if (!isAllMerged) return { cleared: [], warnings: ["So its branch and its refs stay."] };
  if (run.status !== "complete") {
    const advice = isActive(run) ? "" : " Drop what you no longer want, and clear them then.";
    return { cleared: [], warnings: [`Its refs stay, as it is ${run.status} and they hold unfinished work.${advice}`] };
  }
  const name = branchOf(run.id);
  const isKept = (await repo.branch(name)).checkout !== null;
  const patterns = [refsOf(run.id), ...(isKept ? [] : [`refs/heads/${name}`])];
  const cleared = (await repo.git.run(["for-each-ref", "--format=%(refname)", ...patterns]))
    .split("\n")
    .filter(Boolean);
  await repo.git.run(["update-ref", "--stdin"], cleared.map((ref) => `delete ${ref}\n`).join(""));
  return { cleared, warnings: isKept ? [`${name} stays, as it is checked out.`] : [] };
}
