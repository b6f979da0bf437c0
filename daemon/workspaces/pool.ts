// The folders in which workspaces live. They are kept, with their installs, across runs and restarts. An idle one has
// another name, so that a path which leaked from it into a commit leads nowhere.

import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, statSync, utimesSync } from "node:fs";
import path from "node:path";
import type { Home } from "../../shared/util/paths.ts";
import { digest } from "../../shared/util/paths.ts";
import { bytesOnDisk } from "../host/disk.ts";
import { discard } from "../host/files.ts";
import { cachesOf } from "../sandbox/scratch-home.ts";

const IDLE = ".idle";
/** For all repositories together. */
const KEPT_IDLE = 12;
const KEPT_BYTES = 10 * 2 ** 30;
const KEPT_DOWNLOAD_BYTES = 20 * 2 ** 30;
/** Written into a slot while an executor is at work there, and removed once that work is committed. */
export const OCCUPANT = "occupant.json";
/** In a slot whose set-up has yet to be torn down. */
export const SET_UP = "set-up";

/** A workspace's folder: its checkout, and beside that whatever lasts as long as it does. */
export interface Slot {
  path: string;
  /** From 1, and the only one with that number among its repository's. */
  number: number;
}

export class WorkspacePool {
  /** For one repository. */
  readonly folder: string;

  /** A pool with a `suffix` lies beside the main one, and takes none of its numbers. */
  constructor(home: Home, repoRoot: string, suffix = "") {
    this.folder = poolFolderOf(home, repoRoot) + suffix;
  }

  /** The most recently used idle slot of this kind that `fits`, or else a new one. Synchronous, so no two get the same. */
  take(kind: string, fits: (slot: Slot) => boolean): Slot {
    mkdirSync(this.folder, { recursive: true });
    const idle = this.idle().find((slot) => slot.path.endsWith(`${slot.number}-${kind}`) && fits(slot));
    if (idle) return this.wake(idle);
    const taken = readdirSync(this.folder).map((name) => Number.parseInt(name, 10));
    let number = 1;
    while (taken.includes(number)) number += 1;
    mkdirSync(path.join(this.folder, `${number}-${kind}`));
    return { path: path.join(this.folder, `${number}-${kind}`), number };
  }

  /** By the paths that they have when in use, newest first. */
  idle(): Slot[] {
    return slotsIn([this.folder]).flatMap((slot) =>
      isIdle(slot) ? { ...slot, path: slot.path.slice(0, -IDLE.length) } : [],
    );
  }

  wake(slot: Slot): Slot {
    renameSync(slot.path + IDLE, slot.path);
    return slot;
  }
}

export function poolFolderOf(home: Home, repoRoot: string): string {
  mkdirSync(home.workspaces, { recursive: true, mode: 0o700 });
  return path.join(realpathSync(home.workspaces), `${checkoutName(repoRoot)}-${digest(repoRoot).slice(0, 8)}`);
}

/** Apart from the slot's own files, whatever the project is called. */
export const CHECKOUT_PARENT = "in";

/** Some tools take a project's name from its folder. */
export function checkoutName(repoRoot: string): string {
  return path.basename(repoRoot).replace(/^\.+/, "") || "project";
}

/** One that holds work which could not be committed stays as it is. */
export function giveBack(slot: Slot): void {
  if (!existsSync(slot.path) || holdsWork(slot)) return;
  utimesSync(slot.path, new Date(), new Date());
  renameSync(slot.path, slot.path + IDLE);
}

export function isIdle(slot: Slot): boolean {
  return slot.path.endsWith(IDLE);
}

/** For a slot that `idle` gave. */
export function idleHolds(slot: Slot, name: string): boolean {
  return existsSync(path.join(idlePathOf(slot), name));
}

export function idlePathOf(slot: Slot): string {
  return slot.path + IDLE;
}

