// Which files a command may read and write. Whatever no rule names can be read, and not written.

import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import type { Home } from "../../shared/util/paths.ts";
import { PACKAGE_FOLDERS } from "../ecosystems/installs.ts";
import { isInside } from "../host/files.ts";
import { dockerSocketsOf, hasDocker, socketGrants } from "./network/grants.ts";
import { cachesOf } from "./scratch-home.ts";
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
import { pathsNamedIn, toolchainsOf } from "./toolchains.ts";

/** Of two rules, that for the nearer folder counts. */
export interface FileRules {
  /** The user's own places, which bubblewrap replaces by empty ones. */
  replaced: string[];
  /** What no sandbox shows. */
  hidden: string[];
  readable: string[];
  writable: string[];
}

export const TEMP_FOLDERS = ["/tmp", "/var/tmp"];

/** `passed` are the person's variables, without those that are withheld. */
export function fileRulesOf(home: Home, site: Site, use: Use, passed: Env, command: string): FileRules {
  const userHome = userHomeOf(site.env);
  const foremans = [home.root, home.workspaces, ...site.hidden];
  const replaced = [...TEMP_FOLDERS, userHome, site.checkout, ...foremans];
  // Sockets are there. In a container, ssh would refuse the last one's files as another user's.
  replaced.push(...(use.kind === "command" ? ["/run"] : ["/etc/ssh/ssh_config.d"]));

  const docker = dockerSocketsOf(site.env);
  const hidden = [home.envFile, home.token, home.runs, ...packagesAbove(site.folder)];
  if (!hasDocker(site.grants)) hidden.push(...docker);

  const shown = [
    ...toolchainsOf(passed, replaced),
    ...site.commands.flatMap((given) => pathsNamedIn(given, site, TEMP_FOLDERS)),
    // A model may have written the command, so it opens nothing that is the user's own.
    ...pathsNamedIn(command, site, replaced).filter(
      (place) => use.kind === "agent" || ![userHome, site.checkout, ...foremans].some((own) => isInside(own, place)),
    ),
    ...(hasDocker(site.grants) ? [...docker, usersOwn(".docker", site.env)] : []),
    ...(use.kind === "set-up" ? SET_UP_READS.map((name) => usersOwn(name, site.env)) : []),
    ...(use.kind === "agent" ? [...entriesOf(userHome), site.checkout, home.root, path.dirname(home.socket)] : []),
  ];
  const readable = [
    ...shown.filter((place) => !hidden.some((one) => isInside(one, place)) && !isInside(home.workspaces, place)),
    ...socketGrants(site.grants),
    ...site.readable,
  ];
  const writable = [
    site.folder,
    scratchHomeOf(site),
    tempFolderOf(site),
    cachesOf(home),
    ...site.writable,
    ...(use.writable ?? []),
    ...(use.kind === "agent" ? use.needs.state : []),
    ...writableGrants(site),
  ];
  return { replaced, hidden, readable, writable };
}

/** A runtime looks for a package in each of these, and a fresh clone has none of them. */
export function packagesAbove(folder: string): string[] {
  const found: string[] = [];
  for (let above = folder; above !== "/"; ) {
    above = path.dirname(above);
    for (const name of PACKAGE_FOLDERS) found.push(path.join(above, name));
  }
  return found.filter((one) => existsSync(one));
}

/** One by one, so that a program can still make a lock file or a draft beside them. */
function entriesOf(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => path.join(folder, name)) : [];
}
