import { isEnvFile } from "../secrets/known.ts";
import { type Git, refuseDamagedNames } from "./git.ts";

/** Untracked files that are never committed, whatever .gitignore says. */
const CACHES = [
  "__pycache__/",
  "*.py[co]",
  "*.egg-info/",
  ".venv",
  ".tox/",
  ".pytest_cache/",
  ".mypy_cache/",
  ".ruff_cache/",
  ".hypothesis/",
  ".coverage",
  ".nyc_output/",
  ".eslintcache",
  "*.tsbuildinfo",
  ".pnpm-store/",
  ".turbo/",
  ".gradle/",
  ".DS_Store",
];

/** Tests of module resolution bring a node_modules of their own. */
const FIXTURE = /(^|\/)_*(fixtures?|test-?data)_*\//i;

export function isFixture(file: string): boolean {
  return FIXTURE.test(file);
}

/** The untracked files in `git`'s folder, without caches and what `leaveOut` matches. A repository inside ends in a slash. */
export async function untrackedIn(git: Git, leaveOut: readonly string[], { ignored = false } = {}): Promise<string[]> {
  // What .gitignore says of a fixture's node_modules must still count, so that it cannot be excepted by a pattern.
  const flags = ignored ? excluding(["node_modules", "!**/*fixture*/**/node_modules"]) : ["--exclude-standard"];
  const files = await git.fields(["ls-files", "-z", "--others", ...flags, ...excluding([...CACHES, ...leaveOut])]);
  const isInstalled = (file: string): boolean => {
    const above = /^(.*?\/)??node_modules(\/|$)/s.exec(file);
    return above !== null && !isFixture(above[1] ?? "");
  };
  return withoutMarkedCaches(files.filter((file) => !isInstalled(file)));
}

/** The untracked files that a commit of a person's folder takes: no file of variables, nor a folder named .env. */
export async function newWorkIn(git: Git, leaveOut: readonly string[] = []): Promise<string[]> {
  const files = await untrackedIn(git, [".env/", ...leaveOut]);
  return files.filter((file) => !isPrivateEnvFile(file));
}

/** Tests bring files of variables of their own, which belong with them. */
export function isPrivateEnvFile(file: string): boolean {
  return isEnvFile(file) && !isFixture(file) && !/\.env\.(test(ing)?|ci)$/.test(file);
}

/** Adds files to `git`'s index, which must be Foreman's own, and writes its tree. */
export async function treeWith(git: Git, files: readonly string[]): Promise<string> {
  refuseDamagedNames(files);
  if (files.length > 0) await git.run(["update-index", "-z", "--add", "--replace", "--stdin"], `${files.join("\0")}\0`);
  return git.run(["write-tree"]);
}

/** Cargo's target folder and a virtual environment can have any name, but each holds a file that says what it is. */
function withoutMarkedCaches(files: string[]): string[] {
  const folders = files.flatMap((file) => /^(.+\/)(?:CACHEDIR\.TAG|pyvenv\.cfg)$/.exec(file)?.[1] ?? []);
  // Maven's and Gradle's have names that source may have too, and are known by what their compilers leave.
  const built = /^((?:.+\/)?(?:target\/(?=maven-status\/)|build\/(?=tmp\/compile|classes\/(?:java|kotlin)\/)))/;
  folders.push(...new Set(files.flatMap((file) => built.exec(file)?.[1] ?? [])));
  return files.filter((file) => !folders.some((folder) => file.startsWith(folder)));
}

export function excluding(patterns: readonly string[]): string[] {
  return patterns.map((pattern) => `--exclude=${pattern}`);
}

/** A gitignore pattern for exactly this path. */
export function exactPattern(file: string): string {
  return `/${file.replace(/[\\*?[\] ]/g, "\\$&")}`;
}
