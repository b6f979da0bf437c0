import { existsSync } from "node:fs";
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
import type { Place } from "./place.ts";
import type { Slot } from "./pool.ts";
import {
  CHECKOUT_PARENT,
  checkoutName,
  discardSlot,
  giveBack,
  idleHolds,
  SET_UP,
  trimSlots,
  trimSlotsBySize,
  WorkspacePool,
} from "./pool.ts";
import type { Project } from "./project.ts";
import type { Contents } from "./set-up.ts";
import { envIn, SetUp } from "./set-up.ts";
import { SetupFailed } from "./setup-failed.ts";
import { SharedInstalls } from "./shared-installs.ts";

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

/** By a slot's path: who had it last, and the tree of the commit that it held for them. */
const lastUses = new Map<string, { user: string; tree: string; isReserved: boolean }>();

/** Lends one job workspaces from its repository's pool. */
export class Workspaces {
  readonly pool: WorkspacePool;
  readonly #user: string;
  #copies: Promise<string[]> | undefined;

  constructor(
    private readonly host: Host,
    private readonly project: Project,
    private readonly purpose: Purpose,
    /** Its workspaces are reserved for later jobs that give the same name, until the run closes. */
    private readonly reservedFor?: string,
  ) {
    this.#user = reservedFor ?? crypto.randomUUID();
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
    const use = {
      user: this.#user,
      tree: await project.repo.treeOf(at.head),
      isReserved: this.reservedFor !== undefined,
    };
    const isOwn = ({ path }: Slot): boolean => lastUses.get(path)?.user === use.user;
    const isSameUse = (slot: Slot): boolean => isOwn(slot) && lastUses.get(slot.path)?.tree === use.tree;
    const fits = (slot: Slot): boolean => {
      if (purpose === "fresh") return isSameUse(slot);
      return purpose === "audit" ? isOwn(slot) : !lastUses.get(slot.path)?.isReserved;
    };
    return host.ports.lend(async (port) => {
      job.signal.throwIfAborted();
      const kind = (purpose === "agent" ? "agent" : "proof") + suffix;
      const slot = this.pool.take(kind, fits);
      const place = this.#placeOf(slot, copies, job, { FOREMAN_PORT: String(port) });
      const { folder } = place.tree;
      const isNew = !existsSync(folder);
      const shared =
        purpose === "fresh" || purpose === "audit"
          ? undefined
          : new SharedInstalls(host, project, { place, suffix, mayOffer: purpose === "proof" || isNew });
      const setUp = new SetUp(host, project, place, job, shared);
      const isTrusted = purpose !== "agent" && isSameUse(slot);
      lastUses.set(slot.path, use);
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

  /** A checkout with nothing installed. `run` runs a command there as a set-up would be, and says whether it succeeded. */
  async withBareCheckout<T>(
    commit: string,
    job: Job,
    work: (folder: string, run: (command: string) => Promise<boolean>) => Promise<T>,
  ): Promise<T> {
    const [copies, suffix] = [await this.filesToCopy(), await this.#suffix()];
    const slot = this.pool.take(`bare${suffix}`, () => false);
    const place = this.#placeOf(slot, copies, job);
    const setUp = new SetUp(this.host, this.project, place, job);
    try {
      await setUp.fill({ head: commit, tree: commit }, []);
      return await work(place.tree.folder, async (command) => (await setUp.exec("lock file", command)) === null);
    } finally {
      discardSlot(slot);
    }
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
    for (const slot of pool.idle()) if (lastUses.get(slot.path)?.isReserved) lastUses.delete(slot.path);
    trimSlots(host.home);
    // Measuring takes seconds, for which nobody need wait.
    trimSlotsBySize(host.home).catch((err: unknown) => host.log.warn({ err }, "the workspaces could not be measured"));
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
