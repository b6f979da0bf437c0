// The user's own checkout, which Foreman reads, and changes only by a merge that they ask for.

import { existsSync } from "node:fs";
import { cp, mkdir, readdir, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Env } from "../../shared/util/env.ts";
import { inTempFolder, nullIfMissing } from "../host/files.ts";
import { Git } from "./git.ts";
import { Repo } from "./repo.ts";
import { newWorkIn, treeWith } from "./snapshot.ts";

const OPERATIONS: Record<string, string> = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick or revert",
  BISECT_LOG: "bisect",
};

/** Git refuses this rather than overwrite any file that is not committed. */
export const FAST_FORWARD: readonly string[] = [
  "merge",
  "--quiet",
  "--ff-only",
  "--no-autostash",
  "--no-overwrite-ignore",
];

/** The repository that holds `folder`. */
export async function openCheckout(folder: string, env: Env): Promise<Repo> {
  const git = new Git(folder, env);
  const { code, stdout, stderr } = await git.try(["rev-parse", "--show-toplevel"]);
  if (code === 0) return new Repo(stdout.replace(/\n$/, ""), env);
  if (!/not a git repository|must be run in a work tree|Not a directory|No such file/.test(stderr))
    throw git.failure([["rev-parse"]], stderr);
  const cause = !existsSync(folder)
    ? "does not exist"
    : stderr.includes("not a git repository")
      ? "is not in a Git repository. Run `git init` there and commit"
      : `is not a checkout that Git can use: ${stderr.trim()}`;
  throw new ForemanError("not_git_repository", `${folder} ${cause}.`);
}

/** For a `catch` where a folder need not be in a repository. A failure of Git's stays an error. */
export function nullIfNoRepo(error: unknown): null {
  if (error instanceof ForemanError && error.code === "not_git_repository") return null;
  throw error;
}

/** A new repository with one empty commit, in a folder that is empty or not there yet. */
export async function createCheckout(folder: string, env: Env): Promise<Repo> {
  const present = await readdir(folder).catch((error: unknown) =>
    existsSync(folder) ? [folder] : nullIfMissing(error),
  );
  if (present?.length) {
    const advice = "Name a new folder with --out, or work on this one with --project-dir.";
    throw new ForemanError("invalid_input", `${folder} is not an empty folder. ${advice}`);
  }
  await mkdir(folder, { recursive: true });
  const repo = new Repo(await realpath(folder), env);
  await repo.git.run(["init", "--quiet"]);
  await repo.git.run(["update-ref", "HEAD", await repo.emptyCommit("Start the project")]);
  return repo;
}

/** Refuses a checkout that is in the middle of a merge, a rebase or the like. */
export async function refuseIfBusy(
  repo: Repo,
  refuse = (message: string): Error => new ForemanError("repository_busy", message),
): Promise<void> {
  const gitDir = (await repo.gitFolders()).own;
  const operation = Object.entries(OPERATIONS).find(([file]) => existsSync(path.join(gitDir, file)))?.[1];
  if (operation) throw refuse(`${repo.root} is in the middle of a ${operation}. Finish or abort it first.`);
}

/** The checkout may have been switched since a person agreed to a merge. */
export function refuseOtherBranch(
  checkedOut: string | null,
  agreed: string | undefined,
  refuse = (message: string): Error => new ForemanError("invalid_state", message),
): void {
  if (agreed !== undefined && checkedOut !== agreed)
    throw refuse(`The checkout is on ${checkedOut ?? "no branch"} now, and not on ${agreed}. Nothing was merged.`);
}

/** Paths that are modified, staged or untracked. */
export async function uncommittedPaths(repo: Repo): Promise<string[]> {
  const entries = await repo.git.fields(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
  return entries.map((entry) => entry.slice(3));
}

/** The tree of the checkout's files as they are now, made with a copy of its index. */
export async function workingTree(repo: Repo, leaveOut: readonly string[]): Promise<string> {
  const index = path.join((await repo.gitFolders()).own, "index");
  return inTempFolder(tmpdir(), async (folder) => {
    const copy = path.join(folder, "index");
    await cp(index, copy, { preserveTimestamps: true }).catch(nullIfMissing);
    const git = repo.git.with({ GIT_INDEX_FILE: copy });
    // Tracked files first, so that a file which became a folder is out of the way.
    await git.run(["add", "--update"]);
    const added = await newWorkIn(git, leaveOut);
    return treeWith(
      git,
      added.filter((file) => !file.endsWith("/")),
    );
  });
}

/** The untracked files, ignored or not, that these paths or globs name. */
export async function untrackedFiles(repo: Repo, patterns: readonly string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  return repo.git.fields(["ls-files", "-z", "--others", "--", ...patterns.map((pattern) => `:(glob)${pattern}`)]);
}
