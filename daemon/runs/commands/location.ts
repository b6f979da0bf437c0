// Where a new run will work: an existing repository, a new one, or in computer mode any folder.

import { realpath, stat } from "node:fs/promises";
import path from "node:path";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import type { RunSettings } from "../../../shared/protocol/options.ts";
import { some } from "../../../shared/util/text.ts";
import { createCheckout, refuseIfBusy, uncommittedPaths, workingTree } from "../../git/checkout.ts";
import { gitVersion } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { exactPattern } from "../../git/snapshot.ts";
import { isInside, nullIfMissing } from "../../host/files.ts";
import { NO_COMMIT, type RunRecord } from "../../ledger/records.ts";
import { mechanismFor } from "../../sandbox/support.ts";
import { DIRTY_MESSAGE } from "../landing/run-work.ts";

type Request = Params<"run/start">;

export type RunLocation = Pick<RunRecord, "repo_path" | "new_project" | "base_branch" | "base_commit">;

/** Makes the location ready. `spare` is where a new project goes if the user named no folder. */
export type PrepareLocation = (spare: string) => Promise<RunLocation>;

/** Makes every refusal that concerns the location, and creates nothing. */
export async function inspectLocation(
  request: Request,
  settings: RunSettings,
  existing: Repo | null,
): Promise<PrepareLocation> {
  const { holdout } = settings;
  if (request.computer_mode) return inspectFolder(request, settings);
  if (request.work_dir)
    throw new ForemanError("invalid_input", "--work-dir goes with --computer-mode. For a Git repo, use --project-dir.");
  if (holdout && !(await isFolder(holdout))) {
    throw new ForemanError(
      "invalid_input",
      `--holdout takes a folder that mirrors the repo's layout, and ${holdout} is not one.`,
    );
  }
  if (settings.sandbox && !settings.temporal) await mechanismFor("required", request.caller.env);
  await gitVersion(request.caller.env);
  if (existing) return inspectCheckout(existing, request, settings);
  return async (spare) => {
    const repo = await createCheckout(request.out ?? spare, request.caller.env);
    return { ...(await headOf(repo)), new_project: true };
  };
}

async function isFolder(folder: string): Promise<boolean> {
  return path.isAbsolute(folder) && ((await stat(folder).catch(nullIfMissing))?.isDirectory() ?? false);
}

async function headOf(repo: Repo): Promise<RunLocation> {
  const base_commit = (await repo.resolve("HEAD")) ?? (await repo.emptyCommit("Start the project"));
  return {
    repo_path: repo.root,
    new_project: false,
    base_commit,
    base_branch: (await repo.git.run(["branch", "--show-current"])) || null,
  };
}

async function inspectCheckout(repo: Repo, request: Request, settings: RunSettings): Promise<PrepareLocation> {
  if (request.out)
    throw new ForemanError("invalid_input", "--out names a new project's folder. Leave it out with --project-dir.");
  await refuseIfBusy(repo);
  if (await repo.resolve("refs/heads/foreman")) {
    const advice = "Rename it: git branch -m foreman foreman-old";
    throw new ForemanError("branch_exists", `Git cannot create foreman/<run id> beside a branch "foreman". ${advice}`);
  }

  const given = [request.checklist?.path, request.plan?.path, settings.holdout].filter((file) => file !== undefined);
  const real = await Promise.all(given.map((file) => realpath(file).catch(() => file)));
  const exempt = [".foreman", ...real.map((file) => path.relative(repo.root, file))];
  const paths = (await uncommittedPaths(repo)).filter((file) => !exempt.some((place) => isInside(place, file)));
  if (paths.length > 0 && !request.force_dirty) {
    const advice = "Commit or stash it, or take it along with --force-dirty.";
    throw new ForemanError("dirty_repository", `${repo.root} has uncommitted work: ${some(paths)}. ${advice}`, {
      paths,
    });
  }

  return async () => {
    const location = await headOf(repo);
    if (paths.length === 0) return location;
    const tree = await workingTree(repo, [...exempt, ...settings.copy].map(exactPattern));
    return { ...location, base_commit: await repo.commit(tree, location.base_commit, DIRTY_MESSAGE) };
  };
}

async function inspectFolder(request: Request, settings: RunSettings): Promise<PrepareLocation> {
  const { project_dir, out, force_dirty, work_dir = request.caller.cwd } = request;
  const { holdout, setup, sweep, sandbox } = settings;
  const [needsGit] = Object.entries({
    "project-dir": project_dir,
    out,
    "force-dirty": force_dirty,
    holdout,
    setup,
    sweep,
    sandbox,
  }).filter(([, given]) => given);
  if (needsGit)
    throw new ForemanError(
      "invalid_input",
      `--${needsGit[0]} does not go with --computer-mode, which works in place, in --work-dir.`,
    );
  if (!(await isFolder(work_dir)))
    throw new ForemanError("invalid_input", `--work-dir takes a folder, and ${work_dir} is not one.`);
  const repo_path = await realpath(work_dir);
  if (!request.confirmed) {
    const risk = `In computer mode an agent runs any command as you, in ${repo_path}, and nothing that it does can be taken back.`;
    throw new ForemanError("confirmation_required", `${risk} Pass --yes to go ahead.`, { risk });
  }
  return async () => ({ repo_path, new_project: false, base_branch: null, base_commit: NO_COMMIT });
}
