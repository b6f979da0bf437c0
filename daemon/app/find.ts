// Which app a tree has, and the whole command that starts it there.

import type { RunSettings } from "../../shared/protocol/options.ts";
import type { Env } from "../../shared/util/env.ts";
import type { App } from "../ecosystems/apps.ts";
import { detectApp } from "../ecosystems/apps.ts";
import type { ProjectFiles } from "../ecosystems/common/files.ts";
import { migrationJobs, POSTGRES } from "../ecosystems/migrations.ts";
import type { Job } from "../host/work-log.ts";
import { mechanismFor } from "../sandbox/support.ts";
import { withCheckTools } from "../workspaces/check-tools.ts";
import type { Project } from "../workspaces/project.ts";
import { filesAt } from "../workspaces/tree-files.ts";
import type { Workspace } from "../workspaces/workspaces.ts";

/** A gate that is no command: the card is proven by its walkthrough alone. */
export const WALKTHROUGH_GATE = "walkthrough";

export async function appIn(
  files: ProjectFiles,
  { app, package: pkg }: Pick<RunSettings, "app" | "package">,
): Promise<App | null> {
  if (app === "off") return null;
  return app ?? detectApp(files, pkg);
}

/** A commit, and the way to start its app. */
export interface AppAt {
  commit: string;
  app: App;
}

export async function appAt(project: Project, commit: string): Promise<AppAt | null> {
  const app = await appIn(await filesAt(project.repo, commit), project);
  return app && { commit, app };
}

/** Null for a library. A change may start the app in a new way, but does not get past the smoke test by hiding it. */
export async function appsOf(
  project: Project,
  { base, commit }: { base: string; commit: string },
): Promise<{ before: AppAt | null; after: AppAt } | null> {
  const [before, found] = await Promise.all([appAt(project, base), appAt(project, commit)]);
  const after = found ?? (before && { commit, app: before.app });
  return after && { before, after };
}

/** Whether an app can reach no service, and shares no port with anything else. */
export async function isIsolated({ sandbox, env, grants, exclusiveTests }: Project): Promise<boolean> {
  return (await mechanismFor(sandbox, env))?.name === "bubblewrap" && grants.network.length === 0 && !exclusiveTests;
}

/** An app that can reach no real database gets an empty one. If it was found, its migrations are applied to that. */
export async function launchOf(
  project: Project,
  { commit, app }: AppAt,
  workspace: Workspace,
  job: Job,
): Promise<{ command: string; env: Env }> {
  const own = app.prepare ? `(${app.prepare}\n) || exit\n${app.start}` : app.start;
  const jobs = (await isIsolated(project))
    ? await migrationJobs(await filesAt(project.repo, commit), project.package ?? ".")
    : [];
  // Migrations that do not apply here leave an app that may start all the same.
  const command = [...(app.from ? jobs.flatMap(({ commands }) => commands) : []), own].join("\n");
  const server = jobs.some(({ database }) => database === "postgres") ? POSTGRES : undefined;
  if (!server) return { command, env: workspace.env };
  return {
    command: server.around(command),
    env: await withCheckTools(workspace, [server.install], project.limitMs, job),
  };
}
