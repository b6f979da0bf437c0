// Where no sandbox starts, an agent can leave its workspace. Foreman cannot prevent that, but it can tell.

import type { Stats } from "node:fs";
import { lstat } from "node:fs/promises";
import path from "node:path";
import { some } from "../../../shared/util/text.ts";
import { uncommittedPaths } from "../../git/checkout.ts";
import type { Repo } from "../../git/repo.ts";
import { nullIfMissing, readEnds } from "../../host/files.ts";
import type { WorkLog } from "../../host/work-log.ts";

const LOG_BYTES = 4 * 2 ** 20;

/** Gives a function that says which files of the user's checkout have changed since, and are named in the log. */
export async function watchCheckout(repo: Repo, log: WorkLog): Promise<() => Promise<string | null>> {
  // The file system's clock, which may lag behind this process's.
  const { size: offset, mtimeMs: sinceMs } = await lstat(log.file);
  return async () => {
    const said = await readEnds(log.file, LOG_BYTES, offset);
    const changed: string[] = [];
    for (const file of said.trim() ? await uncommittedPaths(repo) : []) {
      if (!said.includes(file)) continue;
      // A removal shows only in the folder above.
      let [place, info] = [path.join(repo.root, file), null as Stats | null];
      for (; !info; place = path.dirname(place)) info = await lstat(place).catch(nullIfMissing);
      if (info.ctimeMs >= sinceMs) changed.push(file);
    }
    if (changed.length === 0) return null;
    const finding = `${some(changed)} changed in your own checkout during this attempt, and its log names them.`;
    return `${finding} If that was not you, the agent has left its workspace: see \`git status\` in ${repo.root}.`;
  };
}
