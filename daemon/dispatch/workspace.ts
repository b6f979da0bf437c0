// Looking at a dispatch's worktree, and what a reviewer does there.

import { stat } from "node:fs/promises";
import type { Dispatch, Merge, Workspace } from "../../shared/protocol/dispatch.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import type { Env } from "../../shared/util/env.ts";
import { hasEvent } from "../../shared/view/dispatch-view.ts";
import { controlRoot } from "../backlog/control-repo.ts";
import { chunkIn } from "../backlog/ref.ts";
import { TaskFolder } from "../backlog/task-folder.ts";
import { nullIfNoRepo, openCheckout, refuseIfBusy, workingTree } from "../git/checkout.ts";
import { Repo } from "../git/repo.ts";
import { newWorkIn } from "../git/snapshot.ts";
import { nullIfMissing, realOrSame } from "../host/files.ts";
import type { Parts } from "../ledger/parts.ts";
import { verifyTree } from "../proof/verify.ts";
import { attemptOf, eventData, gitFailsAs, type Refuse, record, refusal, standing, withDispatch } from "./context.ts";
import { DispatchRepository } from "./repository.ts";
import { refuseSecrets } from "./secrets.ts";

/** What is uncommitted, less what a commit would leave out. A repository inside ends in a slash. */
export async function looseFiles({ git }: Repo): Promise<string[]> {
  const tracked = await git.fields(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"]);
  return [...tracked.map((entry) => entry.slice(3)), ...(await newWorkIn(git))];
}

/** Null before it is prepared, and for one from a database that did not record its repository. */
export function repositoryOf(dispatch: Dispatch, env: Env): DispatchRepository | null {
  const { workspace_path: folder, worktree_branch: branch } = attemptOf(dispatch) ?? {};
  const root = dispatch.control_repo_root;
  return root && folder && branch ? new DispatchRepository(new Repo(root, env), folder, branch, env) : null;
}

/** Also brings the branch in the user's repository up to date, which all that follows a look relies on. */
export async function inspect(
  dispatch: Dispatch,
  env: Env,
  refuse: Refuse = refusal("dispatch_workspace_uninspectable", dispatch),
): Promise<Workspace> {
  const attempt = attemptOf(dispatch);
  if (!attempt?.workspace_path || !attempt.worktree_branch)
    throw refuse("missing_attempt", `${standing(dispatch)}, and has no worktree.`);
  if (dispatch.taken_over_by) {
    const merge = eventData<Merge>(dispatch, "merged");
    const own = merge ? ` Its own work is in ${merge.merged_sha.slice(0, 10)}.` : "";
    throw refuse(
      "taken_over",
      `${dispatch.taken_over_by} has taken the worktree over, and what is there is that one's.${own}`,
    );
  }
  const { workspace_path, worktree_branch: expected_branch } = attempt;
  const info = await stat(workspace_path).catch(nullIfMissing);
  if (!info) throw refuse("workspace_missing", `The worktree ${workspace_path} is gone.`);
  if (!info.isDirectory()) throw refuse("workspace_not_directory", `${workspace_path} is not a folder.`);
  const repo = await openCheckout(workspace_path, env).catch(nullIfNoRepo);
  if (repo?.root !== (await realOrSame(workspace_path)))
    throw refuse("workspace_not_git_root", `${workspace_path} is no longer a Git worktree.`);
  const branch = (await repo.git.run(["branch", "--show-current"])) || null;
  if (branch !== expected_branch) {
    // Git is on no branch during a rebase, and a switch would strand the rebase's work.
    await refuseIfBusy(repo, (message) => refuse("branch_mismatch", message));
    const advice = `Switch it back to ${expected_branch}.`;
    throw refuse("branch_mismatch", `${workspace_path} is on ${branch ?? "no branch"}. ${advice}`);
  }
  const obstacle = await repositoryOf(dispatch, env)?.bringBack();
  if (obstacle) throw refuse("branch_mismatch", obstacle);

  const [changed_files, loose_files, tracking, recent_commits] = await Promise.all([
    changedFiles(repo),
    looseFiles(repo),
    trackingOf(repo, branch),
    recentCommits(repo),
  ]);
  return {
    run_id: dispatch.id,
    attempt_id: attempt.id,
    attempt_number: attempt.attempt_number,
    workspace_path,
    expected_branch,
    git_root: repo.root,
    branch,
    branch_matches: true,
    dirty: changed_files.length > 0,
    changed_files,
    loose_files,
    ...tracking,
    recent_commits,
    untracked_files: changed_files.filter(({ index_status }) => index_status === "?").map(({ path }) => path),
  };
}

async function changedFiles({ git }: Repo): Promise<Workspace["changed_files"]> {
  const fields = await git.fields(["status", "--porcelain", "-z", "--untracked-files=all"]);
  const files: Workspace["changed_files"] = [];
  for (let index = 0; index < fields.length; index++) {
    const entry = fields[index] as string;
    const original_path = /^(.?[RC])/.test(entry.slice(0, 2)) ? (fields[++index] ?? null) : null;
    files.push({
      path: entry.slice(3),
      index_status: entry.charAt(0),
      worktree_status: entry.charAt(1),
      original_path,
    });
  }
  return files;
}

async function trackingOf(repo: Repo, branch: string): Promise<Pick<Workspace, "upstream" | "ahead" | "behind">> {
  const { git } = repo;
  const format = "--format=%(upstream) %(upstream:short)";
  const [ref, upstream] = (await git.run(["for-each-ref", format, `refs/heads/${branch}`])).split(" ");
  if (!ref || !upstream || !(await repo.resolve(ref))) return { upstream: null, ahead: null, behind: null };
  const [ahead = 0, behind = 0] = (await git.run(["rev-list", "--left-right", "--count", "HEAD...@{upstream}"]))
    .split("\t")
    .map(Number);
  return { upstream, ahead, behind };
}

async function recentCommits({ git }: Repo): Promise<Workspace["recent_commits"]> {
  const commits = await git.fields(["log", "-5", "-z", "--no-show-signature", "--format=%H%n%h%n%ct%n%s"]);
  return commits.map((commit) => {
    const [hash = "", short_hash = "", seconds, subject = ""] = commit.split("\n");
    return { hash, short_hash, subject, committed_at: new Date(Number(seconds) * 1000).toISOString() };
  });
}

/** Where the dispatch's work starts. A rebase moves that forward, and a merge must not. */
async function branchPoint(
  parts: Parts,
  dispatch: Dispatch,
  { git_root, expected_branch }: Workspace,
  env: Env,
): Promise<string> {
  const recorded = (await parts.ledger.transact((tx) => tx.dispatches.attemptOf(dispatch.id)))?.base_commit;
  const [control, branch] = [new Repo(dispatch.control_repo_root ?? git_root, env), `refs/heads/${expected_branch}`];
  // A branch that has no commit yet is no failure.
  const head = await control.resolve(dispatch.control_repo_root ? "HEAD" : "main-worktree/HEAD");
  if (!head) return recorded ?? "HEAD";
  const isMerged =
    hasEvent(dispatch, "merged") || (await control.isAncestor(branch, dispatch.control_repo_root ? head : "HEAD"));
  const fork = await control.forkPoint(head, branch);
  // The control repo may be on an older branch by now.
  const movedOn = fork && !isMerged && (!recorded || (await control.isAncestor(recorded, fork)));
  return (movedOn ? fork : recorded) ?? fork ?? "HEAD";
}

const DIFF_FLAGS = { full: [], stat: ["--stat"], name_only: ["--name-only"] };

export async function diff(
  parts: Parts,
  { run: reference, caller, mode, all }: Params<"dispatch/diff">,
): Promise<Result<"dispatch/diff">> {
  const dispatch_run = await parts.ledger.transact((tx) => tx.dispatches.find(reference));
  const workspace = await inspect(dispatch_run, caller.env);
  const repo = new Repo(workspace.git_root, caller.env);
  const sides = all
    ? [await branchPoint(parts, dispatch_run, workspace, caller.env), await workingTree(repo, [])]
    : ["HEAD"];
  const text = await repo.git.raw(["diff", "--no-color", "--no-ext-diff", ...DIFF_FLAGS[mode], ...sides, "--"]);
  return { dispatch_run, workspace, diff: { mode, text } };
}

export async function verify(
  parts: Parts,
  { run: reference, caller }: Params<"dispatch/verify">,
  signal: AbortSignal,
): Promise<Result<"dispatch/verify">> {
  const { host, ledger } = parts;
  const dispatch = await ledger.transact((tx) => tx.dispatches.find(reference));
  const { id, task_id, chunk_id } = dispatch;
  const workspace = await inspect(dispatch, caller.env);
  const repo_root = dispatch.control_repo_root ?? (await controlRoot(parts, caller));
  // The gate and the settings come from the control repo, where the agent has not been.
  const { verify: gate } = chunkIn(await new TaskFolder(host, repo_root).read(task_id), chunk_id);
  if (!gate) {
    const advice = `Give it one: foreman chunk edit ${task_id}/${chunk_id} --verify 'npm test'`;
    throw new ForemanError("invalid_input", `${task_id}/${chunk_id} has no gate to prove. ${advice}`);
  }
  const base = await branchPoint(parts, dispatch, workspace, caller.env);
  const claim = { caller: { ...caller, cwd: workspace.git_root }, gate, base, control: repo_root };
  const verification = await verifyTree(host, claim, signal);
  const dispatch_run = await ledger.transact(async (tx) => {
    const repo_key = (await tx.dispatches.row(id))?.repo_key ?? null;
    await tx.chunks.addProof({
      repo_root,
      repo_key,
      task_id,
      chunk_id,
      source: "dispatch",
      source_id: id,
      at: tx.now,
      verification,
    });
    const { passed, proof, reasons } = verification;
    const codes = reasons.map(({ code }) => code);
    const message = passed ? `The work is ${proof}.` : `The work is not proven: ${codes.join(", ")}.`;
    return tx.dispatches.record(id, { type: "verified", message, data: { passed, proof, reasons: codes, gate, base } });
  });
  return { dispatch_run, verification };
}

export function commit(
  parts: Parts,
  { run: reference, caller, message }: Params<"dispatch/commit">,
): Promise<Result<"dispatch/commit">> {
  return withDispatch(parts, reference, async (dispatch) => {
    const repo = new Repo((await inspect(dispatch, caller.env)).git_root, caller.env);
    await refuseIfBusy(repo);
    const head = await repo.git.run(["rev-parse", "HEAD"]);
    const tree = await workingTree(repo, []);
    if (tree === (await repo.treeOf(head))) return { dispatch_run: dispatch, changed: false, commit: null };
    const commit = await repo.commit(tree, head, message ?? (await subjectFor(parts, dispatch)));
    const refuse = (finding: string): Error => new ForemanError("invalid_state", `${finding} Take it out first.`);
    await refuseSecrets(parts.host, dispatch, { repo, env: caller.env, base: head, commit }, refuse);
    await repo.git.run(["update-ref", "-m", "foreman dispatch commit", "HEAD", commit, head]);
    await repo.git.run(["reset", "--quiet"]);
    await repositoryOf(dispatch, caller.env)?.bringBack();
    const step = {
      type: "committed",
      message: `Loose work was committed as ${commit.slice(0, 7)}.`,
      data: { commit },
    } as const;
    return { dispatch_run: await record(parts, dispatch, step), changed: true, commit };
  }).catch(gitFailsAs("dispatch_workspace_git_failed"));
}

async function subjectFor({ host }: Parts, { control_repo_root, task_id, chunk_id }: Dispatch): Promise<string> {
  const task = await new TaskFolder(host, control_repo_root ?? "/").read(task_id).catch(() => null);
  return `${task_id}/${chunk_id}: ${task?.chunks.find(({ id }) => id === chunk_id)?.title ?? "The agent's work"}`;
}
