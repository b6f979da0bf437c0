import * as z from "zod";
import { foldersWith, type Part, type ProjectFiles, readManifest, within } from "../common/files.ts";
import { isBelow } from "../common/folders.ts";
import type { WorkspaceKind } from "../common/monorepo.ts";

const Names = z.record(z.string(), z.unknown()).default({});

const Package = z.object({
  packageManager: z.string().default(""),
  workspaces: z.unknown().optional(),
  scripts: z.object({ test: z.string().optional() }).default({}),
  dependencies: Names,
  devDependencies: Names,
  optionalDependencies: Names,
});
type Package = z.infer<typeof Package>;

export const NODE_WORKSPACE: WorkspaceKind = {
  manifest: "package.json",
  lockFiles:
    "pnpm-workspace.yaml pnpm-lock.yaml yarn.lock package-lock.json npm-shrinkwrap.json bun.lock bun.lockb".split(" "),
  isRoot: async (files) =>
    files.paths.includes("pnpm-workspace.yaml") ||
    (await readManifest(files, "package.json", (text): unknown => JSON.parse(text).workspaces)) !== undefined,
};

interface Manager {
  program: string;
  install: string;
  isLocked: boolean;
}

interface ManagedPackage extends Part {
  manager: Manager;
  isWorkspace: boolean;
}

/** The npm, pnpm, Yarn and Bun packages of a repo. */
export async function managedPackages(files: ProjectFiles): Promise<ManagedPackage[]> {
  const parts: ManagedPackage[] = [];
  for (const folder of foldersWith(files.paths, /^package\.json$/)) {
    const own = within(files, folder);
    const manifest = await readManifest(own, "package.json", (text) => Package.parse(JSON.parse(text)));
    if (!manifest) continue;
    const outer = parts.filter((part) => isBelow(part.folder, folder));
    const found = await managerOf(own, manifest);
    // A workspace installs its members. Any other inner package is installed only if it has a lock file.
    const workspace = found.isLocked ? undefined : outer.findLast((part) => part.isWorkspace);
    const manager = workspace?.manager ?? found;
    const isWorkspace = manifest.workspaces !== undefined || own.paths.includes("pnpm-workspace.yaml");
    const needs = { ...manifest.dependencies, ...manifest.devDependencies, ...manifest.optionalDependencies };
    const isSwept = outer.some((part) => part.sweep !== null);
    const { test = "" } = manifest.scripts;
    const sweep = isSwept ? null : sweepOf(own, manager, test);
    // Yarn 2 and later run no script before an install.
    const hasWork = isWorkspace || Object.keys(needs).length > 0 || manager.install.endsWith("--immutable");
    const installs = !workspace && hasWork && (found.isLocked || !isSwept);
    parts.push({ folder, manager, isWorkspace, setup: installs ? [manager.install] : [], sweep });
  }
  return parts;
}

function sweepOf(files: ProjectFiles, { program }: Manager, script: string): string | null {
  const hasScript = script.trim() !== "" && !script.includes("no test specified");
  if (program !== "bun") return hasScript ? `${program} test` : null;
  // `bun test` is Bun's own runner, whatever the script says.
  if (hasScript) return "bun run test";
  return files.paths.some((file) => /[._](test|spec)\.[cm]?[jt]sx?$/.test(file)) ? "bun test" : null;
}

async function managerOf(files: ProjectFiles, { packageManager }: Package): Promise<Manager> {
  const has = (file: string): boolean => files.paths.includes(file);
  const locked: Manager[] = [];
  if (has("pnpm-lock.yaml"))
    locked.push({ program: "pnpm", install: "pnpm install --frozen-lockfile", isLocked: true });
  if (has("yarn.lock")) {
    const flag = /^__metadata:/m.test(await files.read("yarn.lock")) ? "--immutable" : "--frozen-lockfile";
    locked.push({ program: "yarn", install: `yarn install ${flag}`, isLocked: true });
  }
  if (has("package-lock.json") || has("npm-shrinkwrap.json")) {
    locked.push({ program: "npm", install: "npm ci", isLocked: true });
  }
  if (has("bun.lock") || has("bun.lockb"))
    locked.push({ program: "bun", install: "bun install --frozen-lockfile", isLocked: true });
  const chosen = locked.find(({ program }) => packageManager.startsWith(`${program}@`)) ?? locked[0];
  if (chosen) return chosen;

  if (packageManager.startsWith("pnpm@") || has("pnpm-workspace.yaml")) {
    return { program: "pnpm", install: "pnpm install --no-lockfile", isLocked: false };
  }
  if (packageManager.startsWith("yarn@1.")) {
    return { program: "yarn", install: "yarn install --no-lockfile", isLocked: false };
  }
  if (packageManager.startsWith("bun@") || has("bunfig.toml")) {
    return { program: "bun", install: "bun install --no-save", isLocked: false };
  }
  // Later Yarns cannot work without writing a lock file, so npm stands in for them.
  return { program: "npm", install: "npm install --no-package-lock", isLocked: false };
}
