// Paths in a repository, whose root is ".".

import path from "node:path";
import { shellWord } from "../../../shared/util/text.ts";

/** Whether `inner` lies strictly below the folder `outer`. */
export function isBelow(outer: string, inner: string): boolean {
  return outer === "." ? inner !== "." : inner.startsWith(`${outer}/`);
}

/** The folders that hold `folder`, the nearest first, up to ".". */
export function foldersAbove(folder: string): string[] {
  const parent = path.posix.dirname(folder);
  return folder === "." ? [] : [parent, ...foldersAbove(parent)];
}

/** How a command in the folder `from` names the folder `to`. Both are relative to the repository. */
export function wayFrom(from: string, to: string): string {
  return path.posix.relative(`/${from}`, `/${to}`) || ".";
}

export function inFolder(folder: string, command: string): string {
  const way = /^\.\.(\/|$)/.test(folder) ? folder : `./${folder}`;
  return folder === "." ? command : `(cd ${shellWord(way)} && ${command})`;
}

/** A path that a command in the package names, as Git names it. */
export function inRepo(pkg: string | undefined, file: string): string {
  return pkg && !path.posix.isAbsolute(file) ? path.posix.join(pkg, file) : file;
}

/** A path that Git names, as a command in the package names it. */
export function inPackage(pkg: string | undefined, file: string): string {
  return pkg ? wayFrom(pkg, file) : file;
}

/** The file or folder that a command in `folder` means by `given`. */
export function resolvedIn(folder: string, given: string): string {
  return path.posix.join(folder, given).replace(/(?<=.)\/$/, "");
}
