import { PACKAGE_FOLDERS } from "../ecosystems/installs.ts";
import { builtFoldersAmong, TOOL_CACHES } from "../ecosystems/leftovers.ts";
import { isEnvFile } from "../secrets/known.ts";
import { type Git, refuseDamagedNames } from "./git.ts";

/** Tests of module resolution bring installed packages of their own. */
const FIXTURE = /(^|\/)_*(fixtures?|test-?data)_*\//i;

const INSTALLED = new RegExp(`^(.*?/)??(${PACKAGE_FOLDERS.join("|")})(/|$)`, "s");

export function isFixture(file: string): boolean {
  return FIXTURE.test(file);
}

/** The untracked files in `git`'s folder, without caches and what `leaveOut` matches. A repository inside ends in a slash. */
export async function untrackedIn(git: Git, leaveOut: readonly string[], { ignored = false } = {}): Promise<string[]> {
  // What .gitignore says of a fixture's packages must still count, so that it cannot be excepted by a pattern.
  const packages = PACKAGE_FOLDERS.flatMap((name) => [name, `!**/*fixture*/**/${name}`]);
  const flags = ignored ? excluding(packages) : ["--exclude-standard"];
  const files = await git.fields(["ls-files", "-z", "--others", ...flags, ...excluding([...TOOL_CACHES, ...leaveOut])]);
  const isInstalled = (file: string): boolean => {
    const above = INSTALLED.exec(file);
    return above !== null && !isFixture(above[1] ?? "");
  };
  const own = files.filter((file) => !isInstalled(file));
  const built = builtFoldersAmong(own);
  return own.filter((file) => !built.some((folder) => file.startsWith(folder)));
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

export function excluding(patterns: readonly string[]): string[] {
  return patterns.map((pattern) => `--exclude=${pattern}`);
}

/** A gitignore pattern for exactly this path. */
export function exactPattern(file: string): string {
  return `/${file.replace(/[\\*?[\] ]/g, "\\$&")}`;
}
