// Says so, before any work, where the folder that a command was given in suggests that something else was meant.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { ForemanError } from "../../shared/protocol/errors.ts";
import { plain, shellWord } from "../../shared/util/text.ts";
import type { Invocation } from "./invocation.ts";
import { confirm } from "./terminal.ts";

const MANIFESTS = "package.json pyproject.toml setup.py go.mod Cargo.toml pom.xml build.gradle build.gradle.kts".split(
  " ",
);

/** `projectDir` is absent where the command is for a new project. Only a person at a terminal is asked. */
export async function confirmScope(
  cli: Invocation,
  projectDir: string | undefined,
  flags: { package?: string; yes?: boolean },
): Promise<void> {
  const doubt = flags.package === undefined && doubtAbout(projectDir);
  if (!doubt) return;
  const mayAsk = process.stdin.isTTY && process.stdout.isTTY && !cli.json && !flags.yes && !process.env.CI;
  if (!mayAsk) return cli.warn(doubt);
  if (!(await confirm(plain(doubt)))) throw new ForemanError("confirmation_required", "Nothing was started.");
}

function doubtAbout(projectDir: string | undefined): string | null {
  const start = path.resolve(projectDir ?? ".");
  const root = existsSync(start) && nearest(start, [".git"]);
  if (!root) return null;
  const found = nearest(start, [...MANIFESTS, ".git"]) ?? root;
  const flag = found !== root && !configNamesPackage(root) && `--package ${shellWord(path.relative(root, found))}`;
  if (projectDir === undefined) {
    const flags = `--project-dir ${shellWord(path.relative(start, root) || ".")}${flag ? ` ${flag}` : ""}`;
    return `This is for a new project, not for the repository ${root}. To work on that, pass \`${flags}\`.`;
  }
  return flag
    ? `Commands will run at the root of ${root}, not in ${found}. To run them there, pass \`${flag}\`.`
    : null;
}

/** The first folder, from `folder` upwards, that holds one of these names. */
function nearest(folder: string, names: readonly string[]): string | null {
  if (names.some((name) => existsSync(path.join(folder, name)))) return folder;
  return folder === path.dirname(folder) ? null : nearest(path.dirname(folder), names);
}

/** The daemon reads and checks the file. Here it matters only that the choice was made. */
function configNamesPackage(root: string): boolean {
  const file = path.join(root, ".foreman", "config.yaml");
  return existsSync(file) && /^\W?package\W?\s*:[ \t]*[^\s#]/m.test(readFileSync(file, "utf8"));
}
