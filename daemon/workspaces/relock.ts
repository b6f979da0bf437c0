// Has the project's package managers make their lock files again.

import { lstat, readFile } from "node:fs/promises";
import path from "node:path";
import { shellWord } from "../../shared/util/text.ts";
import { relockCommandOf } from "../ecosystems/merging.ts";
import { nullIfMissing, staysInside } from "../host/files.ts";
import type { Job } from "../host/work-log.ts";
import type { Workspaces } from "./workspaces.ts";

export interface RelockOrder {
  commit: string;
  locks: readonly string[];
}

/** The new texts, by their paths. One whose command fails is left out. */
export function relock(
  workspaces: Workspaces,
  { commit, locks }: RelockOrder,
  job: Job,
): Promise<Record<string, string>> {
  return workspaces.withBareCheckout(commit, job, async (folder, run) => {
    const texts: Record<string, string> = {};
    for (const lock of locks) {
      const command = relockCommandOf(lock);
      const file = path.join(folder, lock);
      if (!command || !(await run(`cd ${shellWord(path.dirname(file))} && { ${command}; }`))) continue;
      // The command was confined, and a link that it left must not lead this read out of the workspace.
      const isFile = (await staysInside(folder, file)) && (await lstat(file).catch(nullIfMissing))?.isFile();
      if (isFile) texts[lock] = await readFile(file, "utf8");
    }
    return texts;
  });
}
