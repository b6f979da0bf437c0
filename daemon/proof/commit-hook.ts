// Asks the project's own `commit-msg` hook about a message.

import { constants } from "node:fs";
import { access, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { clip, plain, shellWord } from "../../shared/util/text.ts";
import { inPackage } from "../ecosystems/common/folders.ts";
import { messageHooksIn } from "../ecosystems/linters.ts";
import type { Repo } from "../git/repo.ts";
import { isInside } from "../host/files.ts";
import type { Job } from "../host/work-log.ts";
import { filesAt } from "../workspaces/tree-files.ts";
import type { ProofRunner } from "./proof-runner.ts";

export interface MessageOrder {
  commit: string;
  message: string;
  /** Each takes the message's file. The first that can be started decides. */
  hooks: readonly string[];
}

export interface HookAnswer {
  /** A hook may add to it. */
  message: string;
  refusal: string | null;
}

const LIMIT_MS = 120_000;
const NOT_STARTED = [126, 127];

/** The hook that Git would run for the user; then those of the tree, which need not have been installed. */
export async function hooksOf(repo: Repo, commit: string): Promise<string[]> {
  const folder = (await repo.userSetting("core.hooksPath")) ?? path.join((await repo.gitFolders()).common, "hooks");
  const installed = path.resolve(repo.root, folder, "commit-msg");
  const files = await filesAt(repo, commit);
  const tracked = isInside(repo.root, installed) && path.relative(repo.root, installed);
  const isInstalled = await access(installed, constants.X_OK).then(
    () => true,
    () => false,
  );
  const program = tracked && files.paths.includes(tracked) ? `./${tracked}` : installed;
  return [...(isInstalled ? [shellWord(program)] : []), ...(await messageHooksIn(files))];
}

export function askHook(runner: ProofRunner, { commit, message, hooks }: MessageOrder, job: Job): Promise<HookAnswer> {
  const { package: pkg } = runner.project;
  // Git runs a hook at the root.
  const toRoot = pkg ? `cd ${shellWord(inPackage(pkg, "."))} && ` : "";
  return runner.inScratch(async (writable) => {
    const file = path.join(writable, "COMMIT_EDITMSG");
    for (const hook of hooks) {
      await writeFile(file, `${message}\n`);
      const options = { purpose: "commit message", limitMs: LIMIT_MS, writable };
      const { code, timedOut, output } = await runner.run(
        { commit },
        `${toRoot}${hook} ${shellWord(file)}`,
        job,
        options,
      );
      if (timedOut || NOT_STARTED.includes(code)) continue;
      if (code === 0) return { message: await readFile(file, "utf8"), refusal: null };
      return { message, refusal: clip(plain(output).trim(), 2000) || `The hook exited with ${code}.` };
    }
    await job.notice?.(
      "The project's commit-msg hook could not be run, so the message is unchecked. The card's log says why.",
    );
    return { message, refusal: null };
  });
}
