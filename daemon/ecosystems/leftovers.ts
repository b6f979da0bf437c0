// What tools leave among the source.

import path from "node:path";
import { fromAll } from "./all.ts";

const LEFTOVERS = fromAll(({ leftovers }) => leftovers);

/** Gitignore patterns of untracked files that are never committed, whatever .gitignore says. */
export const TOOL_CACHES: readonly string[] = LEFTOVERS.flatMap(({ caches = [] }) => caches);

/** The names of folders that hold only other people's code, and are too large to look through. */
export const UNSEARCHED: readonly string[] = LEFTOVERS.flatMap(({ unsearched = [] }) => unsearched);

/** Globs for what runners and bundlers keep among the dependencies. */
export const CACHES_AMONG_DEPENDENCIES: readonly string[] = LEFTOVERS.flatMap(
  ({ amongDependencies = [] }) => amongDependencies,
);

export function isToolLog(file: string): boolean {
  return LEFTOVERS.some(({ logs }) => logs?.test(path.basename(file)));
}

/** The folders of output that these files show, whose names source may have too. Each ends in a slash. */
export function builtFoldersAmong(files: readonly string[]): string[] {
  const patterns = LEFTOVERS.flatMap(({ builtFolder }) => builtFolder ?? []);
  return [...new Set(files.flatMap((file) => patterns.flatMap((pattern) => pattern.exec(file)?.[1] ?? [])))];
}
