import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import path from "node:path";
import { text } from "node:stream/consumers";

const UNSEARCHED = new Set([".git", "node_modules", ".venv", ".tox", ".yarn"]);

/** The absolute paths of the files under `folder`, without dependency folders and without following links. */
export async function listFiles(folder: string): Promise<string[]> {
  // Tests leave unreadable folders behind, and servers that are shutting down remove theirs.
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const lists = await Promise.all(
    entries.map((entry) => {
      const file = path.join(folder, entry.name);
      if (entry.isDirectory()) return UNSEARCHED.has(entry.name) ? [] : listFiles(file);
      return entry.isFile() ? [file] : [];
    }),
  );
  return lists.flat();
}

/** The last `bytes` bytes of a file. */
export async function readTail(file: string, bytes: number): Promise<string> {
  const { size } = await stat(file);
  return text(createReadStream(file, { start: Math.max(0, size - bytes) }));
}
