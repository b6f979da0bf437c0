// The project's own program, as its files suggest. A library has none.

import type { AppSettings } from "../../shared/protocol/app.ts";
import { fromAll } from "./all.ts";
import type { ProjectFiles } from "./common/files.ts";
import { within } from "./common/files.ts";
import { inFolder, inRepo } from "./common/folders.ts";
import type { Server } from "./ecosystem.ts";

const APPS = fromAll(({ apps }) => apps);

export interface App extends AppSettings {
  /** The files that it was found in. Absent where a person has named it. */
  from?: string;
  /** How many of its programs should listen before it counts as started. One unless given. */
  listeners?: number;
}

/** Its commands start in `pkg`. */
export async function detectApp(all: ProjectFiles, pkg = "."): Promise<App | null> {
  const files = within(all, pkg);
  const declared = (await Promise.all(APPS.map((apps) => apps.declared?.(files) ?? []))).flat();
  if (declared.length > 0) return together(declared);

  const found = (await Promise.all(APPS.map((apps) => apps.found?.(files) ?? []))).flat();
  const whole = found.find(({ listeners = 1 }) => listeners > 1);
  if (whole) return together([whole]);
  const frontEnd = found.find(({ isFrontEnd }) => isFrontEnd);
  // A Procfile starts the same program again, as it would be in production.
  const api = found.find(({ isFrontEnd, from }) => !isFrontEnd && !from.startsWith("Procfile"));
  if (!frontEnd || !api) return together(found.slice(0, 1));
  const start = frontEnd.apiPort ? `export PORT=${frontEnd.apiPort} && ${api.start}` : api.start;
  return together([{ ...api, start }, frontEnd]);
}

function together(servers: readonly Server[]): App | null {
  if (servers.length === 0) return null;
  const listeners = servers.reduce((sum, server) => sum + (server.listeners ?? 1), 0);
  const starts = servers.map(({ folder, start }) => inFolder(folder, start));
  const all = starts.length > 1 ? `${starts.join(" & ")} & wait` : starts.join();
  const [only] = servers.length === 1 ? servers : [];
  return {
    // They find one another on their usual ports, and cannot all have the same.
    start: listeners > 1 || only?.url ? `unset PORT; ${all}` : all,
    url: only?.url,
    listeners,
    from: [...new Set(servers.map(({ from }) => from))].join(", "),
  };
}

/** Relative to the repository. */
export async function walkthroughFolderIn(files: ProjectFiles, pkg?: string): Promise<string | null> {
  const folders = await Promise.all(APPS.map((apps) => apps.walkthroughFolder?.(within(files, pkg ?? "."))));
  const folder = folders.find(Boolean);
  return folder ? inRepo(pkg, folder) : null;
}
