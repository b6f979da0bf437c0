import { access, constants, stat } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../shared/env.ts";

/** A program's file, on PATH or else in `more`. Relative folders are passed over: they would lie in a worktree. */
export async function programOnPath(name: string, { PATH = "" }: Env, more: string[] = []): Promise<string | null> {
  for (const folder of [...PATH.split(":"), ...more].filter(path.isAbsolute)) {
    const file = path.join(folder, name);
    if (await isProgram(file).catch(() => false)) return file;
  }
  return null;
}

async function isProgram(file: string): Promise<boolean> {
  await access(file, constants.X_OK);
  return (await stat(file)).isFile();
}
