// Gives a dispatch its folder, beside the control repo.

import { existsSync } from "node:fs";
import { mkdir, readdir, realpath } from "node:fs/promises";
import path from "node:path";
import { v7 as uuid } from "uuid";
import type { Dispatch, Place } from "../../shared/protocol/dispatch.ts";
import { ForemanError, messageOf } from "../../shared/protocol/errors.ts";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import { Tool } from "../../shared/protocol/sessions.ts";
import type { Env } from "../../shared/util/env.ts";
import { hasEvent } from "../../shared/view/dispatch-view.ts";
import { Repo } from "../git/repo.ts";
import type { Parts } from "../ledger/parts.ts";
import { eventData, gitFailsAs, type NamedRepo, refusal, standing, withWorktrees } from "./context.ts";
import { isAgentAlive } from "./keeping.ts";
import { DispatchRepository } from "./repository.ts";
import { looseFiles } from "./workspace.ts";

type Spot = Pick<Place, "workspace_path" | "worktree_branch">;

export function prepare(parts: Parts, request: Params<"dispatch/prepare">): Promise<Result<"dispatch/prepare">> {
  // The attempt is on record before the next step's turn, which keeps the next dispatch out of this worktree.
  return withWorktrees(parts, request, async (dispatch, control) => {
    const refuse = refusal("dispatch_run_not_preparable", dispatch);
    if (dispatch.status !== "claimed") throw refuse("status_not_claimed", `${standing(dispatch)}, not claimed.`);
    if (!dispatch.repo_name)
      throw refuse("missing_repo_name", `${dispatch.id} names no repository. Create a new dispatch.`);
    const tool = Tool.parse(eventData(dispatch, "claimed")?.tool);

    const { env } = request.caller;
    const failed = gitFailsAs("dispatch_worktree_failed");
    const spot = await freeSpot(parts, dispatch, control, env).catch(failed);
    const created = await checkOut(control.repo, spot, env).catch(failed);
    const carries_on = await hasUnmergedWork(control.repo, spot, env).catch(failed);
    const base_commit = await control.repo.forkPoint("HEAD", `refs/heads/${spot.worktree_branch}`).catch(failed);
    const dispatch_run = await parts.ledger.transact(async (tx) => {
      await tx.dispatches.insertAttempt({
        id: `attempt_${uuid()}`,
        run_id: dispatch.id,
        attempt_number: 1,
        status: "preparing_workspace",
        tool,
        ...spot,
        base_commit,
        started_at: tx.now,
        ended_at: null,
        process_id: null,
        error_message: null,
        session_id: null,
      });
      return tx.dispatches.record(dispatch.id, {
        type: "attempt_prepared",
        message: `${created ? "Created" : "Reused"} ${spot.workspace_path}.`,
        data: {
          status: "preparing_workspace",
          tool,
          ...spot,
          repo_name: dispatch.repo_name,
          workspace_created: created,
          carries_on,
        },
        dispatch: { status: "running", control_repo_root: control.repo_root },
      });
    });
    const workspace = { repo_remote: control.origin, repo_name: control.repo_name, ...spot, created };
    return { dispatch_run, workspace, changed: true };
  });
}