/** Counts as a use of an idle slot, so that it is kept longer. */
export function touchIdle(slot: Slot): void {
  utimesSync(idlePathOf(slot), new Date(), new Date());
}

export function holdsWork(slot: Slot): boolean {
  return existsSync(path.join(slot.path, OCCUPANT));
}

/** Those of every repository, newest first. */
export function allSlots(home: Home): (Slot & { usedAt: Date })[] {
  return slotsIn(entriesOf(home.workspaces).map((name) => path.join(realpathSync(home.workspaces), name)));
}

/** It loses its name at once, and its files in the background. */
export function discardSlot(slot: Pick<Slot, "path">): void {
  const trash = path.join(path.dirname(slot.path), `trash-${crypto.randomUUID()}`);
  renameSync(slot.path, trash);
  discard(trash);
}

/** One that has yet to be torn down is left for that. */
export function trimSlots(home: Home): void {
  for (const slot of allSlots(home).filter(isIdle).slice(KEPT_IDLE))
    if (!existsSync(path.join(slot.path, SET_UP))) discardSlot(slot);
}

/** By a slot's path: its size, as it was after the use at that time. */
const sizes = new Map<string, { usedAtMs: number; bytes: number }>();

/** Keeps the newest idle slots that fit into the limit, and the very newest in any case. */
export async function trimSlotsBySize(home: Home, limitBytes = KEPT_BYTES): Promise<void> {
  let total = 0;
  for (const [index, slot] of allSlots(home).filter(isIdle).entries()) {
    const usedAtMs = slot.usedAt.getTime();
    if (sizes.get(slot.path)?.usedAtMs !== usedAtMs)
      sizes.set(slot.path, { usedAtMs, bytes: await bytesOnDisk(slot.path) });
    total += sizes.get(slot.path)?.bytes ?? 0;
    const isStillIdle = statSync(slot.path, { throwIfNoEntry: false })?.mtime.getTime() === usedAtMs;
    if (index > 0 && total > limitBytes && isStillIdle && !existsSync(path.join(slot.path, SET_UP))) discardSlot(slot);
  }
}

/**
 * Empties the download caches once they pass the limit. Installs rely on them, so the workspaces go too, and nothing goes
 * while one is in use. `hasOtherUsers` tells of agents that work outside the pool.
 */
export async function trimDownloads(
  home: Home,
  hasOtherUsers: () => Promise<boolean>,
  limitBytes = KEPT_DOWNLOAD_BYTES,
): Promise<void> {
  const caches = cachesOf(home);
  if ((await bytesOnDisk(caches)) <= limitBytes || (await hasOtherUsers())) return;
  // Nothing is awaited from here on, so no slot is taken meanwhile.
  const slots = allSlots(home);
  if (slots.some((slot) => !isIdle(slot) || existsSync(path.join(slot.path, SET_UP)))) return;
  for (const slot of slots) discardSlot(slot);
  for (const name of entriesOf(caches)) if (!name.startsWith("trash-")) discardSlot({ path: path.join(caches, name) });
}

/** At start-up, when none is in use. */
export function recoverSlots(home: Home): void {
  for (const slot of allSlots(home)) if (!isIdle(slot)) giveBack(slot);
  for (const pool of entriesOf(home.workspaces).map((name) => path.join(home.workspaces, name)))
    for (const name of entriesOf(pool)) if (name.startsWith("trash-")) discard(path.join(pool, name));
}

function slotsIn(pools: readonly string[]): (Slot & { usedAt: Date })[] {
  const paths = pools.flatMap((pool) =>
    entriesOf(pool).flatMap((name) => (/^\d+-/.test(name) ? path.join(pool, name) : [])),
  );
  return paths
    .map((one) => ({ path: one, number: Number.parseInt(path.basename(one), 10), usedAt: statSync(one).mtime }))
    .sort((a, b) => b.usedAt.getTime() - a.usedAt.getTime());
}

function entriesOf(folder: string): string[] {
  return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
}
