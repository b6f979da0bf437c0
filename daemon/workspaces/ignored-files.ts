import path from "node:path";
import { anywhere } from "../ecosystems/common/patterns.ts";
import { PROJECT_SETTINGS } from "../ecosystems/home.ts";
import { DEPENDENCY_FOLDERS } from "../ecosystems/installs.ts";
import { TOOL_CACHES } from "../ecosystems/leftovers.ts";
import { untrackedFiles } from "../git/checkout.ts";
import type { Project } from "./project.ts";

/** Each may cost a sweep. */
const SUSPECTS = 6;
const SEARCHED = 50;
/** A copy of what a build makes would be stale. */
const MADE = /(^|\/)(dist|build|out|target|coverage|v?env|\.foreman|\.[^/]*cache|\.next)\/|\.log$/;
const isMadeByTool = anywhere(
  ...[...DEPENDENCY_FOLDERS, ...TOOL_CACHES].map((pattern) => `${pattern.replace(/^\*\*\/|\/$/g, "")}{,/**}`),
);

/** The checkout's ignored files and folders that no tool has made, and that workspaces do not get yet. */
async function ignoredFiles({ repo, copy }: Pick<Project, "repo" | "copy">): Promise<string[]> {
  const listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const all = (await repo.git.fields(listing)).filter(
    (file) => !MADE.test(file) && !isMadeByTool(file.replace(/\/$/, "")),
  );
  const copied = await untrackedFiles(repo, copy);
  const isCopied = (file: string): boolean =>
    copied.some((one) => one === file || (file.endsWith("/") && one.startsWith(file)));
  // Git lists a folder that merely holds ignored files together with them.
  const isHolder = (file: string): boolean =>
    file.endsWith("/") && all.some((inner) => inner !== file && inner.startsWith(file));
  return all.filter((file) => !isHolder(file) && !isCopied(file));
}

/** Whether the checkout has an ignored file of settings that workspaces do not get. */
export async function lacksSettings(project: Pick<Project, "repo" | "copy">): Promise<boolean> {
  return (await ignoredFiles(project)).some(isSettings);
}

/** The ignored files that a failure may be due to: those that its output names, settings files, and those that a committed file names. */
export async function suspectFiles(
  project: Pick<Project, "repo" | "copy">,
  commit: string,
  output: string,
): Promise<string[]> {
  const ignored = await ignoredFiles(project);
  const suspects = new Set([...ignored.filter((file) => isNamedIn(output, file)), ...ignored.filter(isSettings)]);
  for (const file of ignored.slice(0, SEARCHED)) {
    if (suspects.size >= SUSPECTS) break;
    const search = ["grep", "--quiet", "--fixed-strings", "-e", path.basename(file), commit];
    if ((await project.repo.git.ask([...search, "--", ":(exclude,glob)**/.*ignore"])).yes) suspects.add(file);
  }
  return [...suspects].slice(0, SUSPECTS);
}

/** As a name of its own, so that `process.env` does not name `.env`. */
export function isNamedIn(output: string, file: string): boolean {
  return output.split(/[\s"'`/:,()[\]]+/).includes(path.basename(file));
}

/** For `copy`. */
export function patternFor(file: string): string {
  return file.replace(/[*?[\\]/g, "\\$&").replace(/\/$/, "/**");
}

/** If all of them together leave fewer faults than `without`, drops each that makes no difference. */
export async function neededAmong(
  suspects: readonly string[],
  without: number,
  faultsWith: (files: readonly string[]) => Promise<number>,
): Promise<readonly string[]> {
  const best = suspects.length > 0 ? await faultsWith(suspects) : without;
  if (best >= without) return [];
  let needed = suspects;
  for (const suspect of suspects) {
    const others = needed.filter((file) => file !== suspect);
    if (others.length > 0 && (await faultsWith(others)) <= best) needed = others;
  }
  return needed;
}

function isSettings(file: string): boolean {
  return path.basename(file).startsWith(".env") || PROJECT_SETTINGS.includes(path.basename(file));
}
