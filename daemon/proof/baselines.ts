// What the sweep and the checks gave on a tree. A run or a verification keeps all of its own, and a repository
// remembers the latest for the next.

import { readdir, stat } from "node:fs/promises";
import path from "node:path";
import { digest } from "../../shared/util/paths.ts";
import { nullIfMissing, readIfPresent, remove, writePrivate } from "../host/files.ts";
import type { Project } from "../workspaces/project.ts";
import type { CommandResult } from "./command-result.ts";
import { hasFailed } from "./command-result.ts";

const REMEMBERED = 20;
/** Whoever saw a baseline fail may have mended the cause since, and its failures must then excuse nothing. */
const FAILURES_HOLD_MS = 3_600_000;

export interface BaselineFolders {
  own: string;
  /** Null where nothing may be taken on trust. */
  remembered: string | null;
  /** For a person who verifies again and again. A run does not take them. */
  takesFailures?: boolean;
}

export class Baselines {
  constructor(
    private readonly project: Project,
    private readonly folders: BaselineFolders,
  ) {}

  async nameOf(commit: string, command: string): Promise<string> {
    return `${await this.project.repo.treeOf(commit)}-${digest(command)}.json`;
  }

  async known(commit: string, command: string): Promise<CommandResult | null> {
    const name = await this.nameOf(commit, command);
    const read = async (file: string): Promise<CommandResult | null> =>
      JSON.parse((await readIfPresent(file)) ?? "null");
    const [own, file] = [await read(path.join(this.folders.own, name)), this.#rememberedFile(name)];
    const old = own || !file ? null : await read(file);
    if (!old || !file) return own;
    const isRecent = Date.now() - ((await stat(file).catch(nullIfMissing))?.mtimeMs ?? 0) < FAILURES_HOLD_MS;
    const holds = !hasFailed(old) || (this.folders.takesFailures && isRecent && old.report && !old.timedOut);
    return holds ? { ...old, remembered: true } : null;
  }

  async keep(commit: string, result: CommandResult): Promise<void> {
    const [name, text] = [await this.nameOf(commit, result.command), JSON.stringify(result)];
    await writePrivate(path.join(this.folders.own, name), text);
    const file = this.#rememberedFile(name);
    if (!file || result.command !== this.project.sweep) return;
    await writePrivate(file, text);
    const folder = path.dirname(file);
    const times = await Promise.all(
      (await readdir(folder)).map(async (one) => ({
        one,
        ms: (await stat(path.join(folder, one)).catch(nullIfMissing))?.mtimeMs ?? 0,
      })),
    );
    for (const { one } of times.sort((a, b) => b.ms - a.ms).slice(REMEMBERED)) await remove(path.join(folder, one));
  }

  /** A variable that is set or not often decides which tests run. */
  #rememberedFile(name: string): string | null {
    const { setup, sandbox, grants, env, package: pkg } = this.project;
    const conditions = digest(JSON.stringify([setup, sandbox, grants, pkg, Object.keys(env).sort()]));
    return this.folders.remembered && path.join(this.folders.remembered, `${conditions}-${name}`);
  }
}
