import { type Dirent, readdirSync } from "node:fs";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { readIfPresent } from "../host/files.ts";
import type { ProjectFiles } from "./common/files.ts";
import { UNSEARCHED } from "./leftovers.ts";

/** Folders are read synchronously, which is several times quicker, for this long at a stretch. */
const SLICE_MS = 5;
/** The absolute paths of the files under `folder`, without dependency folders and without following links. */
export async function listFiles(root: string): Promise<string[]> {
  const files: string[] = [];
  const folders: string[] = [root];
  let pausedAt = performance.now();
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      if (entry.isFile()) files.push(`${folder}/${entry.name}`);
      else if (entry.isDirectory() && !UNSEARCHED.includes(entry.name)) folders.push(`${folder}/${entry.name}`);
    }
    if (performance.now() - pausedAt < SLICE_MS) continue;
    await setImmediate();
    pausedAt = performance.now();
  }
  return files;
}

/** Tests leave unreadable folders behind, and servers that are shutting down remove theirs. */
function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** `files` are those that `listFiles` gives for `root`. */
export function filesIn(root: string, files: readonly string[]): ProjectFiles {
  return {
    paths: files.map((file) => file.slice(root.length + 1)),
    read: async (file) => (await readIfPresent(path.join(root, file))) ?? "",
  };
}
