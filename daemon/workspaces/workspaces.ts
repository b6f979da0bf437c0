import { writeFile } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import type { Home } from "../../shared/util/paths.ts";
import { DEPENDENCY_FOLDERS, PACKAGE_FOLDERS } from "../ecosystems/installs.ts";
import { listFiles } from "../ecosystems/list-files.ts";
import { untrackedFiles } from "../git/checkout.ts";
import { withoutGitLocation } from "../git/git.ts";
import { exactPattern } from "../git/snapshot.ts";
import { submoduleSource } from "../git/submodules.ts";
import { WorkTree } from "../git/work-tree.ts";
import { isInside, readIfPresent, realOrSame } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import type { Job, WorkLog } from "../host/work-log.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { mechanismFor } from "../sandbox/support.ts";
import { SUBMODULES, sandboxFor } from "./confinement.ts";
import type { Slot } from "./pool.ts";
import { CHECKOUT_PARENT, checkoutName, giveBack, idleHolds, SET_UP, trimSlots, WorkspacePool } from "./pool.ts";
import type { Project } from "./project.ts";
import type { Contents, Place } from "./set-up.ts";
import { envIn, SetUp } from "./set-up.ts";
import { SetupFailed } from "./setup-failed.ts";

/** A checkout that is ready for commands. */
export interface Workspace {
  slot: Slot;
  folder: string;
  /** Where commands run: `folder`, or the package in it. */
  cwd: string;
  /** The caller's environment, pointed at this workspace. The sandbox withholds its secrets. */
  env: Env;
  /** Gitignore patterns of what Foreman put there, which no snapshot may take. */
  provided: string[];
  sandbox: Sandbox;
  /** As `listFiles` gives them. */
  files: readonly string[];
}

/**
 * No proof runs where an agent has been. An `audit` starts from nothing, and reuses only what it has set up itself. A
 * `fresh` one does so for each commit.
 */
export type Purpose = "agent" | "proof" | "audit" | "fresh";

/** In each slot: the checkout that it was made for. */
const ORIGIN = "origin";

/** Lends one job workspaces from its repository's pool. */
export class Workspaces {
  readonly pool: WorkspacePool;
  /** The commit that each slot last held for this job. */
  readonly #used = new Map<string, string>();
  #copies: Promise<string[]> | undefined;

  constructor(
    private readonly host: Host,
    private readonly project: Project,
    private readonly purpose: Purpose,
  ) {
    this.pool = new WorkspacePool(host.home, project.repo.root);
  }

  /** With `mendable`, a set-up that fails is only logged: the tree holds rejected work, and its executor is there to mend it. */
  async use<T>(
    at: Contents & { mendable?: boolean },
    job: Job,
    work: (workspace: Workspace) => Promise<T>,
  ): Promise<T> {
    const { host, project, purpose } = this;
    const copies = await this.filesToCopy();
    const suffix = await this.#suffix();
    return host.ports.lend(async (port) => {
      job.signal.throwIfAborted();
      const kind = (purpose === "agent" ? "agent" : "proof") + suffix;
      const slot = this.pool.take(kind, ({ path }) =>
        purpose === "fresh" ? this.#used.get(path) === at.head : purpose !== "audit" || this.#used.has(path),
      );
      const place = this.#placeOf(slot, copies, job, { FOREMAN_PORT: String(port) });
      const setUp = new SetUp(host, project, place, job);
      const { folder } = place.tree;
      const isTrusted = purpose !== "agent" && this.#used.get(slot.path) === at.head;
      this.#used.set(slot.path, at.head);
      try {
        await writeFile(path.join(slot.path, ORIGIN), project.repo.root);
        const { made, files = await listFiles(folder) } = await setUp.prepare(at, isTrusted).catch((error: unknown) => {
          if (at.mendable && error instanceof SetupFailed) return { made: [], files: undefined };
          throw error;
        });
        // A snapshot knows the package folders by itself, and tells a fixture's from an install.
        const dependencies = DEPENDENCY_FOLDERS.filter((pattern) => !PACKAGE_FOLDERS.includes(pattern.slice(0, -1)));
        const provided = [...dependencies, ...[...copies, ...made].map(exactPattern)];
        const sandbox = await sandboxFor(host, project, { folder, files, state: slot.path });
        const cwd = await setUp.workingFolder();
        return await work({ slot, folder, cwd, provided, sandbox, files, env: await envIn(project, place, files) });
      } finally {
        await setUp.removeCopies().finally(() => giveBack(slot));
      }
    });
  }

  workTreeIn(slot: Slot, log: WorkLog, folder?: string): WorkTree {
    const { repo, env, sandbox } = this.project;
    const downloads = sandbox === "required" ? null : path.join(this.pool.folder, SUBMODULES);
    const source = submoduleSource(env, downloads, (text) => log.write(text));
    return new WorkTree(
      repo,
      folder ?? path.join(slot.path, CHECKOUT_PARENT, checkoutName(repo.root)),
      path.join(slot.path, "index"),
      source,
    );
  }

  /** When a run or a verification ends: tears down what was set up, and keeps a bounded number of idle workspaces. */
  async close(job: Job): Promise<void> {
    const { host, project, pool } = this;
    const kind = new RegExp(`-(agent|proof)${project.teardown ? await this.#suffix() : ""}$`);
    const isDue = (slot: Slot): boolean => idleHolds(slot, SET_UP) && kind.test(slot.path);
    const copies = project.teardown ? await this.filesToCopy() : [];
    for (let due = pool.idle().find(isDue); due && project.teardown; due = pool.idle().find(isDue)) {
      const slot = pool.wake(due);
      const setUp = new SetUp(host, project, this.#placeOf(slot, copies, job), job);
      await setUp
        .tearDown()
        .then(() => setUp.removeCopies())
        .finally(() => giveBack(slot));
    }
    trimSlots(host.home);
  }

  filesToCopy(): Promise<string[]> {
    this.#copies ??= untrackedFiles(this.project.repo, this.project.copy);
    return this.#copies;
  }

  /** Of a slot's name. What confined commands have left must never run with less confinement. */
  async #suffix(): Promise<string> {
    const { sandbox: mode, env } = this.project;
    if (mode === "off") return "";
    return (await mechanismFor(mode, env)) ? "-sandbox" : "-scratch";
  }

  #placeOf(slot: Slot, copies: readonly string[], { log }: Job, more: Env = {}): Place {
    // Without its .git, Git would look in the folders above, and the user's home may be a repository.
    const own = { FOREMAN_WORKER: String(slot.number), GIT_CEILING_DIRECTORIES: slot.path };
    const env = { ...withoutGitLocation(this.project.env), ...own, ...more };
    return { slot, copies, env, tree: this.workTreeIn(slot, log) };
  }
}

/** The checkout that a workspace was made for; null for any other folder. */
export async function originOfWorkspace(home: Home, folder: string): Promise<string | null> {
  const root = await realOrSame(home.workspaces);
  const [pool = "", slot = ""] = path.relative(root, folder).split(path.sep);
  return isInside(root, folder) ? readIfPresent(path.join(root, pool, slot, ORIGIN)) : null;
}
