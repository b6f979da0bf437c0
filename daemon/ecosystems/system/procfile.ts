import type { ProjectFiles } from "../common/files.ts";
import { textIn } from "../common/files.ts";
import type { Server } from "../ecosystem.ts";

export async function procfileServers(files: ProjectFiles): Promise<Server[]> {
  for (const from of ["Procfile.dev", "Procfile"]) {
    const start = /^\uFEFF?web: *(\S.*)/m.exec(await textIn(files, from))?.[1]?.trim();
    if (start) return [{ folder: ".", start, from }];
  }
  return [];
}
