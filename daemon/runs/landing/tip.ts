// The run's tip. The ledger moves it, and that is the intent; Git's refs then follow, now or after a restart.

import { existsSync } from "node:fs";
import path from "node:path";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Env } from "../../../shared/util/env.ts";
import { tipRef } from "../../../shared/view/run-view.ts";
import { FAST_FORWARD, uncommittedPaths } from "../../git/checkout.ts";
import { Repo } from "../../git/repo.ts";
import type { EvidenceEntry } from "../../ledger/evidence-records.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import { NO_COMMIT, type RunRecord } from "../../ledger/records.ts";
import { branchOf } from "../../ledger/views.ts";
import { formerTips } from "../orders.ts";

interface TipMove {
  from: string;
  to: string;
  /** After a rebase. */
  base?: string;
  /** With the check of the new tip, without which nothing would have a grade there. */
  entries: readonly EvidenceEntry[];
}

/**
 * Moves the tip, with its evidence and its cards, unless it is no longer at `from`: a batch and a person's `accept` do not
 * wait for each other.
 */
export async function advanceTip(
  tx: Tx,
  runId: string,
  { from, to, base, entries }: TipMove,
  moveCards: () => Promise<unknown>,
): Promise<boolean> {
  const { base_commit, head_commit } = await tx.runs.get(runId);
  if (head_commit !== from) return false;
  await tx.cards.announcingAll(runId, async () => {
    await tx.evidence.append(runId, entries);
    await tx.runs.update(runId, { base_commit: base ?? base_commit, head_commit: to, waits: 0 });
    await moveCards();
  });
  return true;
}

/** For the orders that are about commits: the run's repository, which must still hold its tip. */
export async function repoOfRun(run: RunRecord, env: Env): Promise<Repo> {
  const { id, repo_path, head_commit } = run;
  if (run.settings.computer_mode)
    throw new ForemanError("invalid_state", `${id} worked in place, in ${repo_path}, and has no commits.`);
  if (!existsSync(path.join(repo_path, ".git"))) {
    const advice = "If you have moved it, give this command again from inside it.";
    throw new ForemanError("not_git_repository", `The repository of ${id} is no longer at ${repo_path}. ${advice}`);
  }
  const repo = new Repo(repo_path, env);
  if (await repo.resolve(head_commit)) return repo;
  const cause = "Its refs were deleted, and Git has pruned them since. `foreman run report` still tells what it did.";
  throw new ForemanError("invalid_state", `${repo_path} no longer holds the commits of ${id}. ${cause}`);
}

/** Brings the private ref, and the branch if it may move, to the tip. It can be repeated at any time. */
export function publish({ host, ledger }: Parts, runId: string, repo: Repo): Promise<void> {
  return host.mutex.hold(`publish ${runId}`, undefined, async () => {
    const run = await ledger.transact((tx) => tx.runs.get(runId));
    const { head_commit } = run;
    const hasGit = head_commit !== NO_COMMIT;
    if (hasGit) await repo.setRef(tipRef(runId), head_commit);
    const obstacle = hasGit ? await moveBranch(repo, run) : null;
    const branch_note = obstacle && `${obstacle}, so Foreman left it alone. The run's work is at ${tipRef(runId)}.`;
    await ledger.transact((tx) => tx.runs.update(runId, { published_commit: head_commit, branch_note }));
  });
}

/** Says what is in the way, if anything is. */
async function moveBranch(repo: Repo, run: RunRecord): Promise<string | null> {
  const branch = branchOf(run.id);
  const tip = run.head_commit;
  const { tip: current, checkout: folder } = await repo.branch(branch);
  if (current === tip) return null;
  // A new project's folder is Foreman's own, until someone starts to work in it.
  const isOwnFolder = run.new_project && folder === repo.root && (await uncommittedPaths(repo)).length === 0;
  if (isOwnFolder && (await repo.git.try([...FAST_FORWARD, tip])).code === 0) return null;
  if (folder) return `${branch} is checked out in ${folder}`;
  const isAsLeft = current === run.published_commit && !run.branch_note;
  if (current && !isAsLeft && !(await isOwnCommit(repo, run, current)))
    return `${branch} has commits that are not the run's`;
  await repo.setRef(`refs/heads/${branch}`, tip, current);
  return null;
}

/** Whether the run's branch holds this commit, or did before a rebase. Nobody else's work is lost by moving on from it. */
export async function isOwnCommit(repo: Repo, run: RunRecord, commit: string): Promise<boolean> {
  for (const tip of [run.head_commit, ...formerTips(run)])
    if ((await repo.resolve(tip)) && (await repo.isAncestor(commit, tip))) return true;
  return false;
}
