import path from "node:path";
import { anywhere } from "../ecosystems/common/patterns.ts";
import { PROJECT_SETTINGS } from "../ecosystems/home.ts";
import { DEPENDENCY_FOLDERS } from "../ecosystems/installs.ts";
import { TOOL_CACHES } from "../ecosystems/leftovers.ts";
import type { Repo } from "../git/repo.ts";

/** Each may cost a sweep. */
const SUSPECTS = 6;
const SEARCHED = 50;
/** A copy of what a build makes would be stale. */
const MADE = /(^|\/)(dist|build|out|target|coverage|v?env|\.foreman|\.[^/]*cache|\.next)\/|\.log$/;
const isMadeByTool = anywhere(
  ...[...DEPENDENCY_FOLDERS, ...TOOL_CACHES].map((pattern) => `${pattern.replace(/^\*\*\/|\/$/g, "")}{,/**}`),
);

/**
 * The checkout's ignored files that a failure may be due to, as patterns for `copy`: those that its output names,
 * settings files, and those that a committed file names.
 */
export async function suspectFiles(repo: Repo, commit: string, output: string): Promise<string[]> {
  const listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const all = (await repo.git.fields(listing)).filter(
    (file) => !MADE.test(file) && !isMadeByTool(file.replace(/\/$/, "")),
  );
  // Git lists a folder that merely holds ignored files together with them.
  const ignored = all.filter(
    (file) => !file.endsWith("/") || !all.some((inner) => inner !== file && inner.startsWith(file)),
  );
  const suspects = new Set([
    ...ignored.filter((file) => output.includes(path.basename(file))),
    ...ignored.filter((file) => isSettings(file)),
  ]);
  for (const file of ignored.slice(0, SEARCHED)) {
    if (suspects.size >= SUSPECTS) break;
    const search = ["grep", "--quiet", "--fixed-strings", "-e", path.basename(file), commit];
    if ((await repo.git.ask([...search, "--", ":(exclude,glob)**/.*ignore"])).yes) suspects.add(file);
  }
  return [...suspects].slice(0, SUSPECTS).map((file) => file.replace(/[*?[\\]/g, "\\$&").replace(/\/$/, "/**"));
}

function isSettings(file: string): boolean {
  return path.basename(file).startsWith(".env") || PROJECT_SETTINGS.includes(path.basename(file));
}