/** Where a failed try at the chunk has left work. Or else the task's worktree, unless another dispatch holds it. */
async function freeSpot(parts: Parts, dispatch: Dispatch, control: NamedRepo, env: Env): Promise<Spot> {
  const folder = path.join(path.dirname(control.repo_root), "foreman-worktrees", control.repo_name);
  await mkdir(folder, { recursive: true }).catch((error: unknown) => {
    throw new ForemanError("dispatch_worktree_failed", `The worktrees' folder cannot be made: ${messageOf(error)}`);
  });
  const parent = await realpath(folder);
  const spotFor = (name: string): Spot => ({
    workspace_path: path.join(parent, name),
    worktree_branch: `foreman/${name}`,
  });
  const usersOf = ({ workspace_path }: Spot): Promise<Dispatch[]> =>
    parts.ledger.transact((tx) => tx.dispatches.inWorkspace(workspace_path));
  const isAtWork = (other: Dispatch): boolean => other.status === "running" || isAgentAlive(parts.host.home, other);

  const lastUserOf = async (spot: Spot): Promise<Dispatch | undefined> =>
    (await usersOf(spot)).find(({ taken_over_by }) => !taken_over_by);
  /** A cleanup keeps a branch that has unmerged commits, and no later try is to build on those. */
  const isGivenUp = async (spot: Spot): Promise<boolean> => {
    const last = await lastUserOf(spot);
    return last !== undefined && hasEvent(last, "cleaned_up") && hasUnmergedWork(control.repo, spot, env);
  };

  const shared = spotFor(dispatch.task_id);
  const ownName = `${dispatch.task_id}--${dispatch.chunk_id}`;
  let own = spotFor(ownName);
  for (let number = 2; await isGivenUp(own); number++) own = spotFor(`${ownName}.${number}`);
  for (const spot of [own, shared]) {
    const last = await lastUserOf(spot);
    const isLeft = last?.chunk_id === dispatch.chunk_id && last.status === "failed" && !hasEvent(last, "cleaned_up");
    if (isLeft && !isAtWork(last) && (await hasUnmergedWork(control.repo, spot, env))) return spot;
  }
  const users = await usersOf(shared);
  if (users.length === 0 || !(users.some(isAtWork) || (await hasUnmergedWork(control.repo, shared, env))))
    return shared;
  const holder = (await usersOf(own)).find(isAtWork);
  if (!holder) return own;
  throw new ForemanError(
    "dispatch_workspace_conflict",
    `${holder.id} is working on this chunk in ${own.workspace_path}. Finish or stop it first.`,
  );
}

async function hasUnmergedWork(repo: Repo, { workspace_path, worktree_branch }: Spot, env: Env): Promise<boolean> {
  if (await new DispatchRepository(repo, workspace_path, worktree_branch, env).bringBack()) return true;
  const tip = await repo.resolve(`refs/heads/${worktree_branch}`);
  if (tip && !(await repo.isAncestor(tip, "HEAD"))) return true;
  return existsSync(path.join(workspace_path, ".git")) && (await looseFiles(new Repo(workspace_path, env))).length > 0;
}

/** Says whether the worktree is new. */
async function checkOut(repo: Repo, spot: Spot, env: Env): Promise<boolean> {
  const { workspace_path: folder, worktree_branch: branch } = spot;
  const head = await repo.resolve("HEAD");
  if (!head)
    throw new ForemanError("dispatch_worktree_failed", `${repo.root} has no commit to branch from. Commit first.`);
  const repository = new DispatchRepository(repo, folder, branch, env);
  // Git still lists a linked worktree whose folder someone has deleted.
  if (!existsSync(folder) && (await repository.isLinked()))
    await repo.git.run(["worktree", "remove", "--force", folder]);
  await repository.unlink();
  const conflict = (problem: string): ForemanError => new ForemanError("dispatch_workspace_conflict", problem);
  const { tip, checkout } = await repo.branch(branch);
  if (checkout) throw conflict(`${branch} is checked out in ${checkout}. Switch that to another branch.`);
  const isThere = (await repository.exists()) && (await repository.own.branch(branch)).checkout !== null;
  if (isThere) await repository.refreshBranches();
  else if (existsSync(folder) && (await readdir(folder).catch(() => [folder])).length > 0)
    throw conflict(`${folder} exists, and is not this repository's worktree on ${branch}. Move it away.`);
  else await repository.create(tip ?? head);
  // A branch that was left behind could never be merged by a fast-forward.
  if (!(await hasUnmergedWork(repo, spot, env))) await repository.own.git.run(["merge", "--quiet", "--ff-only", head]);
  const obstacle = await repository.bringBack();
  if (obstacle) throw conflict(obstacle);
  return !isThere;
}
