// A run's work is what lies between its base and its branch's tip, with any commits that the user made there. A merge
// and a rebase carry exactly that.

import type { Repo } from "../../git/repo.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { branchOf } from "../../ledger/views.ts";
import { formerTips } from "../orders.ts";
import { type BranchCommit, commitsIn } from "./trailers.ts";

export const DIRTY_MESSAGE =
  "Uncommitted work, taken along with --force-dirty\n\nThis is not Foreman's work, and it was not proven.";

export interface RunWork {
  tip: string;
  /** The user's commits that `tip` lacks, as the run went on beside a branch that it had to leave behind. */
  beside: BranchCommit[];
}

export async function workOfRun(repo: Repo, run: RunRecord): Promise<RunWork> {
  const { base_commit, head_commit } = run;
  const branch = await repo.resolve(`refs/heads/${branchOf(run.id)}`);
  if (!branch || branch === head_commit) return { tip: head_commit, beside: [] };
  // Foreman had put the branch at its tip, so whatever differs now is the user's doing.
  const wasInStep = !run.branch_note && run.published_commit === head_commit;
  if (wasInStep || (await repo.isAncestor(head_commit, branch))) return { tip: branch, beside: [] };
  const own = [base_commit, head_commit, ...formerTips(run)];
  const theirs = await commitsIn(repo, ["--ignore-missing", branch, ...own.map((tip) => `^${tip}`)]);
  const isRewritten = theirs.some(({ claim, message }) => claim && message.includes(run.id));
  return isRewritten ? { tip: branch, beside: [] } : { tip: head_commit, beside: theirs };
}

/** The part of the work that `target` lacks. */
export interface Unmerged {
  /** Oldest first, and without merges. */
  commits: BranchCommit[];
  /** Whether Git's own merge of the work's tip would bring in anything else. */
  wouldBringMore: boolean;
}

/** A commit that was carried over, by Foreman or by hand, has another id there, but the same author's time and words. */
export async function unmergedWork(repo: Repo, run: RunRecord, work: RunWork, target: string): Promise<Unmerged> {
  const absent = [...(await commitsIn(repo, [work.tip, `^${run.base_commit}`, `^${target}`])), ...work.beside];
  const there = absent.length > 0 ? await commitsIn(repo, [target, `^${work.tip}`]) : [];
  const identity = ({ authored, message }: BranchCommit): string => `${authored} ${message}`;
  const carried = new Set(there.map(identity));
  const plain = absent.filter(({ parents }) => parents.length === 1);
  const commits = plain.filter((commit) => !carried.has(identity(commit)));
  const hasBase = await repo.isAncestor(run.base_commit, target);
  return { commits, wouldBringMore: !hasBase || commits.length < plain.length };
}

/** Whether the run's base is the uncommitted work that `--force-dirty` took along, and `target` does not descend from it. */
export async function standsOnDirtyWork(repo: Repo, { base_commit }: RunRecord, target: string): Promise<boolean> {
  const [base] = await commitsIn(repo, ["-1", base_commit, `^${target}`]);
  return base?.message.trim() === DIRTY_MESSAGE;
}
