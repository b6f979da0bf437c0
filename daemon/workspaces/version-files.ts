// Installing a package often writes its version into a module that the package imports.
// That comes from tags and not from source, so unlike other generated files it cannot go stale, and is kept with the install.

import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { isLastingFile } from "../ecosystems/installs.ts";
import { staysInside } from "../host/files.ts";

/** The version files among those that an install has `made`, each with its text. */
export async function readVersionFiles(root: string, made: readonly string[]): Promise<Record<string, string>> {
  const texts: Record<string, string> = {};
  for (const file of made.filter(isLastingFile)) texts[file] = await readFile(path.join(root, file), "utf8");
  return texts;
}

/** Puts them back where the tree has their folder and no such file of its own, and gives those. */
export async function restoreVersionFiles(root: string, texts: Record<string, string> = {}): Promise<string[]> {
  const restored = [];
  for (const [file, text] of Object.entries(texts)) {
    const target = path.join(root, file);
    if (existsSync(target) || !existsSync(path.dirname(target)) || !(await staysInside(root, target))) continue;
    await writeFile(target, text);
    restored.push(file);
  }
  return restored;
}
