import { existsSync } from "node:fs";
import type { Cleanup, Dispatch } from "../../shared/protocol/dispatch.ts";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import { describeCleanup, hasEvent, isTerminal } from "../../shared/view/dispatch-view.ts";
import type { Repo } from "../git/repo.ts";
import type { Parts } from "../ledger/parts.ts";
import { eventData, type NamedRepo, record, refusal, standing } from "./context.ts";
import { dispatchFolder } from "./folder.ts";
import { inspectFor, recovered, refuseIfLoose, unchangedStep } from "./git-step.ts";
import { endAgent } from "./keeping.ts";
import { DispatchRepository } from "./repository.ts";
import { saveFiles, uncommittedFiles } from "./uncommitted.ts";

const RECORDED_FILES = 100;

type BranchFate = Pick<Cleanup, "branch_deleted" | "branch_delete_skipped_reason">;

export async function cleanup(
  parts: Parts,
  dispatch: Dispatch,
  control: NamedRepo,
  { caller, force, dry_run }: Params<"dispatch/cleanup">,
): Promise<Result<"dispatch/cleanup">> {
  const { repo } = control;
  const refuse = refusal("dispatch_run_not_cleanupable", dispatch);
  if (!isTerminal(dispatch)) throw refuse("run_status_not_terminal", `${standing(dispatch)}. Finish or stop it first.`);
  const step = await unchangedStep(dispatch, control, refuse);
  const { workspace_path: folder, worktree_branch: branch } = step;
  const untouched: Cleanup = {
    ...step,
    force,
    workspace_removed: false,
    ...kept("already_cleaned"),
    saved_files: [],
    saved_in: null,
    cleaned_at: null,
  };
  const close = async (outcome: Partial<Cleanup>): Promise<Result<"dispatch/cleanup">> => {
    const done = { ...untouched, workspace_removed: true, ...outcome };
    const dispatch_run = await record(parts, dispatch, {
      type: "cleaned_up",
      message: describeCleanup(done),
      data: { ...forTheRecord(done), cleaned_at: undefined },
    });
    return { dispatch_run, changed: true, cleanup: { ...done, cleaned_at: dispatch_run.updated_at } };
  };

  const { taken_over_by } = dispatch;
  const successor = taken_over_by && (await parts.ledger.transact((tx) => tx.dispatches.get(taken_over_by)));
  if (hasEvent(dispatch, "cleaned_up") || (successor && hasEvent(successor, "cleaned_up") && !existsSync(folder)))
    return { dispatch_run: dispatch, changed: false, cleanup: untouched };
  if (successor)
    throw refuse("workspace_taken_over", `${successor.id} has taken the worktree over. Clean up after that one.`);

  const repository = new DispatchRepository(repo, folder, branch, caller.env);
  const files = dispatchFolder(parts.host.home, dispatch.id);
  const findUncommitted = async (): Promise<string[]> => (existsSync(folder) ? uncommittedFiles(repository.own) : []);
  if (dry_run) {
    if (existsSync(folder)) await inspectFor(dispatch, caller.env, refuse);
    const foreseen = { ...untouched, branch_delete_skipped_reason: null, saved_files: await findUncommitted() };
    return { dispatch_run: dispatch, changed: false, cleanup: foreseen };
  }
  const keptRefs = `refs/foreman/${dispatch.id}/kept`;
  if (!existsSync(folder) && (hasEvent(dispatch, "cleanup_started") || !(await repository.isLinked()))) {
    await repository.remove(keptRefs);
    const { saved_files = [], saved_in = null } = eventData<Partial<Cleanup>>(dispatch, "cleanup_started") ?? {};
    return close({
      saved_files,
      saved_in,
      ...(await deleteBranch(repo, branch, "branch_state_unknown_after_recovery")),
      ...recovered("cleanup"),
    });
  }
  const check = async (): Promise<void> => {
    // --force also clears Git's record of a worktree whose folder someone has deleted.
    const found = force && !existsSync(folder) ? null : await inspectFor(dispatch, caller.env, refuse);
    if (!found || force) return;
    refuseIfLoose(dispatch, found.loose_files, refuse, ", or set it aside with --force");
    if (dispatch.status === "succeeded" && !(await repo.isAncestor(`refs/heads/${branch}`, "HEAD")))
      throw refuse("branch_not_merged", `${branch} is not merged. Merge it, or pass --force, which keeps the branch.`);
  };
  await check();
  if (await endAgent(parts.host.clock, files)) await check();
  const saved_files = await findUncommitted();
  await saveFiles(repository.own, saved_files, files.saved);
  const saved = { saved_files, saved_in: saved_files.length > 0 ? files.saved : null };
  await record(parts, dispatch, {
    type: "cleanup_started",
    message: "Removing the worktree.",
    data: { ...step, force, ...forTheRecord(saved) },
  });
  await repository.remove(keptRefs);
  return close({ ...(await deleteBranch(repo, branch, "branch_missing")), ...saved, changed: true });
}

/** Every view holds each dispatch's events, and a build folder may have thousands of files. */
function forTheRecord<Data extends Pick<Cleanup, "saved_files">>(data: Data): Data {
  return { ...data, saved_files: data.saved_files.slice(0, RECORDED_FILES) };
}

function kept(reason: string): BranchFate {
  return { branch_deleted: false, branch_delete_skipped_reason: reason };
}

/** To Git a detached HEAD would do, but that keeps the commits only until the next checkout. */
async function isOnAnotherBranch({ git }: Repo, branch: string): Promise<boolean> {
  const own = `refs/heads/${branch}`;
  const holders = await git.run([
    "for-each-ref",
    "--format=%(refname)",
    "--contains",
    own,
    "refs/heads",
    "refs/remotes",
  ]);
  return holders.split("\n").some((ref) => ref !== own);
}

/** Only if no commit would be lost. */
async function deleteBranch(repo: Repo, branch: string, ifMissing: string): Promise<BranchFate> {
  if (!(await repo.resolve(`refs/heads/${branch}`))) return kept(ifMissing);
  if (!(await isOnAnotherBranch(repo, branch))) return kept("branch_delete_unsafe");
  const { yes } = await repo.git.ask(["branch", "-d", branch], /not fully merged|checked out at|used by worktree/);
  return yes ? { branch_deleted: true, branch_delete_skipped_reason: null } : kept("branch_delete_unsafe");
}
