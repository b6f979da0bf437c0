// A worktree may hold the only copy of a file, so a cleanup saves whatever no commit has.

import { cp, lstat } from "node:fs/promises";
import path from "node:path";
import type { Repo } from "../git/repo.ts";
import { untrackedIn } from "../git/snapshot.ts";
import { nullIfMissing } from "../host/files.ts";
import { looseFiles } from "./workspace.ts";

/** Changed, new and ignored files. Dependencies and caches can be made again, and are left out. */
export async function uncommittedFiles(worktree: Repo): Promise<string[]> {
  const named = new Set([...(await looseFiles(worktree)), ...(await untrackedIn(worktree.git, [], { ignored: true }))]);
  const present: string[] = [];
  for (const file of named) if (await lstat(path.join(worktree.root, file)).catch(nullIfMissing)) present.push(file);
  return present.sort();
}

export async function saveFiles(worktree: Repo, files: readonly string[], folder: string): Promise<void> {
  for (const file of files)
    await cp(path.join(worktree.root, file), path.join(folder, file), { recursive: true, verbatimSymlinks: true });
}
