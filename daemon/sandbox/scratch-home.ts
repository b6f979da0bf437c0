// The home folder that confined commands get. It holds copies of the tools' settings, and links to toolchains and to
// Foreman's caches. All of this is synchronous: it is checked before each command, and there is seldom anything to do.

import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import type { Home } from "../../shared/util/paths.ts";
import { CACHES, TOOLCHAINS, VERSIONED, withoutCacheSettings } from "../ecosystems/home.ts";
import { isInside, remove } from "../host/files.ts";
import {
  SET_UP_READS,
  type Site,
  scratchHomeOf,
  tempFolderOf,
  type Use,
  userHomeOf,
  usersOwn,
  writableGrants,
} from "./site.ts";
import { getsLogins, settingsOf, statIfReadable, textOf, withoutLogins } from "./tool-settings.ts";

/** The keys are not there, so a test that commits would fail. */
const UNSIGNED = "[commit]\n\tgpgSign = false\n[tag]\n\tgpgSign = false\n";

export function cachesOf(home: Home): string {
  return path.join(home.workspaces, "caches");
}

/** Foreman's own, unless the user has made theirs writable. */
export function cacheAt(relative: string, home: Home, site: Site): string {
  const own = usersOwn(relative, site.env);
  const isGranted = writableGrants(site).some((folder) => isInside(folder, own));
  return isGranted ? own : path.join(cachesOf(home), relative.replace(/(^|\/)\./g, "$1"));
}

/** Before a new install, which must not find what an earlier one left. */
export async function clearScratchHome(site: Pick<Site, "state">): Promise<void> {
  await Promise.all([remove(scratchHomeOf(site)), remove(tempFolderOf(site))]);
}

/** Puts back whatever the last command has removed. */
export function fillScratchHome(home: Home, site: Site, use: Use): void {
  const scratch = new ScratchFolder(scratchHomeOf(site));
  const userHome = userHomeOf(site.env);
  mkdirSync(tempFolderOf(site), { recursive: true });

  const shared = [...writableGrants(site), ...(use.kind === "agent" ? use.needs.state : [])];
  for (const place of shared.filter((one) => one !== userHome && isInside(userHome, one)))
    scratch.link(path.relative(userHome, place), place);
  for (const cache of CACHES) {
    const target = cacheAt(cache.path, home, site);
    mkdirSync(cache.isFile ? path.dirname(target) : target, { recursive: true });
    scratch.link(cache.path, target);
  }
  for (const name of TOOLCHAINS) {
    const own = usersOwn(name, site.env);
    if (existsSync(own)) scratch.link(name, own);
  }
  for (const name of VERSIONED) linkVersions(scratch, name, home, site);
  copySettings(site, use);
}

/** Also called after a command that had the user's logins, to take them out again. */
export function copySettings(site: Site, use: Use): void {
  const scratch = new ScratchFolder(scratchHomeOf(site));
  for (const file of settingsOf(site)) {
    const hasLogins = getsLogins(file, site, use);
    // What set-up has added to a copy stays, until the user changes their own.
    const isCurrent = use.kind === "command" && scratch.changedMs(file.path) >= file.changedMs;
    const text = isCurrent ? scratch.read(file.path) : withoutCacheSettings(file.text);
    if (hasLogins) scratch.write(file.path, text);
    else if (file.isLogin || file.readByTestsWith) scratch.remove(file.path);
    else scratch.write(file.path, withoutLogins(text));
  }
  for (const name of SET_UP_READS) {
    const own = usersOwn(name, site.env);
    if (use.kind !== "command" && existsSync(own)) scratch.link(name, own);
    else scratch.unlink(name, own);
  }
  const { GIT_CONFIG_GLOBAL: chosen } = site.env;
  const sources = chosen ? [chosen] : [".config/git/config", ".gitconfig"].map((name) => usersOwn(name, site.env));
  const changedMs = Math.max(...sources.map((file) => statIfReadable(file)?.mtimeMs ?? 0), 1);
  if (use.kind === "agent" || scratch.changedMs(".gitconfig") < changedMs)
    scratch.write(".gitconfig", [...sources.map(textOf), UNSIGNED].join("\n"));
}

function linkVersions(scratch: ScratchFolder, name: string, home: Home, site: Site): void {
  const own = usersOwn(name, site.env);
  const folder = cacheAt(name, home, site);
  mkdirSync(folder, { recursive: true });
  // A folder of macOS on another system would only be litter.
  if (existsSync(own) || name.startsWith("Library/") === (process.platform === "darwin")) scratch.link(name, folder);
  if (folder === own || !statIfReadable(own)?.isDirectory()) return;
  const versions = new ScratchFolder(cachesOf(home));
  for (const version of readdirSync(own).filter((one) => !/^(\.|__)/.test(one)))
    versions.link(path.relative(cachesOf(home), path.join(folder, version)), path.join(own, version));
}

/** A folder that commands write to. One may have left a link there, which must not lead the daemon's writes out of it. */
class ScratchFolder {
  constructor(private readonly root: string) {
    mkdirSync(root, { recursive: true, mode: 0o700 });
  }

  /** A folder that a command has made in the link's place stays. */
  link(name: string, target: string): void {
    const place = this.#place(name);
    const info = place ? lstatSync(place, { throwIfNoEntry: false }) : undefined;
    if (!place || (info && (!info.isSymbolicLink() || readlinkSync(place) === target))) return;
    rmSync(place, { force: true });
    symlinkSync(target, place);
  }

  unlink(name: string, target: string): void {
    const place = path.join(this.root, name);
    const isOurs = existsSync(place) && lstatSync(place).isSymbolicLink() && readlinkSync(place) === target;
    if (isOurs) this.remove(name);
  }

  changedMs(name: string): number {
    const place = this.#place(name);
    const info = place ? lstatSync(place, { throwIfNoEntry: false }) : undefined;
    return info?.isFile() ? info.mtimeMs : 0;
  }

  read(name: string): string {
    return this.changedMs(name) > 0 ? textOf(path.join(this.root, name)) : "";
  }

  write(name: string, text: string): void {
    const place = this.#place(name);
    if (!place || (this.changedMs(name) > 0 && this.read(name) === text)) return;
    this.remove(name);
    writeFileSync(place, text, { flag: "wx", mode: 0o600 });
  }

  remove(name: string): void {
    const place = this.#place(name);
    if (place) rmSync(place, { force: true, recursive: true });
  }

  /** Makes the folders above it. Null if one of them is a link or a file. */
  #place(name: string): string | null {
    let folder = this.root;
    for (const step of name.split("/").slice(0, -1)) {
      folder = path.join(folder, step);
      const info = lstatSync(folder, { throwIfNoEntry: false });
      if (!info) mkdirSync(folder);
      else if (!info.isDirectory()) return null;
    }
    return path.join(this.root, name);
  }
}
