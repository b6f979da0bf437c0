import { existsSync } from "node:fs";
import { cp, lstat, mkdir } from "node:fs/promises";
import path from "node:path";
import { digest } from "../../shared/util/paths.ts";
import { some } from "../../shared/util/text.ts";
import { isToolLog } from "../ecosystems/leftovers.ts";
import { inTempFolder, nullIfMissing, remove, staysInside } from "../host/files.ts";
import { type Git, isGitFailure } from "./git.ts";
import { commitUnderHead, createPrivateRepository, stagedIn } from "./private-repository.ts";
import type { Repo } from "./repo.ts";
import { excluding, isFixture, treeWith, untrackedIn } from "./snapshot.ts";

/** What editors, patch tools and agents leave behind, and files of keys. A fixture may have any name. */
const LEFTOVER =
  /(\.(bak|orig|rej|sw[op])|~)$|(^|\/)(#[^/]*#|\.#[^/]*|nohup\.out|Thumbs\.db|\.idea\/.*|\.aider\.(chat|input|tags).*|\.claude\/settings\.local\.json|\.env((\.\w+)?\.local)?)$/;
/** GitHub refuses a larger file. It is not even stored, as it would swell the user's repository. */
const LARGEST_BYTES = 100 * 2 ** 20;

export interface Snapshot {
  tree: string;
  /** A sentence for each kind of file that is not in it. */
  leftOut: string[];
}

/** Finds the repository that holds a submodule's commit, if there is one. */
export type SubmoduleSource = (parent: Repo, tree: string, link: Gitlink) => Promise<Repo | null>;

export interface Gitlink {
  path: string;
  commit: string;
}

/**
 * A folder that holds a tree of the user's repository. Foreman reaches it through their Git folder and an index of its
 * own, so their filters apply, and nothing that an agent does with Git there changes what Foreman sees.
 */
export class WorkTree {
  constructor(
    private readonly repo: Repo,
    readonly folder: string,
    private readonly index: string,
    private readonly sourceOf: SubmoduleSource = async () => null,
  ) {}

  /** Makes the folder hold exactly `tree`, plus what `keep` matches, and a repository whose HEAD is `head`. */
  async checkOut(head: string, tree: string, keep: readonly string[]): Promise<void> {
    await this.#fill(await this.#git(), tree, keep);
    await createPrivateRepository(this.repo, this.folder, head, this.index);
    for (const { commit, inner } of await this.#submodules(head)) await inner?.checkOut(commit, commit, keep);
  }

  /** Makes the folder hold the commit's files alone: no repository, and each link as a file that names its target. */
  async export(commit: string): Promise<void> {
    const git = await this.#git();
    await this.#fill(git.with({ GIT_LFS_SKIP_SMUDGE: "1" }, this.folder, ["core.symlinks=false"]), commit, []);
    for (const link of await this.#submodules(commit)) await link.inner?.export(link.commit);
  }

  async #fill(git: Git, tree: string, keep: readonly string[]): Promise<void> {
    await Promise.all([mkdir(this.folder, { recursive: true }), remove(`${this.index}.lock`)]);
    await git.chain([
      ["read-tree", "--reset", "-u", tree],
      ["clean", "-ffdxq", ...excluding(keep)],
    ]);
  }

  /** Undoes edits to the files of `tree`, and leaves all others. */
  async restore(tree: string): Promise<void> {
    await (await this.#git()).run(["read-tree", "--reset", "-u", tree]);
  }

  /** The untracked files and folders, ignored or not, that `keep` does not match. */
  async untracked(keep: readonly string[]): Promise<string[]> {
    return (await this.#git()).fields([
      "ls-files",
      "-z",
      "--others",
      "--directory",
      "--no-empty-directory",
      ...excluding(keep),
    ]);
  }

  /** `base` with the changes that were made in the folder. `provided` are patterns of what Foreman put there. */
  async snapshot(base: string, provided: readonly string[]): Promise<Snapshot> {
    try {
      return await this.#snapshot(base, provided);
    } catch (error) {
      if (!isGitFailure(error)) throw error;
      // The index may name objects that Git has pruned since. Without it, each file is read again.
      await remove(this.index);
      return this.#snapshot(base, provided);
    }
  }

  async #snapshot(base: string, provided: readonly string[]): Promise<Snapshot> {
    const git = await this.#git();
    await remove(`${this.index}.lock`);
    if (!existsSync(this.index)) await git.run(["read-tree", base]);
    // To look into a submodule, Git would run the programs that its configuration names.
    const skipped = (await this.#gitlinks()).map(({ path }) => `:(exclude,literal)${path}`);
    // Tracked files first, so that a file which became a folder is out of the way.
    await git.run(["add", "--update", "--", ...skipped]);
    const { added, leftOut } = await this.#newFiles(provided);
    for (const { path, commit, inner } of skipped.length > 0 ? await this.#submodules(base) : []) {
      if (!inner || !existsSync(inner.folder)) continue;
      const isMoved = (await commitUnderHead(inner.repo, inner.folder, commit)) !== commit;
      if (isMoved || (await inner.snapshot(commit, provided)).tree !== (await inner.repo.treeOf(commit)))
        leftOut.push(
          `Changes to the submodule ${path}. A card can read a submodule, but neither edit nor move it: a person must.`,
        );
    }
    return { tree: await this.#ontoBase(await treeWith(git, added), base), leftOut };
  }

  /** A snapshot of work that goes on. The index stays as it is, so a file that is ignored later is still left out. */
  preview(base: string, provided: readonly string[]): Promise<Snapshot> {
    return inTempFolder(path.dirname(this.index), async (folder) => {
      const copy = path.join(folder, "index");
      await cp(this.index, copy, { preserveTimestamps: true });
      return new WorkTree(this.repo, this.folder, copy, this.sourceOf).snapshot(base, provided);
    });
  }

  async #newFiles(provided: readonly string[]): Promise<{ added: string[]; leftOut: string[] }> {
    const git = await this.#git();
    const isRepo = (file: string): boolean => file.endsWith("/");
    let shown = await untrackedIn(git, provided);
    // Scaffolding tools make repositories, of which Git would record only a pointer.
    while (shown.some(isRepo)) {
      await Promise.all(shown.filter(isRepo).map((folder) => remove(path.join(this.folder, folder, ".git"))));
      const before = shown.join();
      shown = await untrackedIn(git, provided);
      if (shown.join() === before) shown = shown.filter((file) => !isRepo(file));
    }
    const seen = new Set(shown);
    const ignored = (await untrackedIn(git, provided, { ignored: true })).filter(
      (file) => !seen.has(file) && !isRepo(file),
    );
    const forced = new Set(ignored.length > 0 ? await stagedIn(this.repo, this.folder) : []);
    const wanted = [...shown, ...ignored.filter((file) => forced.has(file))];
    const leftovers = wanted.filter((file) => (LEFTOVER.test(file) || isToolLog(file)) && !isFixture(file));
    const huge = await this.#huge(wanted);
    const kinds = {
      "New files that .gitignore hides (`git add -f` takes one along)": ignored.filter((file) => !forced.has(file)),
      "Backups, tools' leftovers and .env files": leftovers,
      [`Files of over ${LARGEST_BYTES / 2 ** 20} MB`]: huge,
    };
    return {
      added: wanted.filter((file) => !leftovers.includes(file) && !huge.includes(file)),
      leftOut: Object.entries(kinds).flatMap(([kind, files]) =>
        files.length > 0 ? `${kind}: ${some(files, 10)}.` : [],
      ),
    };
  }

  async #huge(files: readonly string[]): Promise<string[]> {
    const huge: string[] = [];
    for (const file of files) {
      const info = await lstat(path.join(this.folder, file)).catch(nullIfMissing);
      if (!info || info.size <= LARGEST_BYTES) continue;
      // Git LFS commits only a pointer.
      if (!(await (await this.#git()).run(["check-attr", "filter", "--", file])).endsWith(": lfs")) huge.push(file);
    }
    return huge;
  }

  /** After `git reset --hard HEAD~1` or a switch, the files differ from `base` in much that is not the agent's work. */
  async #ontoBase(tree: string, base: string): Promise<string> {
    const { repo } = this;
    const start = await commitUnderHead(repo, this.folder, base);
    if (!start || start === base) return tree;
    const distanceFrom = async (commit: string): Promise<number> =>
      (await repo.git.raw(["diff-tree", "-p", "-U0", commit, tree])).split("\n").length;
    // A soft reset or an amended commit moves HEAD, and leaves the files as they were.
    if ((await distanceFrom(base)) <= (await distanceFrom(start))) return tree;
    return (await repo.merge(await repo.commit(base, start, "The base"), await repo.commit(tree, start, "The work")))
      .tree;
  }

  async #gitlinks(): Promise<Gitlink[]> {
    return (await (await this.#git()).fields(["ls-files", "-z", "--stage"])).flatMap((line) => {
      const [, commit, path] = /^160000 (\w+) \d\t(.*)/s.exec(line) ?? [];
      return commit && path ? { path, commit } : [];
    });
  }

  async #submodules(head: string): Promise<(Gitlink & { inner: WorkTree | null })[]> {
    const found = [];
    for (const link of existsSync(path.join(this.folder, ".gitmodules")) ? await this.#gitlinks() : []) {
      const folder = path.join(this.folder, link.path);
      const source = (await staysInside(this.folder, folder)) && (await this.sourceOf(this.repo, head, link));
      const inner = source ? new WorkTree(source, folder, `${this.index}-${digest(link.path)}`, this.sourceOf) : null;
      found.push({ ...link, inner });
    }
    return found;
  }

  #git(): Promise<Git> {
    return this.repo.gitOver(this.folder, this.index);
  }
}
