// Gives a project the version of Node, Python and their like that it asks for, where that is installed.
// Go and rustup see to that themselves.

import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { execa } from "execa";
import { LRUCache } from "lru-cache";
import semver from "semver";
import type { Env } from "../../shared/util/env.ts";
import { shellWord } from "../../shared/util/text.ts";
import { realOrSame, remove } from "../host/files.ts";
import { programOnPath } from "../host/programs.ts";
import { fromAll } from "./all.ts";
import type { ProjectFiles } from "./common/files.ts";
import { readManifest } from "./common/files.ts";
import { foldersAbove, resolvedIn } from "./common/folders.ts";
import type { Runtime } from "./common/runtime.ts";

const RUNTIMES = fromAll(({ runtime }) => runtime);
const MANAGER_FILES = [".tool-versions", "mise.toml", ".mise.toml"];

interface Wish {
  file: string;
  range: string;
}

interface Installation {
  version: string;
  /** The program's own file, and whether its folder holds only this version's programs. */
  file: string;
  hasOwnFolder: boolean;
}

/** What a project gets of one runtime. */
export interface RuntimeChoice {
  runtime: Runtime;
  /** Null where the one on PATH stays. */
  installation: Installation | null;
  /** For a person, if it is not what the project asks for. */
  note: string | null;
}

/** Asking takes a process, and each use of a workspace wants to know. */
const versions = new LRUCache<string, Promise<Installation | null>>({ max: 50, ttl: 60_000 });

export async function chooseRuntimes(files: ProjectFiles, pkg: string, env: Env): Promise<RuntimeChoice[]> {
  const choices: RuntimeChoice[] = [];
  for (const runtime of RUNTIMES) {
    const wish = await wishFor(runtime, files, pkg);
    if (wish) choices.push(await choose(runtime, wish, env));
  }
  return choices;
}

/** The files of the runtimes that a project gets. Native modules are built for one version of each. */
export async function runtimeFiles(files: ProjectFiles, pkg: string, env: Env): Promise<string[]> {
  const choices = await chooseRuntimes(files, pkg, env);
  const fileOf = async (runtime: Runtime): Promise<string> =>
    choices.find((choice) => choice.runtime === runtime)?.installation?.file ??
    (await programOnPath(runtime.programs[0] ?? "", env)) ??
    "";
  return Promise.all(RUNTIMES.map(async (runtime) => realOrSame(await fileOf(runtime))));
}

export async function runtimeNotes(files: ProjectFiles, pkg: string | undefined, env: Env): Promise<string[]> {
  return (await chooseRuntimes(files, pkg ?? ".", env)).flatMap(({ note }) => note ?? []);
}

/** The nearest file that names one version counts, and then the nearest that gives a range. */
async function wishFor({ wishes, managerNames }: Runtime, files: ProjectFiles, pkg: string): Promise<Wish | null> {
  const inManager = new RegExp(`^(?:${managerNames.join("|")})[ =]+["']?[a-z-]*(\\d+(?:\\.\\d+){0,2})`, "m");
  const ofManagers = MANAGER_FILES.map((name): Runtime["wishes"][number] => [
    name,
    (text) => inManager.exec(text)?.[1],
  ]);
  const isPin = ([name]: Runtime["wishes"][number]): boolean => name.startsWith(".");
  for (const readers of [[...wishes.filter(isPin), ...ofManagers], wishes.filter((wish) => !isPin(wish))]) {
    for (const folder of [pkg, ...foldersAbove(pkg)]) {
      for (const [name, read] of readers) {
        const file = resolvedIn(folder, name);
        const range = await readManifest(files, file, (text) => read(text.replace(/^\uFEFF/, "")));
        if (typeof range === "string" && semver.validRange(range)) return { file, range: range.trim() };
      }
    }
  }
  return null;
}

