// A program of which a project may ask for a version, such as Node.

import type { Env } from "../../../shared/util/env.ts";

export interface Runtime {
  /** For people. */
  name: string;
  /** Its names on PATH. The first is the one that is asked. */
  programs: string[];
  /** Arguments with which it prints its version, and then its own file if it can. */
  versionArguments: string[];
  /** Its names in the settings of asdf and mise, and among their installs. */
  managerNames: string[];
  /** The files that may ask for a version, the most exact first. Each gives a range as npm writes them, or nothing. */
  wishes: [file: string, range: (text: string) => unknown][];
  /** Folders that hold one installation for each version, from the home or from the root, and the way to its programs. */
  homes(env: Env): [folder: string, bin: string][];
  /** The names under which other versions are on PATH. */
  versionedProgram?: RegExp;
  /** How many of a version's numbers make a line of releases, within which one stands in for another. */
  lineLength: number;
  /** Names the installation's folder. */
  homeVariable?: string;
}

/** The version on a file's first line that has one, as in `v20.11.0` or `temurin-21`. */
export function firstVersionIn(text: string): string | undefined {
  return /^[^#\n\d]*(\d+(\.\d+){0,2})/m.exec(text)?.[1];
}
