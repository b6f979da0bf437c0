import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { plain, shellWord } from "../../shared/util/text.ts";
import { inTempFolder, readEnds } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { withoutKeys } from "../secrets/variables.ts";
import { withoutGitLocation } from "./git.ts";

const LIMIT_MS = 30 * 60_000;

/** `output` is both of the program's streams. */
export type Shell = (...words: string[]) => Promise<{ code: number; output: string }>;

/** Runs `git` or `gh` as the user would, with their hooks and logins, but with nobody to answer a prompt. */
export function userShell(
  { children, home }: Host,
  { cwd, outputBytes, signal, ...given }: { cwd: string; env: Env; outputBytes: number; signal: AbortSignal },
): Shell {
  const env = { ...withoutKeys(withoutGitLocation(given.env)), GIT_TERMINAL_PROMPT: "0", GH_PROMPT_DISABLED: "1" };
  return (...words) =>
    inTempFolder(home.scratch, async (folder) => {
      const command = words.map(shellWord).join(" ");
      const outputFile = path.join(folder, "output");
      const { code } = await children.run({ command, cwd, env, outputFile, limitMs: LIMIT_MS, signal });
      return { code, output: plain(await readEnds(outputFile, outputBytes)).trim() };
    });
}
