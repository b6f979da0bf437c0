// How long a project's sweep took the last time that it ran on this machine, for estimates.

import path from "node:path";
import { digest, type Home } from "../../shared/util/paths.ts";
import { readIfPresent, writePrivate } from "../host/files.ts";
import { poolFolderOf } from "../workspaces/pool.ts";

function fileOf(home: Home, repoRoot: string, pkg = ""): string {
  return path.join(poolFolderOf(home, repoRoot), "suite-times", digest(pkg));
}

export function recordSuiteTime(home: Home, repoRoot: string, pkg: string | undefined, ms: number): Promise<void> {
  return writePrivate(fileOf(home, repoRoot, pkg), String(ms));
}

/** In milliseconds. Null if it has not been measured. */
export async function suiteTimeOf(home: Home, repoRoot: string, pkg: string | undefined): Promise<number | null> {
  const text = await readIfPresent(fileOf(home, repoRoot, pkg));
  return text ? Number(text) : null;
}
