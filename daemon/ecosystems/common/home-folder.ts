// What a toolchain keeps in a home folder. Paths are relative to the home.

import type { Env } from "../../../shared/util/env.ts";

export interface HomeFolder {
  /** They stay readable. What is on PATH, or named by a variable, needs no entry here. */
  toolchains?: string[];
  /** Each holds versions side by side. The user's stay readable, and set-up may add the one that a project asks for. */
  versioned?: string[];
  /** Readable where they are, with no link to them in the scratch home. */
  readable?: string[];
  /** Their `bin` is shown without the rest, which holds logins or the data of other programs. */
  mixed?: string[];
  /** Downloads that all workspaces share. */
  caches?: Cache[];
  /** Beside the caches, where its tools write when they are left in the user's own home. */
  written?: string[];
  /** The scratch home gets copies. */
  settings?: SettingsFile[];
  /** In the user's checkout, the files that may name a registry, or the variable that holds its token. */
  projectSettings?: string[];
  /** A setting that would send a cache or a build to a folder of the user's. It has the flags `gim`. */
  cacheSetting?: RegExp;
  /** Variables that move a folder of the home elsewhere. */
  movedBy?: Record<string, string>;
  /** An agent keeps the user's home, which it cannot write to, so these send its tools to the scratch home. */
  movedForAgents?: string[];
  /** Variables that name a registry or a proxy, or hold the login for one. */
  packageVariables?: RegExp;
  /** Variables with logins for a tool that downloads while it runs tests, in a project with such a file. */
  testLogins?: { name: RegExp; onlyWith: RegExp };
  /** Whether a process is a package manager itself, and not a test that one has started. */
  isPackageManager?(process: CommandLine): boolean;
  /** Variables to set for a confined command, given the others. */
  whenConfined?(env: Env, confinement: HomeConfinement): Env;
}

export interface Cache {
  path: string;
  /** Tells the tool where it is. */
  variable?: string;
  /** The variable is set only for a project with such a file. */
  onlyWith?: RegExp;
  isFile?: boolean;
}

export interface SettingsFile {
  path: string;
  /** Only set-up and agents get it. */
  isLogin?: boolean;
  /** Its tool downloads while it runs tests, so in a project with such a file those get its logins too. */
  readByTestsWith?: RegExp;
}

export interface CommandLine {
  /** The program's own, without its folder. */
  name: string;
  args: readonly string[];
  /** The first of those that is no flag. */
  script: string;
}

export interface HomeConfinement {
  /** Null for a command that keeps the user's home. */
  scratchHome: string | null;
  /** Whether the user's account names the scratch home too. */
  isAccountReplaced: boolean;
  hasFile(name: RegExp): boolean;
  /** Where a path of the home is for this command, and where the user has it. */
  cacheAt(relative: string): string;
  usersOwn(relative: string): string;
}
