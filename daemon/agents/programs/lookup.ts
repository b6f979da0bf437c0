// Finds agents' programs, and puts short questions to them.
import { execFile } from "node:child_process";
import { access, constants, stat } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../../shared/env.ts";

/** Where installers put agents. A caller that no shell started often lacks these on its PATH. */
const USER_FOLDERS = [".local/bin", ".bun/bin", ".npm-global/bin", "Library/pnpm"];
const PROBE_LIMIT_MS = 20_000;

export async function findProgram(name: string, { PATH = "", HOME = "" }: Env): Promise<string | null> {
  const folders = [...PATH.split(":"), ...USER_FOLDERS.map((folder) => path.join(HOME, folder))];
  // A relative folder would be looked for in the worktree.
  for (const file of folders.filter(path.isAbsolute).map((folder) => path.join(folder, name))) {
    if (await isProgram(file).catch(() => false)) return file;
  }
  return null;
}

async function isProgram(file: string): Promise<boolean> {
  await access(file, constants.X_OK);
  return (await stat(file)).isFile();
}

/** For commands that call no model, such as `--version`. Null if the program gave no exit code in time. */
export function probe(program: string, args: string[], env: Env): Promise<{ code: number; output: string } | null> {
  return new Promise((resolve) => {
    const options = { cwd: "/", env, timeout: PROBE_LIMIT_MS, killSignal: "SIGKILL" } as const;
    execFile(program, args, options, (error, stdout, stderr) => {
      const code = error ? error.code : 0;
      resolve(typeof code === "number" ? { code, output: stdout || stderr } : null);
    }).stdin?.end();
  });
}
