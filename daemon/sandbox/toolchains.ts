// What a command must still be able to read in the places that are hidden from it.

import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import path from "node:path";
import { LRUCache } from "lru-cache";
import type { Env } from "../../shared/util/env.ts";
import { MIXED, MOVED_BY, READABLE, TOOLCHAINS, VERSIONED } from "../ecosystems/home.ts";
import { PACKAGE_FOLDERS } from "../ecosystems/installs.ts";
import { isInside } from "../host/files.ts";
import { simpleCommands } from "../host/shell-words.ts";
import { located, type Site, userHomeOf, usersOwn } from "./site.ts";
import { statIfReadable } from "./tool-settings.ts";

/** They name the user's own places, or lists that are dealt with apart. */
const NO_TOOL = /^(PATH|HOME|PWD|OLDPWD|INIT_CWD|TMP|TEMP|TMPDIR|HISTFILE|_|(XDG|FOREMAN|CLAUDE|CODEX)_.*)$/;

/** Looking through PATH takes a few milliseconds, and every command asks. */
const installations = new LRUCache<string, string[]>({ max: 20, ttl: 5000 });

/** `env` holds only what is passed on. `hidden` are the places that no toolchain may reveal as a whole. */
export function toolchainsOf(env: Env, hidden: readonly string[]): string[] {
  const key = JSON.stringify([env.PATH, hidden]);
  const onPath = installations.get(key) ?? installationsOn(env, hidden);
  installations.set(key, onPath, { noUpdateTTL: true });
  const named = Object.entries(env).flatMap(([name, value]) =>
    NO_TOOL.test(name) || name in MOVED_BY ? [] : value.split(/[:\s=]/).filter(path.isAbsolute),
  );
  const known = [...TOOLCHAINS, ...VERSIONED, ...READABLE].map((name) => usersOwn(name, env));
  const display = /^:(\d+)/.exec(env.DISPLAY ?? "")?.[1];
  const places = [
    ...onPath,
    ...named.filter((place) => !statIfReadable(place)?.isSocket()),
    ...known,
    ...(display ? [`/tmp/.X11-unix/X${display}`] : []),
  ];
  return places.map((place) => path.resolve(place)).filter((place) => !holdsAny(place, hidden));
}

/** A program in `bin` mostly needs the `lib` beside it, so its whole installation is shown, where that is nothing more. */
function installationsOn(env: Env, hidden: readonly string[]): string[] {
  const installationOf = (bin: string): string => {
    const [packages] = new RegExp(`^.*?/(${PACKAGE_FOLDERS.join("|")})(?=/)`).exec(bin) ?? [];
    const parent = packages ?? (/^(\.?bin|sbin|shims|libexec)$/.test(path.basename(bin)) ? path.dirname(bin) : bin);
    const isMixed = MIXED.some((name) => parent.endsWith(`/${name}`));
    return isMixed || holdsAny(parent, hidden) || existsSync(`${parent}/.git`) ? bin : parent;
  };
  const bins = [...(env.PATH ?? "").split(":").filter(path.isAbsolute), path.dirname(process.execPath)]
    .map((bin) => path.resolve(bin))
    .filter((bin) => statIfReadable(bin)?.isDirectory());
  // Installers put links there, and the programs themselves elsewhere.
  const linked = bins.filter((bin) => hidden.some((place) => isInside(place, bin))).flatMap(linkTargetsIn);
  const folders = [...bins, ...bins.map((bin) => realpathSync(bin)), ...linked.map((file) => path.dirname(file))];
  return [...new Set([...folders.map(installationOf), ...linked])];
}

function linkTargetsIn(bin: string): string[] {
  try {
    const links = readdirSync(bin, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
    const files = links.map(({ name }) => path.join(bin, name)).filter((file) => existsSync(file));
    return files.flatMap((file) => [...hopsFrom(file), realpathSync(file)]);
  } catch {
    // A folder that cannot be listed shows no links.
    return [];
  }
}

/** A link may lead to another, and each must be there. The file exists, so there is no loop. */
function hopsFrom(link: string): string[] {
  if (!lstatSync(link).isSymbolicLink()) return [];
  const target = path.resolve(realpathSync(path.dirname(link)), readlinkSync(link));
  return [target, ...hopsFrom(target)];
}

/** The files and folders that a command names by their whole path, or from the home. */
export function pathsNamedIn(command: string, site: Site, hidden: readonly string[]): string[] {
  if (!/(^|[\s="'])(\/|~\/|\$\{?HOME)/.test(command)) return [];
  return simpleCommands(command)
    .flat()
    .map((word) => word.replace(/^[\w-]+=/, ""))
    .filter((word) => /^(\/(?!dev\/)|~\/|\$\{?HOME\}?\/)/.test(word))
    .map((word) => located(word, site))
    .filter((place) => !holdsAny(place, [...hidden, userHomeOf(site.env)]));
}

function holdsAny(folder: string, places: readonly string[]): boolean {
  return folder === "/" || places.some((place) => isInside(folder, place));
}
