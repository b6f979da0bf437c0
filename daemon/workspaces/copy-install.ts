// Copies installed files from one slot to another. Some of them name their slot, as the scripts of a Python environment do.

import { lstat, mkdir, readFile, readlink, symlink, writeFile } from "node:fs/promises";
import path from "node:path";
import { execa } from "execa";
import { nullIfMissing, remove, staysInside } from "../host/files.ts";

/** Where the file system can, the copy shares its blocks with the original until one of them is changed. */
const CLONE = process.platform === "darwin" ? "-c" : "--reflink=auto";
/** They name their source only for messages. */
const COMPILED = /\.(pyc|o|a)$/;

/** The files and links that hold a slot's name, relative to that slot. */
export interface Mentions {
  name: string;
  files: string[];
  links: string[];
}

/** The end of its path, which is all that differs within a pool, and which no format has to escape. */
function nameOf(slot: string): string {
  return `${path.dirname(slot).slice(-8)}/${path.basename(slot)}`;
}

/** Null if a binary file is among them, which cannot be given another name. */
export async function mentionsIn(slot: string, entries: readonly string[]): Promise<Mentions | null> {
  const name = nameOf(slot);
  const find = async (...args: string[]): Promise<string[]> => {
    const { stdout, stderr } = await execa("/usr/bin/env", ["find", ...entries, ...args], { cwd: slot, reject: false });
    // Its exit code is also that of a `grep` that found nothing.
    if (stderr) throw new Error(stderr);
    return stdout.split("\0").filter(Boolean);
  };
  const [found, links] = await Promise.all([
    find("-type", "f", "-exec", "grep", "-lF", "--null", "-e", name, "{}", "+"),
    find("-type", "l", "-lname", `*${name}*`, "-print0"),
  ]);
  const files = found.filter((file) => !COMPILED.test(file));
  for (const file of files) if ((await readFile(path.join(slot, file))).includes(0)) return null;
  return { name, files, links };
}

export async function renameIn(slot: string, { name, files, links }: Mentions): Promise<void> {
  const renamed = (text: string): string => text.replaceAll(name, nameOf(slot));
  for (const file of files.map((one) => path.join(slot, one)))
    await writeFile(file, renamed(await readFile(file, "latin1")), "latin1");
  for (const link of links.map((one) => path.join(slot, one))) {
    const target = renamed(await readlink(link));
    await remove(link);
    await symlink(target, link);
  }
}

/** Copies all of the entries and then calls `finish`, or leaves none of them. */
export async function copyEntries(
  from: string,
  to: string,
  entries: readonly string[],
  finish: () => Promise<void>,
): Promise<void> {
  const copied: string[] = [];
  try {
    for (const entry of entries) {
      const target = path.join(to, entry);
      const isTaken = (await lstat(target).catch(nullIfMissing)) !== null;
      if (isTaken || !(await staysInside(to, target))) throw new Error(`${entry} is in the way.`);
      copied.push(target);
      await mkdir(path.dirname(target), { recursive: true });
      await execa("/usr/bin/env", ["cp", "-a", CLONE, path.join(from, entry), target]);
    }
    await finish();
  } catch (error) {
    for (const target of copied) await remove(target);
    throw error;
  }
}
