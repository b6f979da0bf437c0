import { createReadStream, type Dirent, readdirSync } from "node:fs";
import { stat } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";

/** Folders are read synchronously, which is several times quicker, for this long at a stretch. */
const SLICE_MS = 5;
const UNSEARCHED = new Set([".git", "node_modules", ".venv", ".tox", ".yarn"]);

/** The absolute paths of the files under `folder`, without dependency folders and without following links. */
export async function listFiles(root: string): Promise<string[]> {
  const files: string[] = [];
  const folders: string[] = [root];
  let pausedAt = performance.now();
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      if (entry.isFile()) files.push(`${folder}/${entry.name}`);
      else if (entry.isDirectory() && !UNSEARCHED.has(entry.name)) folders.push(`${folder}/${entry.name}`);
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

/** The last `bytes` bytes of a file. */
export async function readTail(file: string, bytes: number): Promise<string> {
  const { size } = await stat(file);
  return text(createReadStream(file, { start: Math.max(0, size - bytes) }));
}
