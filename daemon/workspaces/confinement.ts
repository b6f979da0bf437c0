// The sandbox for one of a project's workspaces.

import path from "node:path";
import { some } from "../../shared/util/text.ts";
import { runtimeNotes } from "../ecosystems/runtimes.ts";
import type { Repo } from "../git/repo.ts";
import { isInside, readIfPresent } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { NO_COMMIT } from "../ledger/records.ts";
import { grantLine } from "../sandbox/denials.ts";
import { withheldFrom } from "../sandbox/environment.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { unconfinedWarning } from "../sandbox/support.ts";
import { poolFolderOf } from "./pool.ts";
import type { Project } from "./project.ts";
import { filesAt, NO_FILES } from "./tree-files.ts";

/** In a repository's pool: the submodules that were downloaded for it. */
export const SUBMODULES = "submodules";

export interface Confined {
  folder: string;
  files: readonly string[];
  /** Lasts as long as the workspace. */
  state: string;
}

/** Where tools keep what outlives one use of a workspace. */
export function buildsIn(state: string): string {
  return path.join(state, "builds");
}

/**
 * Commands may write in `folder`, and below some folders of `state`. Never in `state` itself: the daemon trusts the
 * names there, and a link in the place of one would lead it anywhere.
 */
export async function sandboxFor(host: Host, project: Project, { folder, files, state }: Confined): Promise<Sandbox> {
  const { sandbox: mode, grants, env, repo, hidden = [] } = project;
  const commands = [project.setup, project.sweep, project.teardown, project.format, ...project.checks];
  const readable = mode === "off" ? [] : await borrowedFrom(repo);
  readable.push(path.join(poolFolderOf(host.home, repo.root), SUBMODULES));
  // Some tests write beside their project. That folder holds nothing else, but for links such as ../fixtures.
  const beside = isInside(state, folder) ? [path.dirname(folder)] : [];
  return new Sandbox(host, {
    mode,
    grants,
    env,
    checkout: repo.root,
    folder,
    files,
    state,
    writable: [buildsIn(state), ...beside],
    readable,
    hidden,
    commands: commands.flatMap((command) => command || []),
  });
}

/** What a person should know before they trust a result: a version that is missing, and the notes on confinement. */
export async function projectNotes(host: Host, project: Project, commit: string): Promise<string[]> {
  const files = commit === NO_COMMIT ? NO_FILES : await filesAt(project.repo, commit);
  return [
    ...(await runtimeNotes(files, project.package, project.env)),
    ...(await confinementNotes(host, project, commit)),
  ];
}

/** What is not confined, and what tests may skip for. */
export async function confinementNotes(host: Host, project: Project, commit: string): Promise<string[]> {
  const { sandbox: mode, grants, env, repo } = project;
  if (mode === "off") return [];
  const warning = await unconfinedWarning(mode, env);
  const { site } = await sandboxFor(host, project, { folder: repo.root, files: [], state: host.home.scratch });
  const withheld = await withheldFrom(env, site, { kind: "set-up" });
  const wanted = await namedByCode(repo, commit, withheld);
  const line = grantLine("env", wanted, grants);
  const advice = `If its tests need that, and can do no harm with it, put this in .foreman/config.yaml: ${line}`;
  const missed = wanted.length > 0 && `The project names ${some(wanted)}, which its commands do not get. ${advice}`;
  return [warning, missed].flatMap((note) => note || []);
}

/** Docs and CI workflows name many variables that no test reads. */
async function namedByCode(repo: Repo, commit: string, names: readonly string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const search = ["grep", "-F", "-w", "-h", "-I", "--only-matching", "--no-textconv", "-f", "-", commit];
  const { stdout } = await repo.git.try([...search, "--", ":!*.md", ":!.github", ":!.gitlab-ci.yml"], names.join("\n"));
  const found = new Set(stdout.split("\n"));
  return names.filter((name) => found.has(name));
}

/** The Git folders from which a workspace's repository, and those of its submodules, borrow their objects. */
async function borrowedFrom(repo: Repo): Promise<string[]> {
  const { common } = await repo.gitFolders();
  const objects = path.join(common, "objects");
  const [alternates, config, modules] = await Promise.all([
    readIfPresent(path.join(objects, "info/alternates")),
    readIfPresent(path.join(common, "config")),
    readIfPresent(path.join(repo.root, ".gitmodules")),
  ]);
  const submodules = modules?.match(/(?<=^\s*path\s*=\s*)\S.*/gm) ?? [];
  // A partial clone fetches what it lacks, and its source may be a folder.
  const sources = config?.includes("promisor") ? config.match(/(?<=^\s*url\s*=\s*(file:\/\/)?)\/(?!\/).*/gm) : null;
  return [
    common,
    ...(sources ?? []),
    ...(alternates?.match(/^[^#\n].*/gm) ?? []).map((folder) => path.resolve(objects, folder)),
    ...submodules.map((folder) => path.join(repo.root, folder.trim(), ".git")),
  ];
}
