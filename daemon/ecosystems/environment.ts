// The variables that point tools at a workspace.

import { existsSync } from "node:fs";
import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { omitEnv } from "../../shared/util/env.ts";
import { isInside } from "../host/files.ts";
import { fromAll } from "./all.ts";
import { foldersAbove } from "./common/folders.ts";
import { anyOf } from "./common/patterns.ts";
import { filesIn, listFiles } from "./list-files.ts";
import { chooseRuntimes, withRuntimes } from "./runtimes.ts";

const ENVIRONMENTS = fromAll(({ environment }) => environment);

export interface WorkspacePlace {
  root: string;
  pkg?: string;
  /** Lives as long as the workspace. */
  cache: string;
  /** The user's. */
  checkout: string;
  /** Absolute paths, where the caller has just listed them. */
  files?: readonly string[];
}

/**
 * The environment in which a workspace's commands use its own source and dependencies, and not those of the user's
 * checkout. Call this after the tree is in place; set-up need not have run.
 */
export async function projectEnv(
  { root, pkg = ".", cache, checkout, files }: WorkspacePlace,
  callers: Env,
): Promise<Env> {
  const tree = filesIn(root, files ?? (await listFiles(root)));
  const { paths } = tree;
  const given = await withRuntimes(callers, await chooseRuntimes(tree, pkg, callers), path.join(cache, "runtimes"));
  const entries = (variable: string): string[] => given[variable]?.split(":").filter(Boolean) ?? [];
  const moved = (entry: string): string =>
    isInside(checkout, entry) && !isInside(root, entry) ? path.join(root, path.relative(checkout, entry)) : entry;

  const lists = ENVIRONMENTS.flatMap(({ pathLists = [] }) => pathLists);
  const isTied = anyOf(ENVIRONMENTS.flatMap(({ tiedToCheckout }) => tiedToCheckout ?? []));
  const env = omitEnv(given, (name) => isTied(name) || lists.includes(name));
  for (const name of lists) if (entries(name).length > 0) env[name] = [...new Set(entries(name).map(moved))].join(":");

  const programFolders = ENVIRONMENTS.flatMap(({ programFolder }) => programFolder ?? []).sort();
  const own = [pkg, ...foldersAbove(pkg)].flatMap((folder) =>
    programFolders.map((bin) => path.join(root, folder, bin)),
  );
  // A folder of ignored tools exists only in the checkout, and stays usable from there.
  const others = entries("PATH").map((entry) => (existsSync(moved(entry)) ? moved(entry) : entry));
  env.PATH = [...new Set([...own, ...others])].join(":");
  env.PWD = path.join(root, pkg);
  for (const { variables } of ENVIRONMENTS) Object.assign(env, variables?.({ root, pkg, paths, cache }, env));
  return env;
}