async function choose(runtime: Runtime, { file, range }: Wish, env: Env): Promise<RuntimeChoice> {
  const onPath = await programOnPath(runtime.programs[0] ?? "", env);
  const current = onPath ? await installationAt(runtime, onPath, env) : null;
  const best = (among: readonly (Installation | null)[], wanted: string): Installation | undefined =>
    among.find((one) => one && semver.satisfies(one.version, wanted)) ?? undefined;
  const others = best([current], range) ? [] : await installationsOf(runtime, env);
  const exact = best([current, ...others], range);
  const line = semver.valid(range)?.split(".").slice(0, runtime.lineLength).join(".");
  const chosen = exact ?? (line ? best([current, ...others], line) : undefined) ?? current;

  const instead = chosen ? `so commands get ${runtime.name} ${chosen.version}` : "and nor is any other version";
  const note = exact ? null : `${file} asks for ${runtime.name} ${range}, which is not installed, ${instead}.`;
  // A version manager's shim reads the project's file too, and refuses a version that it lacks.
  const staysOnPath = chosen === current && !(onPath?.includes("/shims/") && file.includes("version"));
  return { runtime, installation: staysOnPath ? null : chosen, note };
}

/** The newest first. */
async function installationsOf(runtime: Runtime, env: Env): Promise<Installation[]> {
  const { programs, managerNames, versionedProgram } = runtime;
  const managed = managerNames.flatMap((name) =>
    [".asdf", ".local/share/mise"].map((manager) => [`${manager}/installs/${name}`, "bin"]),
  );
  const found: Installation[] = [];
  for (const [home = "", bin = ""] of [...runtime.homes(env), ...managed]) {
    const folder = path.resolve(env.HOME ?? "/", home);
    for (const name of await readdir(folder).catch(() => [])) {
      const file = path.join(folder, name, bin, programs[0] ?? "");
      const version = semver.coerce(name)?.version;
      if (version && existsSync(file)) found.push({ version, file, hasOwnFolder: true });
    }
  }
  const bins = versionedProgram
    ? (env.PATH ?? "").split(":").filter((bin) => path.isAbsolute(bin) && !bin.endsWith("/shims"))
    : [];
  for (const bin of bins) {
    const names = (await readdir(bin).catch(() => [])).filter((name) => versionedProgram?.test(name));
    const asked = await Promise.all(names.map((name) => installationAt(runtime, path.join(bin, name), env)));
    found.push(...asked.filter((one) => one !== null));
  }
  return found.sort((a, b) => semver.rcompare(a.version, b.version));
}

function installationAt({ versionArguments }: Runtime, program: string, env: Env): Promise<Installation | null> {
  const ask = async (): Promise<Installation | null> => {
    // Not in the project, whose files a shim would read.
    const { all } = await execa(program, versionArguments, {
      cwd: "/",
      env,
      extendEnv: false,
      all: true,
      reject: false,
      timeout: 10_000,
    });
    const said = all?.replace(/^Picked up .*/gm, "") ?? "";
    const version = semver.coerce(said)?.version;
    return version ? { version, file: /^\S+ (\/.*)/m.exec(said)?.[1] ?? program, hasOwnFolder: false } : null;
  };
  const key = `${program} ${env.PATH}`;
  const answer = versions.get(key) ?? ask();
  versions.set(key, answer, { noUpdateTTL: true });
  return answer;
}

/** `env` with the chosen versions first on its PATH. `scripts` is a folder for those that share theirs with others. */
export async function withRuntimes(env: Env, choices: readonly RuntimeChoice[], scripts: string): Promise<Env> {
  const result = { ...env };
  if (choices.some(({ installation }) => installation && !installation.hasOwnFolder)) {
    await remove(scripts);
    await mkdir(scripts, { recursive: true });
  }
  for (const { runtime, installation } of choices) {
    if (!installation) continue;
    const { file, hasOwnFolder } = installation;
    // Not a link, from which a virtual environment could not find its way home.
    for (const name of hasOwnFolder ? [] : runtime.programs)
      await writeFile(path.join(scripts, name), `#!/bin/sh\nexec ${shellWord(file)} "$@"\n`, { mode: 0o755 });
    result.PATH = `${hasOwnFolder ? path.dirname(file) : scripts}:${result.PATH}`;
    if (runtime.homeVariable && hasOwnFolder) result[runtime.homeVariable] = path.resolve(file, "../..");
  }
  return result;
}
