// The sandbox on Linux. It uses no overlay, which bubblewrap has only had since 0.11.

import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import path from "node:path";
import { isInside } from "../host/files.ts";
import { orEmpty } from "../host/process-table.ts";
import { type FileRules, TEMP_FOLDERS } from "./file-rules.ts";
import { RESOLVER } from "./network/namespace.ts";
import { PRIVILEGE_ARGS } from "./privileges.ts";
import { type Site, scratchHomeOf, tempFolderOf } from "./site.ts";
import { statIfReadable, textOf } from "./tool-settings.ts";

/** With processes of its own, a `pkill node` ends none of the user's. */
export const ISOLATION = ["--unshare-pid", "--unshare-ipc", ...PRIVILEGE_ARGS];
export const SYSTEM = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"];

type Access = "empty" | "readable" | "writable";

export interface Mount {
  place: string;
  access: Access;
  source: string;
}

/** In the order in which they go in. A rule that changes nothing is left out, as each mount takes time. */
export function mountsOf(rules: FileRules): Mount[] {
  const wanted = new Map<string, Mount>();
  const emptied = [...rules.replaced, ...rules.hidden].flatMap((place) => realOf(place) ?? []);
  for (const place of emptied) if (place !== "/") wanted.set(place, { place, access: "empty", source: place });
  for (const access of ["readable", "writable"] as const) {
    for (const given of rules[access]) {
      const source = realOf(given);
      if (source) wanted.set(source, { place: source, access, source });
      // A link in a place that is emptied would be gone, so what it leads to stands in for it.
      if (source && source !== given) wanted.set(given, { place: given, access, source });
    }
  }
  const mounts: Mount[] = [];
  for (const mount of [...wanted.values()].sort((a, b) => a.place.length - b.place.length)) {
    if (isNeeded(mount, accessTo(mount.place, mounts))) mounts.push(mount);
  }
  return mounts;
}

function isNeeded({ place, source, access }: Mount, above: Access): boolean {
  if (place !== source) return above === "empty";
  // A command cannot put a link in the place of a mount, where the daemon would follow it.
  if (access === "writable") return true;
  return access === "readable" ? above === "empty" : above !== "empty";
}

export function accessTo(file: string, mounts: readonly Mount[]): Access {
  return mounts.findLast(({ place }) => isInside(place, file))?.access ?? "readable";
}

/** Null for a place that is not there. The sandbox has a /proc of its own, into which /dev/stdout leads too. */
function realOf(place: string): string | null {
  const real = existsSync(place) ? orEmpty(() => realpathSync.native(place)) : "";
  return real && ![place, real].some((one) => isInside("/proc", one)) ? real : null;
}

export function mountArgs(mounts: readonly Mount[], site: Site): string[] {
  return mounts.flatMap(({ place, access, source }) => {
    if (access === "readable") return ["--ro-bind-try", source, place];
    if (access === "writable") return [isInside("/dev", source) ? "--dev-bind-try" : "--bind-try", source, place];
    // On disk, so that it lasts from one command to the next, and takes no memory.
    if (place === realOf(TEMP_FOLDERS[0] ?? "")) return ["--bind", tempFolderOf(site), place];
    return statIfReadable(place)?.isDirectory() ? ["--tmpfs", place] : ["--ro-bind", "/dev/null", place];
  });
}

/** Java and ssh take the home folder from the user's account, whatever HOME says. */
export function accountArgs(site: Site): string[] {
  const { uid, gid, username, shell } = accountOf();
  const own = `${username}:x:${uid}:${gid}::${scratchHomeOf(site)}:${shell}`;
  return inPlaceOf("/etc/passwd", `${own}\n${textOf("/etc/passwd")}`, site);
}

/** A container may run as a user that has no account. */
function accountOf(): { uid: number; gid: number; username: string; shell: string | null } {
  try {
    return userInfo();
  } catch {
    return { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0, username: "user", shell: "/bin/sh" };
  }
}

/** In a network of its own, every name but loopback's goes to Foreman's resolver. */
export function resolverArgs(site: Site): string[] {
  const local = textOf("/etc/hosts").match(/^\s*(127\.|::1\s).*$/gm) ?? [];
  return [
    ...inPlaceOf("/etc/resolv.conf", `nameserver ${RESOLVER}\n`, site),
    ...inPlaceOf("/etc/hosts", `${local.join("\n")}\n`, site),
  ];
}

function inPlaceOf(file: string, text: string, { state }: Site): string[] {
  const place = realOf(file);
  if (!place) return [];
  const own = path.join(state, `etc-${path.basename(file)}`);
  if (textOf(own) !== text) writeFileSync(own, text);
  return ["--ro-bind", own, place];
}
