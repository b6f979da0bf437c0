// A project's database migrations: whether they are one line, and how to apply them to an empty database.

import type { CheckJob } from "../../shared/protocol/bar.ts";
import { fromAll } from "./all.ts";
import type { ProjectFiles } from "./common/files.ts";
import { inFolder, isBelow, wayFrom } from "./common/folders.ts";
import type { EmptyDatabase } from "./ecosystem.ts";

const TOOLS = fromAll(({ migrations }) => migrations);

/** Why the migrations of each folder that holds one of the `changed` files are not one line. */
export async function migrationFaults(files: ProjectFiles, changed: readonly string[]): Promise<string[]> {
  const faults: string[] = [];
  for (const tool of TOOLS)
    for (const folder of tool.foldersIn(files))
      if (changed.some((file) => isBelow(folder, file))) faults.push(...(await tool.faultsIn(files, folder)));
  return [...new Set(faults)];
}

/** For a change to migrations: the commands that apply them all. */
export async function migrationJobs(files: ProjectFiles, pkg: string): Promise<CheckJob[]> {
  const jobs = new Map<string, CheckJob>();
  for (const tool of TOOLS) {
    for (const folder of tool.foldersIn(files)) {
      const applier = await tool.applier?.(files, folder);
      if (!applier) continue;
      const command = inFolder(wayFrom(pkg, applier.folder), applier.command);
      const paths = [...(jobs.get(command)?.paths ?? []), `${folder}/**`];
      const database = applier.needsPostgres ? "postgres" : "file";
      jobs.set(command, { commands: [command], from: "the migrations, on an empty database", paths, database });
    }
  }
  return [...jobs.values()];
}

export const POSTGRES: EmptyDatabase | undefined = fromAll(({ postgres }) => postgres)[0];
