// What package managers read and write.

import path from "node:path";
import picomatch from "picomatch";
import type { Env } from "../../shared/util/env.ts";
import { plain } from "../../shared/util/text.ts";
import { simpleCommands } from "../host/shell-words.ts";
import { fromAll } from "./all.ts";
import type { ProjectFiles } from "./common/files.ts";
import { anyOf } from "./common/patterns.ts";
import type { Installs, LockRule } from "./ecosystem.ts";
import { listFiles } from "./list-files.ts";

const INSTALLS = fromAll(({ installs }) => installs);

/** Gitignore patterns of what set-up installs into a workspace, which survives between its uses. */
export const DEPENDENCY_FOLDERS: readonly string[] = INSTALLS.flatMap(({ folders = [] }) => folders);

/** The names of those that are also looked for in every folder above a file, and that a fixture may bring along. */
export const PACKAGE_FOLDERS: readonly string[] = INSTALLS.flatMap(({ packageFolder }) => packageFolder ?? []);

export const SET_UP_VARIABLES: Env = Object.assign({}, ...INSTALLS.map(({ variables }) => variables));

export const LOCK_RULES: readonly LockRule[] = INSTALLS.flatMap(({ locks }) => locks ?? []);

const MANIFEST_ENDS = INSTALLS.map((installs) => ({ installs, matches: picomatch(installs.manifests, { dot: true }) }));
const isInstallCommand = anyOf(INSTALLS.flatMap(({ commands = [] }) => commands));

/** Those of the ecosystem of which this file is a manifest or a lock file. */
export function installsOf(file: string): Installs | undefined {
  const ends = [-1, -2].map((start) => file.split("/").slice(start).join("/"));
  return MANIFEST_ENDS.find(({ matches }) => ends.some((end) => matches(end)))?.installs;
}

export function isManifest(file: string): boolean {
  return installsOf(file) !== undefined;
}

export function isInstallInput(file: string): boolean {
  return isManifest(file) || INSTALLS.some(({ inputs }) => inputs?.test(file));
}

/** Whether a file that an install has written among the source depends on no source, and so cannot go stale. */
export function isLastingFile(file: string): boolean {
  return INSTALLS.some(({ lastingFiles }) => lastingFiles?.test(file));
}

/** Whether set-up brings a program along, whatever the manifests say. */
export function isProvided(program: string, paths: readonly string[]): boolean {
  return INSTALLS.some(({ provides }) => provides?.(program, paths));
}

/** The packages that a manifest names, or none if it is no manifest or cannot be read. */
export function dependenciesIn(file: string, text: string): string[] {
  try {
    return INSTALLS.map((installs) => installs.dependenciesIn?.(path.basename(file), text)).find(Boolean) ?? [];
  } catch {
    return [];
  }
}

/** Whether a set-up command only installs dependencies, so that a change of source cannot make its work stale. */
export function isPlainInstall(setup: string): boolean {
  return simpleCommands(setup).every(([program = "", ...args]) =>
    isInstallCommand([program.replace(/.*\//, ""), ...args].join(" ")),
  );
}

/** The steps of a set-up that generate code, such as `npx prisma generate`, with those that lead to their folder. */
export function generatorsIn(setup: string): string | null {
  const steps = setup.split(/\s*(?:&&|\n)\s*/);
  const generates = (step: string): boolean => /generate|codegen|\bprotoc\b/.test(step) && !isPlainInstall(step);
  if (!steps.some(generates) || /[();|]/.test(setup)) return null;
  return steps.filter((step) => generates(step) || /^(cd|\.|source|export) /.test(step)).join(" && ");
}

/** The commands that run the project's own install scripts, as `setup` does, without installing anything. */
export async function ownScriptsOf(files: ProjectFiles, setup: string, pkg = "."): Promise<string[]> {
  const commands = await Promise.all(INSTALLS.map(({ ownScripts }) => ownScripts?.(files, setup, pkg)));
  return commands.flatMap((command) => command ?? []);
}

/** The links among a workspace's installed packages that lead to source in the user's checkout, relative to `root`. */
export async function foreignLinks(root: string, checkout: string): Promise<string[]> {
  const files = await listFiles(root);
  return (await Promise.all(INSTALLS.map((installs) => installs.foreignLinks?.(root, checkout, files) ?? []))).flat();
}

/** A command's output from where it tells of a failed download, if it does. */
export function failedDownloadIn(output: string): string | null {
  const text = plain(output);
  const patterns = INSTALLS.flatMap(({ failedDownloads = [] }) => failedDownloads);
  const found = patterns.map((pattern) => pattern.exec(text)).find(Boolean);
  return found ? text.slice(found.index).trim() : null;
}
