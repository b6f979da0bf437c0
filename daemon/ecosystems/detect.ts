// The commands that set a project up, test it and format it, as its files suggest.

import path from "node:path";
import { fromAll } from "./all.ts";
import type { Part, ProjectFiles } from "./common/files.ts";
import { isBesideProduct, within } from "./common/files.ts";
import { foldersAbove, inFolder, wayFrom } from "./common/folders.ts";
import { packageParts } from "./common/monorepo.ts";
import type { Projects } from "./ecosystem.ts";
import { isManifest } from "./installs.ts";

const PROJECTS = fromAll(({ projects }) => projects);

/** The command that installs a project's dependencies and writes no lock file; null if there are none. It runs in `pkg`. */
export async function detectSetup(files: ProjectFiles, pkg = "."): Promise<string | null> {
  const parts = (await partsFor(files, pkg)).filter(({ setup }) => setup.length > 0);
  return parts.map(({ folder, setup }) => inFolder(folder, setup.join(" && "))).join(" && ") || null;
}

/** The command that runs all of the tests of a project, or of its package `pkg`; null if none is known. */
export async function detectSweep(files: ProjectFiles, pkg = "."): Promise<string | null> {
  const sweeps = (await partsFor(files, pkg)).flatMap(({ folder, sweep }) => (sweep ? inFolder(folder, sweep) : []));
  if (sweeps.length > 1) {
    // Not `&&`: a part that already fails must not hide the others from the baseline.
    return `failed=0; ${sweeps.map((sweep) => `${sweep} || failed=1; `).join("")}exit $failed`;
  }
  if (sweeps[0]) return sweeps[0];
  const last = await Promise.all(PROJECTS.map(({ lastSweep }) => lastSweep?.(within(files, pkg))));
  return last.find(Boolean) ?? null;
}

/** A command that runs the project's lint fixes and then its formatter; null if it has neither. */
export async function detectFormat(files: ProjectFiles, pkg = "."): Promise<string | null> {
  const commands = await Promise.all(PROJECTS.map(({ format }) => format?.(within(files, pkg)) ?? []));
  // Not `&&`: a linter fails on what it cannot fix.
  return commands.flat().join("; ") || null;
}

/** Their folders are relative to `pkg`. One that holds no project belongs to the nearest project above it. */
export async function partsFor(files: ProjectFiles, pkg: string): Promise<Part[]> {
  const isProject = (folder: string): boolean =>
    within(files, folder).paths.some((file) => !file.includes("/") && isManifest(file));
  const isPlainFolder = pkg !== "." && !within(files, pkg).paths.some(isManifest);
  const home = (isPlainFolder && foldersAbove(pkg).find(isProject)) || pkg;
  const found = await Promise.all(
    PROJECTS.map((projects) => packageParts(files, home, (own) => partsIn(own, projects), projects.workspace)),
  );
  return found.flat().map((part) => ({ ...part, folder: wayFrom(pkg, `${home}/${part.folder}`) }));
}

async function partsIn(files: ProjectFiles, { parts, partsWithoutManifest }: Projects): Promise<Part[]> {
  const marks = files.paths.filter((file) => PROJECTS.some((one) => one.marks?.test(path.posix.basename(file))));
  // A site or a benchmark counts only where it is all that there is.
  const hasProduct = marks.some((file) => !isBesideProduct(file));
  const found = ((await parts?.(files)) ?? []).filter(({ folder }) => !hasProduct || !isBesideProduct(`${folder}/`));
  // A stray script in a project of another language must not become its sweep.
  if (found.length > 0 || marks.some((file) => !file.includes("/"))) return found;
  return (await partsWithoutManifest?.(files)) ?? [];
}
