// What the ecosystems share in reading migrations.

import path from "node:path";
import { some } from "../../../shared/util/text.ts";
import type { ProjectFiles } from "./files.ts";
import { isBesideProduct, isInTestFolder } from "./files.ts";
import { foldersAbove } from "./folders.ts";

/** The first group of each path that matches, once each, without the folders of tests and examples. */
export function migrationFolders({ paths }: ProjectFiles, pattern: RegExp): string[] {
  const own = paths.filter((file) => pattern.test(file) && !isInTestFolder(file) && !isBesideProduct(file));
  return [...new Set(own.map((file) => pattern.exec(file)?.[1] ?? "."))];
}

export interface Revision {
  id: string;
  /** Those that it comes after. */
  parents: string[];
}

/** For migrations that each name the ones before them. `link` is what such a name is called. */
export function chainFaults(folder: string, revisions: readonly Revision[], link: string): string[] {
  const ids = revisions.map(({ id }) => id);
  const followed = new Set(revisions.flatMap(({ parents }) => parents));
  const repeated = ids.filter((id, index) => ids.indexOf(id) !== index);
  const missing = [...followed].filter((id) => !ids.includes(id));
  const ends = ids.filter((id) => !followed.has(id));
  const faults = [
    ...repeated.map((id) => `Two migrations in ${folder} are called ${id}. Give the new one another name.`),
    ...missing.map((id) => `A migration in ${folder} comes after ${id}, which does not exist. Correct its ${link}.`),
  ];
  if (ends.length > 1 && faults.length === 0)
    faults.push(
      `The migrations in ${folder} have ${ends.length} ends: ${some(ends.sort())}. Set the ${link} of the new one to the other end.`,
    );
  return faults;
}

/** Whether the project in `folder`, or one around it, names a driver for PostgreSQL. */
export async function usesPostgres(
  files: ProjectFiles,
  folder: string,
  manifest: RegExp,
  driver: RegExp,
): Promise<boolean> {
  const folders = [folder, ...foldersAbove(folder)];
  const manifests = files.paths.filter((file) => folders.includes(path.posix.dirname(file)) && manifest.test(file));
  return (await Promise.all(manifests.map((file) => files.read(file)))).some((text) => driver.test(text));
}

/** The nearest of `folder` and those above it that holds a file of this name. */
export function nearestWith({ paths }: ProjectFiles, folder: string, name: RegExp): string | undefined {
  const holders = paths.filter((file) => name.test(path.posix.basename(file))).map((file) => path.posix.dirname(file));
  return [folder, ...foldersAbove(folder)].find((one) => holders.includes(one));
}
