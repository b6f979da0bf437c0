// What a workspace's set-up has left in it, and whether that is still what a new set-up would give.

import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { execa } from "execa";
import { parseJson } from "../../shared/util/json.ts";
import { digest } from "../../shared/util/paths.ts";
import { isInstallInput } from "../ecosystems/installs.ts";
import { CACHES_AMONG_DEPENDENCIES } from "../ecosystems/leftovers.ts";
import { filesIn } from "../ecosystems/list-files.ts";
import { runtimeFiles } from "../ecosystems/runtimes.ts";
import { nullIfMissing } from "../host/files.ts";
import { simpleCommands } from "../host/shell-words.ts";
import type { Slot } from "./pool.ts";
import type { Project } from "./project.ts";

/** Kept in the slot. It is written last, so that its time is that of the install. */
export interface Install {
  /** A digest of all that it was made from. */
  key: string;
  /** The project's set-up, and what a plan adds to it. Either may be empty. */
  command: string;
  extra: string;
  /** What runs at every use, as what it makes depends on the tree: both of those, or only their code generators. */
  refresh: "all" | { scripts: string } | null;
  /** The text of each version file that the install wrote among the source. */
  versions?: Record<string, string>;
  /** Each dependency folder, with the packages in it. */
  folders: Record<string, string>;
}

function fileOf(slot: Slot): string {
  return path.join(slot.path, "install.json");
}

export function installIn(slot: Slot): Install | null {
  return existsSync(fileOf(slot)) ? (parseJson(readFileSync(fileOf(slot), "utf8")) as Install) : null;
}

export function isEmptyInstall(install: Install | null): boolean {
  return install !== null && !install.command && !install.extra;
}

export function forgetInstall(slot: Slot): void {
  rmSync(fileOf(slot), { force: true });
}

export function recordInstall(slot: Slot, install: Omit<Install, "folders">, folders: readonly string[]): Install {
  const record = { ...install, folders: Object.fromEntries(folders.map((folder) => [folder, packagesIn(folder)])) };
  writeFileSync(fileOf(slot), JSON.stringify(record));
  return record;
}

/** `files` are the checkout's. Native modules are built for one version of their runtime, so that counts too. */
export async function installKey(
  { setup, extraSetup, env, package: pkg = "." }: Project,
  root: string,
  files: readonly string[],
): Promise<string> {
  const named = new Set(
    simpleCommands(`${setup ?? ""}\n${extraSetup ?? ""}`).flatMap((words) =>
      words.map((word) => path.resolve(root, pkg, word)),
    ),
  );
  const inputs = files.filter((file) => isInstallInput(file) || named.has(file)).sort();
  const digests = await Promise.all(
    inputs.map(async (file) => digest((await readFile(file).catch(nullIfMissing)) ?? "")),
  );
  const names = inputs.map((file) => path.relative(root, file));
  const runtimes = await runtimeFiles(filesIn(root, files), pkg, env);
  return digest(JSON.stringify([setup, extraSetup, pkg, runtimes, names, digests]));
}

/** Whether anything has changed the dependency folders since the install. */
export async function isUntouched(slot: Slot, { folders }: Install): Promise<boolean> {
  const paths = Object.keys(folders);
  if (paths.some((folder) => packagesIn(folder) !== folders[folder])) return false;
  if (paths.length === 0) return true;
  const skipped = CACHES_AMONG_DEPENDENCIES.flatMap((name) => ["-name", name, "-prune", "-o"]);
  const newer = ["-newer", fileOf(slot), "-print", "-quit"];
  const { failed, stdout } = await execa("/usr/bin/env", ["find", ...paths, "-mindepth", "1", ...skipped, ...newer], {
    reject: false,
  });
  return !failed && stdout === "";
}

/** A folder's own time changes with each cache that is put there, so its names are compared instead. */
function packagesIn(folder: string): string {
  return existsSync(folder)
    ? digest(
        readdirSync(folder)
          .filter((name) => !name.startsWith("."))
          .join(),
      )
    : "";
}
