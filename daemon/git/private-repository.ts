// The Git repository that an agent or a test finds in its workspace. It borrows the user's objects, and has copies of
// all else, so that nothing done to it reaches theirs. A run's is made anew for each use, and Foreman never runs under it.

import { existsSync } from "node:fs";
import { cp, mkdir, readdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { LRUCache } from "lru-cache";
import { readEnds, remove } from "../host/files.ts";
import { OWN_FILE_SYSTEM, type Repo } from "./repo.ts";

/** Settings that describe the user's folder, or that would send a push somewhere. */
const NOT_COPIED =
  /^(core\.(bare|worktree|repositoryformatversion|sparsecheckout.*|splitindex|fsmonitor)|(extensions|index|include|includeif|maintenance)\..*|remote\..*\.pushurl)$/;
const NOWHERE = "/dev/null/nothing-is-pushed-from-a-foreman-workspace/";
const GITS_OWN =
  /^(objects|refs|logs|hooks|info|index|config|modules|worktrees|branches|description|lfs|annex|shallow)$/;

interface Template {
  /** By their paths in the Git folder. */
  texts: Record<string, string>;
  copies: string[];
}

/** One serves the many uses of a card's proof. */
const templates = new LRUCache<string, Promise<Template>>({ max: 50, ttl: 10_000 });

export async function createPrivateRepository(repo: Repo, folder: string, head: string, index: string): Promise<void> {
  const template = templates.get(repo.root) ?? templateOf(repo, head);
  if (!templates.has(repo.root)) templates.set(repo.root, template);
  template.catch(() => templates.delete(repo.root));
  const { texts, copies } = await template;
  const gitDir = path.join(folder, ".git");
  await remove(gitDir);
  for (const name of ["objects/info", "refs", "hooks", "info"])
    await mkdir(path.join(gitDir, name), { recursive: true });
  const { common } = await repo.gitFolders();
  await Promise.all([
    ...Object.entries({ ...texts, HEAD: `${head}\n` }).map(([name, text]) => writeFile(path.join(gitDir, name), text)),
    ...copies.map((name) =>
      cp(path.join(common, name), path.join(gitDir, name), { recursive: true, dereference: true }),
    ),
    // Git compares an index's own time with its files' to notice quick edits.
    cp(index, path.join(gitDir, "index"), { preserveTimestamps: true }),
  ]);
}

/** The settings are copied, not included: an include can neither drop a push address nor match `includeIf "gitdir:…"`. */
async function templateOf(repo: Repo, head: string): Promise<Template> {
  const { common } = await repo.gitFolders();
  const listing = ["config", "--list", "-z"];
  const [here, anywhere, refs] = await Promise.all([
    repo.git.fields(listing),
    repo.git.with({}, "/").fields(listing),
    repo.git.raw(["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"]),
  ]);
  // What holds anywhere is read there too, so only what follows or replaces it is copied.
  const firstOwn = here.findIndex((entry, index) => entry !== anywhere[index]);
  const copied = here
    .slice(firstOwn)
    .map((entry) => entry.split(/\n(.*)/s))
    .filter(([key = ""]) => !NOT_COPIED.test(key));
  const settings = [
    ...copied,
    ...copied.flatMap(([key = ""]) =>
      /^remote\..*\.url$/.test(key) ? [[key.replace(/url$/, "pushurl"), NOWHERE]] : [],
    ),
    ...[...OWN_FILE_SYSTEM, "core.bare=false", "core.repositoryFormatVersion=1", "gc.auto=0"].map((pair) =>
      pair.split("="),
    ),
    ["extensions.objectFormat", head.length === 64 ? "sha256" : "sha1"],
    [`url.${NOWHERE}.pushInsteadOf`, ""],
  ];
  // A filter such as git-crypt keeps its key in the Git folder, under its own name.
  const filters = here.filter((entry) => entry.startsWith("filter.")).join();
  const keys = (await readdir(common)).filter((name) => filters.includes(name) && !GITS_OWN.test(name));
  return {
    texts: {
      config: settings.map(asConfig).join(""),
      "packed-refs": refs,
      "objects/info/alternates": `${common}/objects\n`,
    },
    copies: ["shallow", "info/exclude", "info/attributes", ...keys].filter((name) =>
      existsSync(path.join(common, name)),
    ),
  };
}

function asConfig([key = "", value = "true"]: string[]): string {
  const quoted = (text: string): string => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [, section, subsection, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(key) ?? [];
  return `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
}

/** The user's commit on which the folder's HEAD stands, below any commits made there. Null if it stands on none. */
export async function commitUnderHead(repo: Repo, folder: string, expected: string): Promise<string | null> {
  const gitDir = path.join(folder, ".git");
  if ((await readEnds(path.join(gitDir, "HEAD"), 100).catch(() => "")) === `${expected}\n`) return expected;
  // An agent may have left anything there, so a failure only means that its history cannot be read.
  const { code, stdout } = await repo.git.with({ GIT_DIR: gitDir }).try(["rev-parse", "--verify", "--quiet", "HEAD"]);
  if (code !== 0) return null;
  const withTheirs = repo.git.with({ GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(path.join(gitDir, "objects")) });
  const made = await withTheirs.try([
    "rev-list",
    "--first-parent",
    "--parents",
    stdout.trim(),
    "--not",
    "--all",
    expected,
  ]);
  if (made.code !== 0) return null;
  return made.stdout ? (made.stdout.trim().split("\n").at(-1)?.split(" ")[1] ?? null) : stdout.trim();
}

export const QUIET_FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];

/** Gives the user's repository a commit that was made in the one in `folder`. No ref leads to it yet. */
export async function fetchFromWorkspace(repo: Repo, folder: string, commit: string): Promise<void> {
  if ((await repo.git.try(["cat-file", "-e", commit])).code === 0) return;
  // Git LFS keeps the content of its files beside the commits.
  const largeFiles = path.join(folder, ".git/lfs/objects");
  if (existsSync(largeFiles))
    await cp(largeFiles, path.join((await repo.gitFolders()).common, "lfs/objects"), { recursive: true, force: false });
  // Earlier versions of the protocol give only what a ref names.
  await repo.git.with({}, repo.root, ["protocol.version=2"]).run([...QUIET_FETCH, folder, commit]);
}

/** What was staged there. */
export async function stagedIn(repo: Repo, folder: string): Promise<string[]> {
  const git = await repo.gitOver(folder, path.join(folder, ".git", "index"));
  // The same holds for its index.
  return git.fields(["ls-files", "-z"]).catch(() => []);
}
