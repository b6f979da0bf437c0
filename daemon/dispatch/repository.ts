// A dispatch's folder is a repository of its own, like a run's workspace, so its agent shares no stash or settings with
// the user. Only its branch comes back into the user's repository.

import { existsSync } from "node:fs";
import { rename, stat } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { shellWord } from "../../shared/util/text.ts";
import { createPrivateRepository, fetchFromWorkspace, QUIET_FETCH } from "../git/private-repository.ts";
import { Repo } from "../git/repo.ts";
import { WorkTree } from "../git/work-tree.ts";
import { inTempFolder, nullIfMissing, readIfPresent, remove } from "../host/files.ts";

export class DispatchRepository {
  readonly own: Repo;
  readonly #ref: string;
  /** In the user's repository: the commit that last came back. It tells the user's commits from the agent's. */
  readonly #lastSeen: string;

  constructor(
    private readonly control: Repo,
    readonly folder: string,
    private readonly branch: string,
    private readonly env: Env,
  ) {
    this.own = new Repo(folder, env);
    this.#ref = `refs/heads/${branch}`;
    this.#lastSeen = `refs/foreman/dispatches/${path.basename(branch)}`;
  }

  /** Whether the folder holds a repository that was made from the user's. */
  async exists(): Promise<boolean> {
    const alternates = await readIfPresent(path.join(this.folder, ".git/objects/info/alternates"));
    return alternates?.trim() === `${(await this.control.gitFolders()).common}/objects`;
  }

  /** Earlier releases made linked worktrees, which the user's repository lists. */
  async isLinked(): Promise<boolean> {
    const listed = await this.control.git.fields(["worktree", "list", "--porcelain", "-z"]);
    return listed.includes(`worktree ${this.folder}`);
  }

  /** The folder gets its name once it is whole. */
  async create(commit: string): Promise<void> {
    await inTempFolder(path.dirname(this.folder), async (scratch) => {
      const draft = path.join(scratch, "draft");
      await new WorkTree(this.control, draft, path.join(scratch, "index")).checkOut(commit, commit, []);
      await this.#attach(draft, commit);
      await rename(draft, this.folder);
    });
    await this.refreshBranches();
    await this.bringBack();
  }

  /** Makes a linked worktree a repository of its own, with its files and what is staged. */
  async unlink(): Promise<void> {
    const isWorktree = (await stat(path.join(this.folder, ".git")).catch(nullIfMissing))?.isFile();
    if (!isWorktree || (await this.control.branch(this.branch)).checkout !== this.folder) return;
    const record = (await new Repo(this.folder, this.env).gitFolders()).own;
    const commit = await this.control.git.run(["rev-parse", this.#ref]);
    await createPrivateRepository(this.control, this.folder, commit, path.join(record, "index"));
    await this.#attach(this.folder, commit);
    await remove(record);
  }

  async #attach(folder: string, commit: string): Promise<void> {
    await this.own.git.with({}, folder).chain([
      ["update-ref", this.#ref, commit],
      ["symbolic-ref", "HEAD", this.#ref],
    ]);
  }

  /** Its copies of the user's branches, so that `git rebase main` means there what it means to the user. */
  async refreshBranches(): Promise<void> {
    if (!(await this.exists())) return;
    // One on which the agent has committed stays as it is, and makes the command fail.
    await this.own.git.try([...QUIET_FETCH, this.control.root, "refs/heads/*:refs/heads/*", `^${this.#ref}`]);
  }

  /** Moves the user's copy of the branch to the agent's. Gives what is in the way of that, if anything is. */
  async bringBack(): Promise<string | null> {
    const { control, branch } = this;
    const tip = (await this.exists()) ? await this.own.resolve(this.#ref) : null;
    if (!tip) return null;
    const [{ tip: theirs, checkout }, lastSeen] = await Promise.all([
      control.branch(branch),
      control.resolve(this.#lastSeen),
    ]);
    if (theirs !== tip) {
      await fetchFromWorkspace(this.control, this.folder, tip);
      if (theirs && theirs !== lastSeen && !(await control.isAncestor(theirs, tip))) {
        const pull = `git -C ${shellWord(this.folder)} pull --no-rebase ${shellWord(control.root)} ${shellWord(branch)}`;
        return `${branch} has commits in your repository that the dispatch's lacks. Take them in: ${pull}`;
      }
      if (checkout)
        return `${branch} has new commits, but is checked out in ${checkout}. Switch that to another branch.`;
      await control.setRef(this.#ref, tip, theirs);
    }
    if (lastSeen !== tip) await control.setRef(this.#lastSeen, tip);
    return null;
  }

  /** The commits that only this repository has, on any branch or in its stash, stay below `keptRefs` in the user's. */
  async remove(keptRefs: string): Promise<void> {
    if (await this.isLinked()) return void (await this.control.git.run(["worktree", "remove", "--force", this.folder]));
    if (await this.exists()) {
      await this.bringBack();
      const stash = (await this.own.resolve("refs/stash")) ? ["refs/stash"] : [];
      const tips = [
        await this.own.git.run(["rev-list", "--no-walk", "--branches", "HEAD"]),
        stash.length > 0 ? await this.own.git.run(["rev-list", "--walk-reflogs", ...stash]) : "",
      ];
      for (const commit of new Set(tips.join("\n").split("\n").filter(Boolean))) {
        await fetchFromWorkspace(this.control, this.folder, commit);
        const isOnlyHere = await this.control.git.run(["rev-list", "-1", commit, "--not", "--glob=refs/*"]);
        if (isOnlyHere) await this.control.setRef(`${keptRefs}/${commit.slice(0, 12)}`, commit);
      }
    }
    // It loses its name at once, so that a crash leaves no half of it in the way.
    if (existsSync(this.folder))
      await inTempFolder(path.dirname(this.folder), (trash) => rename(this.folder, path.join(trash, "old")));
    await this.control.git.run(["update-ref", "-d", this.#lastSeen]);
  }
}
