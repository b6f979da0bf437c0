// One workspace installs for each set of manifests, and the others get copies. The original of those lies in a pool of
// its own, where no command has ever run.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { messageOf } from "../../shared/protocol/errors.ts";
import { isPlainInstall } from "../ecosystems/installs.ts";
import { exactPattern } from "../git/snapshot.ts";
import { remove } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import type { Job } from "../host/work-log.ts";
import { scratchHomeOf } from "../sandbox/site.ts";
import { copyEntries, type Mentions, mentionsIn, renameIn } from "./copy-install.ts";
import { type Install, installIn } from "./install.ts";
import type { Place } from "./place.ts";
import { discardSlot, giveBack, idleHolds, idlePathOf, type Slot, touchIdle, WorkspacePool } from "./pool.ts";
import type { Project } from "./project.ts";

/** Written last, so that an original which has it is whole. */
const CONTENTS = "contents.json";
/** For one repository: the tip's manifests, and those of a card or two that change them. */
const KEPT_ORIGINALS = 3;

interface Contents {
  install: Install;
  /** What set-up made, relative to the slot. */
  entries: string[];
  mentions: Mentions;
}

interface Need<T> {
  /** As `installKey` gives it. */
  key: string;
  tree: string;
  install(): Promise<T>;
  /** Takes a copy as the workspace's own install. */
  adopt(copied: Install): Promise<T>;
}

/** The installs that were found unfit to copy, so that nobody waits for another's. */
const unshared = new Set<string>();

export class SharedInstalls {
  readonly #pool: WorkspacePool;

  constructor(
    private readonly host: Host,
    private readonly project: Project,
    /** With `mayOffer`, no agent has been in the workspace. The `suffix` keeps apart what was confined differently. */
    private readonly own: { place: Place; suffix: string; mayOffer: boolean },
  ) {
    this.#pool = new WorkspacePool(host.home, project.repo.root, "-installs");
  }

  async provide<T>({ key, tree, install, adopt }: Need<T>, job: Job): Promise<T> {
    const kind = key.slice(0, 16) + this.own.suffix;
    const name = `${this.#pool.folder} ${kind}`;
    // What needs tearing down was made outside the workspace.
    if (this.project.teardown) return install();

    const leave = await this.host.mutex.take(name, job.signal);
    const original = this.#pool.idle().find((slot) => slot.path.endsWith(`-${kind}`) && idleHolds(slot, CONTENTS));
    if (!original && this.own.mayOffer && !unshared.has(name)) {
      try {
        const result = await install();
        if (!(await this.#offer(kind, tree).catch((error: unknown) => note(job, error)))) unshared.add(name);
        return result;
      } finally {
        leave();
      }
    }
    leave();
    const copied = original && (await this.#copy(original, job).catch((error: unknown) => note(job, error)));
    return copied ? adopt(copied) : install();
  }

  async #copy(original: Slot, job: Job): Promise<Install> {
    const { slot } = this.own.place;
    const folder = idlePathOf(original);
    const { install, entries, mentions }: Contents = JSON.parse(readFileSync(path.join(folder, CONTENTS), "utf8"));
    touchIdle(original);
    job.log.heading(`set-up: a copy of what \`${install.command || install.extra}\` installed`);
    await copyEntries(folder, slot.path, entries, async () => {
      // It may have been discarded meanwhile, and then the copy may lack files.
      if (!idleHolds(original, CONTENTS)) throw new Error("The original is gone.");
      await renameIn(slot.path, mentions);
    });
    return install;
  }

  /** Keeps the install that the workspace has just made, if a copy of it would be as good. */
  async #offer(kind: string, tree: string): Promise<boolean> {
    const { slot, tree: workTree, copies } = this.own.place;
    const install = installIn(slot);
    if (!install || !(await this.#isSelfContained(install, tree))) return false;
    const inSlot = (file: string): string => path.relative(slot.path, path.resolve(workTree.folder, file));
    const made = [...(await workTree.untracked(copies.map(exactPattern))), scratchHomeOf({ state: slot.path })];
    const entries = made.map(inSlot).filter((entry) => existsSync(path.join(slot.path, entry)));
    const mentions = await mentionsIn(slot.path, entries);
    if (!mentions) return false;

    const original = this.#pool.take(kind, () => false);
    try {
      await copyEntries(slot.path, original.path, entries, async () => {
        // They hold keys, and may lie in a folder that set-up wrote to as well.
        for (const file of copies) await remove(path.join(original.path, inSlot(file)));
      });
      writeFileSync(
        path.join(original.path, CONTENTS),
        JSON.stringify({ install, entries, mentions } satisfies Contents),
      );
    } catch (error) {
      discardSlot(original);
      throw error;
    }
    giveBack(original);
    for (const old of this.#pool.idle().slice(KEPT_ORIGINALS)) discardSlot({ ...old, path: idlePathOf(old) });
    return true;
  }

  /** Whether all that the set-up did for this workspace is in its dependency folders and its scratch home. */
  async #isSelfContained({ command, extra, refresh, folders }: Install, tree: string): Promise<boolean> {
    const { repo, sandbox } = this.project;
    const whole = `${command}\n${extra}`;
    const hasWrittenBeside = readdirSync(path.dirname(this.own.place.tree.folder)).length > 1;
    if (refresh === "all" || Object.keys(folders).length === 0 || hasWrittenBeside) return false;
    if (sandbox === "off" && !isPlainInstall(whole)) return false;
    // With these, each workspace may be making a database of its own.
    return !/FOREMAN_(WORKER|PORT)/.test(whole) && !(await repo.holds(tree, "FOREMAN_WORKER"));
  }
}

/** A copy only saves time, so one that fails is no fault. */
function note(job: Job, error: unknown): null {
  job.log.write(`The install could not be copied. ${messageOf(error)}`);
  return null;
}
