// How a package depends on the workspace around it, which installs for all of its members.
import path from "node:path";
import { shellWord } from "../../../shared/util/text.ts";
import { type Part, type ProjectFiles, readManifest, within } from "./part.ts";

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

async function says(files: ProjectFiles, file: string, pattern: RegExp): Promise<boolean> {
  return files.paths.includes(file) && pattern.test(await files.read(file));
}

export const NODE_WORKSPACE: WorkspaceKind = {
  manifest: "package.json",
  lockFiles:
    "pnpm-workspace.yaml pnpm-lock.yaml yarn.lock package-lock.json npm-shrinkwrap.json bun.lock bun.lockb".split(" "),
  isRoot: async (files) =>
    files.paths.includes("pnpm-workspace.yaml") ||
    (await readManifest(files, "package.json", (text): unknown => JSON.parse(text).workspaces)) !== undefined,
};

export const UV_WORKSPACE: WorkspaceKind = {
  manifest: "pyproject.toml",
  lockFiles: ["uv.lock"],
  isRoot: async (files) =>
    files.paths.includes("uv.lock") && says(files, "pyproject.toml", /^\[tool\.uv\.workspace\]/m),
  memberSweep: (sweep, up) => sweep.replace(/^\.venv/, `${up}/.venv`),
};

export const CARGO_WORKSPACE: WorkspaceKind = {
  manifest: "Cargo.toml",
  lockFiles: ["Cargo.lock"],
  isRoot: (files) => says(files, "Cargo.toml", /^\[workspace[.\]]/m),
  memberSweep: () => "cargo test",
};

export const GO_WORKSPACE: WorkspaceKind = {
  manifest: "go.mod",
  lockFiles: ["go.work"],
  isRoot: async (files) => files.paths.includes("go.work"),
  install: "go mod download",
};

/** The folders that hold `folder`, the nearest first, up to ".". */
export function foldersAbove(folder: string): string[] {
  const parent = path.posix.dirname(folder);
  return folder === "." ? [] : [parent, ...foldersAbove(parent)];
}

/** How a command in the folder `from` names the folder `to`. Both are relative to the repository. */
export function wayFrom(from: string, to: string): string {
  return path.posix.relative(`/${from}`, `/${to}`) || ".";
}

export function inFolder(folder: string, command: string): string {
  const way = /^\.\.(\/|$)/.test(folder) ? folder : `./${folder}`;
  return folder === "." ? command : `(cd ${shellWord(way)} && ${command})`;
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

/** A path that a command in the package names, as Git names it. */
export function inRepo(pkg: string | undefined, file: string): string {
  return pkg && !path.posix.isAbsolute(file) ? path.posix.join(pkg, file) : file;
}

/** A path that Git names, as a command in the package names it. */
export function inPackage(pkg: string | undefined, file: string): string {
  return pkg ? wayFrom(pkg, file) : file;
}
