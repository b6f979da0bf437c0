// The tools that only a CI job's checks need. They go into a folder beside the workspace, so that its tests run with what
// set-up installed and nothing else.

import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { digest } from "../../shared/util/paths.ts";
import { checkToolVariables } from "../ecosystems/linters.ts";
import { inTempFolder, readEnds, readIfPresent, remove } from "../host/files.ts";
import type { Job } from "../host/work-log.ts";
import { buildsIn } from "./confinement.ts";
import { installIn } from "./install.ts";
import type { Workspace } from "./workspaces.ts";

/** Installs them, unless that was done since the workspace's own install. Gives the variables for the job's commands. */
export async function withCheckTools(
  { slot, cwd, env, sandbox }: Workspace,
  installs: readonly string[],
  limitMs: number,
  job: Job,
): Promise<Env> {
  const name = `tools-${digest(installs.join("\n")).slice(0, 12)}`;
  const folder = path.join(buildsIn(slot.path), name);
  const mark = path.join(slot.path, name);
  const key = installIn(slot)?.key ?? "";
  if ((await readIfPresent(mark)) !== key) {
    await remove(folder);
    await mkdir(folder, { recursive: true });
    for (const command of installs) {
      job.log.heading(`tools for the checks: ${command}`);
      // One that fails leaves a check that cannot start, on the base as well.
      await inTempFolder(slot.path, async (scratch) => {
        const outputFile = path.join(scratch, "output");
        const variables = { ...checkToolVariables(folder, env), CI: "1" };
        await sandbox.run(
          { command, cwd, env: variables, outputFile, limitMs, signal: job.signal },
          { kind: "set-up" },
        );
        job.log.write(job.log.redact(await readEnds(outputFile, 2000)));
      });
    }
    await writeFile(mark, key);
  }
  return checkToolVariables(folder, env);
}
