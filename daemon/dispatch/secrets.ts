import type { Dispatch } from "../../shared/protocol/dispatch.ts";
import type { Env } from "../../shared/util/env.ts";
import { projectSettingsFrom } from "../config/settings.ts";
import { untrackedFiles } from "../git/checkout.ts";
import type { Repo } from "../git/repo.ts";
import type { Host } from "../host/host.ts";
import { findUnfit } from "../proof/checks/unfit.ts";
import { redactor } from "../secrets/mask.ts";
import { projectOf } from "../workspaces/project.ts";

interface Commits {
  /** The repository that holds them. */
  repo: Repo;
  env: Env;
  base: string;
  commit: string;
}

/** Holds each commit after `base` to what a run's are held to, as a later one does not take a secret out of history. */
export async function refuseSecrets(
  { home }: Host,
  dispatch: Dispatch,
  { repo, env, base, commit }: Commits,
  refuse: (finding: string) => Error,
): Promise<void> {
  const repo_path = dispatch.control_repo_root ?? repo.root;
  const project = projectOf({ repo_path, settings: await projectSettingsFrom({}, {}, repo_path), commands: null }, env);
  const copies = await untrackedFiles(project.repo, project.copy);
  for (const one of (await repo.git.run(["rev-list", `${base}..${commit}`])).split("\n").filter(Boolean)) {
    const changes = await repo.changes((await repo.resolve(`${one}^`)) ?? base, one);
    const found = await findUnfit(project, { repo, base, changes, copies, home }, redactor(env));
    const secret = found.find(({ isSecret }) => isSecret);
    if (secret) throw refuse(`${secret.change.path} ${secret.what}.`);
  }
}
