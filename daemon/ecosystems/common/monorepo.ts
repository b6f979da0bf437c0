// How a package depends on the workspace around it, which installs for all of its members.

import { foldersWith, type Part, type ProjectFiles, readManifest, within } from "./files.ts";
import { foldersAbove, resolvedIn, wayFrom } from "./folders.ts";

export type FindParts = (files: ProjectFiles) => Promise<Part[]> | Part[];

export interface WorkspaceKind {
  /** What a member has. */
  manifest: string;
  /** The root's files that say which tool is used. A package that has one of its own is no member. */
  lockFiles: readonly string[];
  isRoot(files: ProjectFiles): Promise<boolean>;
  /** `up` leads from the member to the root. */
  memberSweep?(sweep: string, up: string): string;
  /** Where the root is no project itself. */
  install?: string;
}

/** The root of the workspace of which `pkg` is a member; null if there is none. */
export async function workspaceRootOf(files: ProjectFiles, pkg: string, kind: WorkspaceKind): Promise<string | null> {
  const { paths } = within(files, pkg);
  if (!paths.includes(kind.manifest) || kind.lockFiles.some((file) => paths.includes(file))) return null;
  for (const folder of foldersAbove(pkg)) if (await kind.isRoot(within(files, folder))) return folder;
  return null;
}

/** The parts that `find` sees for a package, with folders relative to it. */
export async function packageParts(
  files: ProjectFiles,
  pkg: string,
  find: FindParts,
  kind?: WorkspaceKind,
): Promise<Part[]> {
  const own = within(files, pkg);
  const root = kind ? await workspaceRootOf(files, pkg, kind) : null;
  if (!kind || root === null) return find(own);

  const outer = within(files, root);
  const up = wayFrom(pkg, root);
  const locks = kind.lockFiles.filter((file) => outer.paths.includes(file));
  const members = await find({
    paths: [...own.paths, ...locks],
    read: (file) => (locks.includes(file) ? outer : own).read(file),
  });
  const whole = (await find(outer)).find(({ folder }) => folder === ".");
  const needsInstall = members.some(({ setup }) => setup.length > 0);
  const setup = kind.install ? (needsInstall ? [kind.install] : []) : (whole?.setup ?? []);
  // A member with no tests of its own to run is tested from the root.
  const sweep = members.some((part) => part.sweep) ? null : (whole?.sweep ?? null);
  return [
    { folder: up, setup, sweep },
    ...members.map(({ folder, sweep }) => ({
      folder,
      setup: [],
      sweep: sweep && (kind.memberSweep?.(sweep, up) ?? sweep),
    })),
  ];
}

/** The packages whose manifests have this name. `read` may throw on a malformed one, which is then passed over. */
export async function packagesWith(
  files: ProjectFiles,
  manifest: string,
  read: (text: string) => { name: unknown; uses: string[] },
): Promise<{ folder: string; name: string; uses: string[] }[]> {
  const packages = [];
  for (const folder of foldersWith(files.paths, new RegExp(`^${manifest}$`))) {
    const found = await readManifest(files, resolvedIn(folder, manifest), read);
    if (found) packages.push({ folder, name: String(found.name ?? folder), uses: found.uses });
  }
  return packages;
}
