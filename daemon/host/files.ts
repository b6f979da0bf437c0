import { createReadStream, watchFile as pollFile, unwatchFile, watch } from "node:fs";
import {
  chmod,
  lstat,
  mkdir,
  mkdtemp,
  open,
  readdir,
  readFile,
  readlink,
  realpath,
  rename,
  rm,
  stat,
  writeFile,
} from "node:fs/promises";
import path from "node:path";
import { text } from "node:stream/consumers";
import { execa } from "execa";
import { hasCode } from "../../shared/protocol/errors.ts";

/** For `.catch`: a missing file gives null, and any other failure stays one. */
export function nullIfMissing(error: unknown): null {
  if (hasCode(error, "ENOENT", "ENOTDIR")) return null;
  throw error;
}

export async function readIfPresent(file: string): Promise<string | null> {
  const bytes = await readFile(file).catch(nullIfMissing);
  return bytes && new TextDecoder().decode(bytes);
}

export async function foldersIn(parent: string): Promise<string[]> {
  const entries = (await readdir(parent, { withFileTypes: true }).catch(nullIfMissing)) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => path.join(parent, name));
}

export async function realOrSame(file: string): Promise<string> {
  return (await realpath(file).catch(nullIfMissing)) ?? file;
}

/**
 * Replaces a file in one step, and keeps its mode and any symbolic link to it. `unless` is asked at the last moment,
 * and the result says whether the file was replaced.
 */
export async function replaceFile(
  file: string,
  content: string | Uint8Array,
  { mode, unless }: { mode?: number; unless?: () => Promise<boolean> } = {},
): Promise<boolean> {
  const target = await endOfLinks(file);
  const kept = mode ?? (await stat(target).catch(nullIfMissing))?.mode;
  await mkdir(path.dirname(target), { recursive: true });
  const draft = path.join(path.dirname(target), `.${crypto.randomUUID()}.draft`);
  try {
    await writeFile(draft, content, { mode: kept, flush: true });
    if (kept !== undefined) await chmod(draft, kept);
    if (await unless?.()) return false;
    await rename(draft, target);
    return true;
  } finally {
    await rm(draft, { force: true });
  }
}

/** Unlike `realpath`, it also follows a link to a file that is not there yet. */
async function endOfLinks(file: string): Promise<string> {
  const real = await realpath(file).catch(nullIfMissing);
  if (real) return real;
  // Another writer may have made the file meanwhile.
  if (!(await lstat(file).catch(nullIfMissing))?.isSymbolicLink()) return file;
  return endOfLinks(path.resolve(await realpath(path.dirname(file)), await readlink(file)));
}

/** Only the user can read it. */
export async function writePrivate(file: string, text: string): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
  await replaceFile(file, text, { mode: 0o600 });
}

/** Go's cache, and some tests, leave folders that even their owner may not change. */
export async function remove(target: string): Promise<void> {
  const options = { recursive: true, force: true, maxRetries: 3 };
  await rm(target, options).catch(async (error: unknown) => {
    if (!hasCode(error, "EACCES") || !(await lstat(target)).isDirectory()) throw error;
    await execa("/bin/chmod", ["-R", "u+rwX", target], { reject: false });
    await rm(target, options);
  });
}

const removals = new Set<Promise<unknown>>();

/** Removes a folder in the background: a large worktree takes seconds. One that resists is only litter. */
export function discard(target: string): void {
  const removal = remove(target)
    .catch(() => {})
    .finally(() => removals.delete(removal));
  removals.add(removal);
}

export async function discardsDone(): Promise<void> {
  await Promise.all(removals);
}

export async function inTempFolder<T>(parent: string, work: (folder: string) => Promise<T>): Promise<T> {
  await mkdir(parent, { recursive: true });
  const folder = await mkdtemp(path.join(parent, "tmp-"));
  try {
    return await work(folder);
  } finally {
    await remove(folder);
  }
}

/** Whether `target` is `folder` or lies below it. Both are normalised. */
export function isInside(folder: string, target: string): boolean {
  return target === folder || target.startsWith(folder + path.sep);
}

/** Whether `target`, which need not exist, is still inside the real path `folder` once its links are followed. */
export async function staysInside(folder: string, target: string): Promise<boolean> {
  const end = await endOfLinks(target);
  const real = await realpath(end).catch(nullIfMissing);
  return real ? isInside(folder, real) : staysInside(folder, path.dirname(end));
}

/** Up to `length` bytes from `offset`. A missing file is empty. */
export async function readBytes(file: string, offset: number, length: number): Promise<Buffer> {
  const handle = await open(file).catch(nullIfMissing);
  if (!handle) return Buffer.alloc(0);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, offset);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

/** The start and the end of a file of any size, from `offset` on, in about `limit` bytes. */
export async function readEnds(file: string, limit: number, offset = 0): Promise<string> {
  const size = (await sizeOf(file)) - offset;
  if (size <= limit) return (await readBytes(file, offset, limit)).toString();
  const half = Math.floor(limit / 2);
  const [start, end] = await Promise.all([readBytes(file, offset, half), readBytes(file, offset + size - half, half)]);
  // Half a secret would not be masked, so the words at the cuts go too.
  const head = start.toString().replace(/(?<!\S)\S{1,200}$/, "");
  const tail = end.toString().replace(/^\S{1,200}(?!\S)/, "");
  return `${head}\n[… ${size - Buffer.byteLength(head + tail)} bytes left out …]\n${tail}`;
}

export async function sizeOf(file: string): Promise<number> {
  return (await stat(file).catch(nullIfMissing))?.size ?? 0;
}

export const POLL_MS = 1000;

/** Calls back when a file may have changed, and returns a way to stop. The file may come later. */
export function watchFile(
  file: string,
  onChange: () => void,
  platform: NodeJS.Platform = process.platform,
): () => void {
  return watchIn(path.dirname(file), path.basename(file), onChange, platform);
}

/** The same for a file that is added to a folder. */
export function watchFolder(folder: string, onChange: () => void): () => void {
  return watchIn(folder, null, onChange, process.platform);
}

/**
 * A folder's events are prompt, but on macOS they are not whole: none comes for a file that its writer keeps open, and
 * some are lost whenever any folder's watch starts or ends. So there the size and time are looked at as well.
 */
function watchIn(folder: string, name: string | null, onChange: () => void, platform: NodeJS.Platform): () => void {
  const target = path.join(folder, name ?? "");
  const changed = (): void => onChange();
  const watcher = watch(folder, (_, entry) => (name ?? entry) === entry && changed()).on("error", changed);
  if (platform === "darwin") pollFile(target, { interval: POLL_MS }, changed);
  return () => {
    watcher.close();
    unwatchFile(target, changed);
  };
}

/** The last `bytes` bytes of a file. */
export async function readTail(file: string, bytes: number): Promise<string> {
  const { size } = await stat(file);
  return text(createReadStream(file, { start: Math.max(0, size - bytes) }));
}
