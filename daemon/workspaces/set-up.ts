// Gets one workspace ready: its tree, the `copy` files, and as much of the set-up as its install no longer covers.

import { existsSync } from "node:fs";
import { cp, mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { some } from "../../shared/util/text.ts";
import type { ProjectFiles } from "../ecosystems/common/files.ts";
import { detectSetup } from "../ecosystems/detect.ts";
import { projectEnv } from "../ecosystems/environment.ts";
import {
  DEPENDENCY_FOLDERS,
  foreignLinks,
  generatorsIn,
  isPlainInstall,
  ownScriptsOf,
  SET_UP_VARIABLES,
} from "../ecosystems/installs.ts";
import { listFiles } from "../ecosystems/list-files.ts";
import { withoutRepeats } from "../ecosystems/repeats.ts";
import { exactPattern } from "../git/snapshot.ts";
import { requireSpace } from "../host/disk.ts";
import { inTempFolder, readEnds, remove, staysInside } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { Halt } from "../host/interruption.ts";
import type { Job } from "../host/work-log.ts";
import { describeDenials } from "../sandbox/denials.ts";
import { clearScratchHome } from "../sandbox/scratch-home.ts";
import { buildsIn, sandboxFor } from "./confinement.ts";
import { requireDownloads } from "./downloads.ts";
import type { Install } from "./install.ts";
import { forgetInstall, installIn, installKey, isEmptyInstall, isUntouched, recordInstall } from "./install.ts";
import type { Place } from "./place.ts";
import { SET_UP } from "./pool.ts";
import type { Project } from "./project.ts";
import { SetupFailed } from "./setup-failed.ts";
import type { SharedInstalls } from "./shared-installs.ts";
import { filesAt, isBlank } from "./tree-files.ts";
import { readVersionFiles, restoreVersionFiles } from "./version-files.ts";

/** What a workspace is to hold. */
export interface Contents {
  head: string;
  tree: string;
}

export class SetUp {
  constructor(
    private readonly host: Host,
    private readonly project: Project,
    private readonly place: Place,
    private readonly job: Job,
    /** Absent for a workspace that starts from nothing. */
    private readonly shared?: SharedInstalls,
  ) {}

  /**
   * Gives the files that set-up made outside dependency folders, and all files if they are at hand. With `isTrusted`,
   * only this very commit's tests have been there since the dependencies were last looked at.
   */
  async prepare(at: Contents, isTrusted: boolean): Promise<{ made: string[]; files?: string[] }> {
    const { slot, tree } = this.place;
    const install = installIn(slot);
    const hasInstalled = install !== null && !isEmptyInstall(install);
    await this.fill(at, hasInstalled ? DEPENDENCY_FOLDERS : []);
    const files = await listFiles(tree.folder);
    const key = await installKey(this.project, tree.folder, files);
    if (install?.key === key && ((isTrusted && !install.refresh) || (await isUntouched(slot, install)))) {
      return { made: await this.#refresh(install, at), files: install.refresh ? undefined : files };
    }
    // Before the dependencies go, as it may need them.
    await this.tearDown();
    if (hasInstalled) await this.fill(at, []);
    return { made: await this.#provide(at, key) };
  }

  /** Makes again what an install that is there had made among the source. */
  async #refresh(install: Install, at: Contents): Promise<string[]> {
    const { slot, tree } = this.place;
    const made = await restoreVersionFiles(tree.folder, install.versions);
    if (!install.refresh) return made;
    await (install.refresh === "all" ? this.#runAll(install, at) : this.#run(install.refresh.scripts));
    recordInstall(slot, install, Object.keys(install.folders));
    return this.#made();
  }

  async tearDown(): Promise<void> {
    const { slot, tree } = this.place;
    const { teardown } = this.project;
    const mark = path.join(slot.path, SET_UP);
    if (!teardown || !existsSync(mark)) return;
    forgetInstall(slot);
    await remove(mark);
    await this.#copyIn();
    const failure = existsSync(tree.folder) ? await this.exec("teardown", teardown) : null;
    if (failure !== null) await this.job.notice?.(`The teardown command \`${teardown}\` failed.\n${failure}`);
  }

  /** They hold keys, and the slot may be idle for days. */
  async removeCopies(): Promise<void> {
    for (const [, target] of await this.#copies()) await remove(target);
  }

  /** Copies another workspace's install, or else installs. */
  async #provide(at: Contents, key: string): Promise<string[]> {
    const { slot } = this.place;
    forgetInstall(slot);
    await clearScratchHome({ state: slot.path });
    const files = await filesAt(this.project.repo, at.tree);
    // It says nothing of the next tree, which may be the project's first.
    if (isBlank(files)) return [];
    const command = this.project.setup ?? (await detectSetup(files, this.project.package)) ?? "";
    const steps = { key, command, extra: withoutRepeats(this.project.extraSetup ?? "", [command]) ?? "" };
    if (!command && !steps.extra) {
      recordInstall(slot, { ...steps, refresh: null }, []);
      return [];
    }
    const install = (): Promise<string[]> => this.#install(at, files, steps);
    if (!this.shared) return install();
    const adopt = async (copied: Install): Promise<string[]> => {
      await this.fill(at, DEPENDENCY_FOLDERS);
      return this.#refresh(recordInstall(slot, copied, await this.#dependencyFolders()), at);
    };
    return this.shared.provide({ key, tree: at.tree, install, adopt }, this.job);
  }

  async #install(
    at: Contents,
    files: ProjectFiles,
    steps: Pick<Install, "key" | "command" | "extra">,
  ): Promise<string[]> {
    const { slot, tree } = this.place;
    const record = async (refresh: Install["refresh"], versions?: Install["versions"]): Promise<Install> =>
      recordInstall(slot, { ...steps, refresh, versions }, await this.#dependencyFolders());
    await this.#runAll(steps, at);
    const whole = `${steps.command}\n${steps.extra}`;
    const scripts =
      [...(await ownScriptsOf(files, whole, this.project.package)), generatorsIn(whole)].filter(Boolean).join(" && ") ||
      null;
    const made = await this.#made();
    const versions = isPlainInstall(whole) ? await readVersionFiles(tree.folder, made) : {};
    // Generated files are removed between uses, so whatever makes any has to run each time.
    const generator = isPlainInstall(whole) ? scripts && { scripts } : "all";
    if (made.length > 0 && generator) return record(generator, versions).then(() => made);
    // What a plain install changes on the side would be gone at the next use, so no use gets it.
    if (isPlainInstall(whole)) await this.fill(at, DEPENDENCY_FOLDERS);
    const restored = await restoreVersionFiles(tree.folder, versions);
    const install = await record(null, versions);
    if (!scripts) return restored;

    // A script that writes among the dependencies, as a code generator does, may read any file. One that cannot be
    // repeated leaves only a new install.
    if ((await this.exec("set-up's own scripts", scripts)) !== null) forgetInstall(slot);
    else if (!(await isUntouched(slot, install))) await record({ scripts }, versions);
    return this.#made();
  }

  async fill(at: Contents, keep: readonly string[]): Promise<void> {
    await this.place.tree.checkOut(at.head, at.tree, keep);
    await this.#copyIn();
  }

  /** The folder in which commands run. A tree from before the package was written lacks it. */
  async workingFolder(): Promise<string> {
    const root = this.place.tree.folder;
    const pkg = this.project.package;
    if (!pkg) return root;
    const folder = path.join(root, pkg);
    const isUsable =
      (await staysInside(root, folder)) &&
      (await mkdir(folder, { recursive: true }).then(
        () => true,
        () => false,
      ));
    if (!isUsable) throw new SetupFailed(`cd ${pkg}`, `The package ${pkg} is no longer a folder of the repository.`);
    return folder;
  }

  async #copyIn(): Promise<void> {
    for (const [source, target] of await this.#copies())
      await cp(source, target, { recursive: true, dereference: true });
  }

  /** The tree may have a link where the checkout has a folder. */
  async #copies(): Promise<[source: string, target: string][]> {
    const { tree, copies } = this.place;
    const pairs: [string, string][] = [];
    for (const file of copies) {
      const target = path.join(tree.folder, file);
      if (await staysInside(tree.folder, target)) pairs.push([path.join(this.project.repo.root, file), target]);
    }
    return pairs;
  }

  #made(): Promise<string[]> {
    return this.place.tree.untracked([...DEPENDENCY_FOLDERS, ...this.place.copies.map(exactPattern)]);
  }

  async #dependencyFolders(): Promise<string[]> {
    const { tree } = this.place;
    const others = new Set(await tree.untracked(DEPENDENCY_FOLDERS));
    const folders = (await tree.untracked([])).filter((name) => name.endsWith("/") && !others.has(name));
    return folders.map((name) => path.join(tree.folder, name));
  }

  async #runAll({ command, extra }: Pick<Install, "command" | "extra">, at: Contents): Promise<void> {
    await this.tearDown();
    if (this.project.teardown) await writeFile(path.join(this.place.slot.path, SET_UP), "");
    if (command) await this.#run(command);
    // A plan's addition may install and generate, but not edit the tests or the source that are about to be judged.
    if (extra) await this.#run(extra).then(() => this.place.tree.restore(at.tree));
  }

  async #run(command: string): Promise<void> {
    const failure = await this.exec("set-up", command);
    if (failure !== null) {
      requireDownloads(command, failure);
      throw new SetupFailed(command, failure);
    }
    const links = await foreignLinks(this.place.tree.folder, this.project.repo.root);
    if (links.length > 0) {
      const found = `Set-up linked ${some(links)} into your checkout, so tests would run its source and not the card's.`;
      throw new Halt("setup_failed", `${found} Make these dependencies relative to the repository.`);
    }
  }

  /** Gives the output of a command that fails, and null if it succeeds. */
  exec(purpose: string, command: string): Promise<string | null> {
    const { host, project, job } = this;
    const { slot, tree } = this.place;
    const { limitMs } = project;
    job.log.heading(`${purpose}: ${command}`);
    return inTempFolder(slot.path, async (scratch) => {
      const outputFile = path.join(scratch, "output");
      const files = await listFiles(tree.folder);
      const sandbox = await sandboxFor(host, project, { folder: tree.folder, files, state: slot.path });
      const env = { ...SET_UP_VARIABLES, ...(await envIn(project, this.place, files)), CI: "1" };
      const cwd = await this.workingFolder();
      const watched = { root: project.repo.root, purpose, command, outputFile, job };
      const exit = await host.running.watch(watched, () =>
        sandbox.run({ command, cwd, env, outputFile, limitMs, signal: job.signal }, { kind: "set-up" }),
      );
      await requireSpace(scratch);
      const output = job.log.redact(await readEnds(outputFile, 3000));
      job.log.write(output);
      if (exit.timedOut) return `${output}\n(timed out)`;
      return exit.code === 0 ? null : output + describeDenials(exit.denialsIn(output));
    });
  }
}

export function envIn(
  { repo, package: pkg }: Project,
  { slot, tree, env }: Place,
  files?: readonly string[],
): Promise<Env> {
  return projectEnv({ root: tree.folder, pkg, cache: buildsIn(slot.path), checkout: repo.root, files }, env);
}
