// The commands that a project has given names: package scripts and recipes.

import path from "node:path";
import { simpleCommands } from "../host/shell-words.ts";
import { fromAll } from "./all.ts";
import type { Scripts } from "./common/commands.ts";
import type { ProjectFiles } from "./common/files.ts";

const SCRIPTS = fromAll(({ scripts }) => scripts);

function ofKind(kind: Scripts["kind"]): Scripts[] {
  return SCRIPTS.filter((scripts) => scripts.kind === kind);
}

export function definesScripts(file: string): boolean {
  return SCRIPTS.some(({ isFile }) => isFile(file));
}

/** Whether a file defines the targets of make or a tool like it. */
export function holdsRecipes(file: string): boolean {
  return ofKind("recipes").some(({ isFile }) => isFile(file));
}

/** The name and the body of each script or recipe in a file. */
export function scriptsDefinedIn(file: string, text: string): [name: string, body: string][] {
  return SCRIPTS.flatMap(({ isFile, read }) => (isFile(file) ? read(text) : []));
}

/** The bodies of the scripts of the package in `folder`, by their names. */
export async function packageScriptsIn(files: ProjectFiles, folder = "."): Promise<Record<string, string>> {
  const manifests = files.paths.filter(
    (file) => path.posix.dirname(file) === folder && definesScripts(file) && !holdsRecipes(file),
  );
  const lists = await Promise.all(manifests.map(async (file) => scriptsDefinedIn(file, await files.read(file))));
  return Object.fromEntries(lists.flat());
}

/** The words that a command hands to a package manager, among which are the package scripts that it calls. */
export function packageScriptsOf(command: string): string[] {
  return simpleCommands(command).flatMap((words) => ofKind("package").flatMap(({ namedIn }) => namedIn(words)));
}

/** The words of a call to make or a tool like it; none for any other command. */
export function recipeWordsIn(words: readonly string[]): readonly string[] {
  return ofKind("recipes").flatMap(({ namedIn }) => namedIn(words));
}

/** The script that a command surely asks for, and the file that has to define it. */
export function scriptAskedFor(words: readonly string[]): { name: string; file: string } | null {
  return SCRIPTS.map(({ askedFor }) => askedFor?.(words)).find(Boolean) ?? null;
}
