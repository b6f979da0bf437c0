// What all toolchains keep in a home folder. `HomeFolder` says what each list means.

import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { fromAll } from "./all.ts";
import type { Cache, HomeConfinement, SettingsFile } from "./common/home-folder.ts";
import { anyOf } from "./common/patterns.ts";

const HOMES = fromAll(({ home }) => home);

export const TOOLCHAINS: readonly string[] = HOMES.flatMap(({ toolchains = [] }) => toolchains);
export const VERSIONED: readonly string[] = HOMES.flatMap(({ versioned = [] }) => versioned);
export const READABLE: readonly string[] = HOMES.flatMap(({ readable = [] }) => readable);
export const MIXED: readonly string[] = HOMES.flatMap(({ mixed = [] }) => mixed);
export const CACHES: readonly Cache[] = HOMES.flatMap(({ caches = [] }) => caches);
export const SETTINGS: readonly SettingsFile[] = HOMES.flatMap(({ settings = [] }) => settings);
export const PROJECT_SETTINGS: readonly string[] = HOMES.flatMap(({ projectSettings = [] }) => projectSettings);
export const MOVED_FOR_AGENTS: readonly string[] = HOMES.flatMap(({ movedForAgents = [] }) => movedForAgents);

/** Where tools write when they are left in the user's own home. */
export const HOMES_OF_TOOLS: readonly string[] = [
  ...HOMES.flatMap(({ written = [] }) => written),
  ...CACHES.flatMap((cache) => (cache.isFile ? [] : cache.path)),
];

/** Variables that move a folder of the home elsewhere. The nearest one counts. */
export const MOVED_BY: Record<string, string> = Object.fromEntries([
  ...HOMES.flatMap(({ movedBy = {} }) => Object.entries(movedBy)),
  ...CACHES.flatMap(({ variable, path }) => (variable ? [[variable, path]] : [])),
]);

/** Whether a variable names a registry or a proxy, or holds the login for one. */
export const isPackageVariable = anyOf(HOMES.flatMap(({ packageVariables }) => packageVariables ?? []));

/** If a variable holds a login that tests need: the file that a project must have for that. */
export function testLoginNeeds(variable: string): RegExp | undefined {
  return HOMES.find(({ testLogins }) => testLogins?.name.test(variable))?.testLogins?.onlyWith;
}

/** A settings file without what would send a cache or a build to a folder of the user's. */
export function withoutCacheSettings(text: string): string {
  return HOMES.reduce((rest, { cacheSetting }) => (cacheSetting ? rest.replace(cacheSetting, "") : rest), text);
}

/** The variables to set for a confined command, given the others. */
export function confinedVariables(env: Env, confinement: HomeConfinement): Env {
  return Object.assign({}, ...HOMES.map(({ whenConfined }) => whenConfined?.(env, confinement)));
}

/** Whether a process is a package manager itself, and not a test that one has started. `words` are its command line. */
export function isPackageManager([program = "", ...args]: readonly string[]): boolean {
  // npm puts its whole command in the place of its name.
  const name = path.basename(program.split(" ")[0] ?? "");
  const script = args.find((word) => !word.startsWith("-")) ?? "";
  return HOMES.some((home) => home.isPackageManager?.({ name, args, script }));
}
