// What the sandbox is told about a command and its surroundings.

import { homedir } from "node:os";
import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { MOVED_BY } from "../ecosystems/home.ts";

/** `auto` confines as much as the machine allows, and `required` refuses a machine that allows less. */
export type SandboxMode = "auto" | "required" | "off";

/** What a person lets a project's commands use outside their workspace, as they wrote it. */
export interface Grants {
  env: readonly string[];
  writable: readonly string[];
  network: readonly string[];
}

export const NO_GRANTS: Grants = { env: [], writable: [], network: [] };

/** Where commands run. */
export interface Site {
  mode: SandboxMode;
  grants: Grants;
  /** The person's environment, before anything is withheld. */
  env: Env;
  /** The user's checkout. */
  checkout: string;
  /** The workspace, and its files. */
  folder: string;
  files: readonly string[];
  /** Holds the scratch home and the temporary folder, for as long as the workspace's install lasts. */
  state: string;
  writable: readonly string[];
  readable: readonly string[];
  /** Beyond the usual places. */
  hidden: readonly string[];
  /** The commands in the person's settings. The files that they name can be read, wherever those are. */
  commands: readonly string[];
}

/** What an agent's program needs to reach its model. */
export interface AgentNeeds {
  /** The files and folders in which it keeps its login and its sessions. */
  state: string[];
  isOwnVariable(name: string): boolean;
}

/** What a command is for, which decides what it may touch. */
export type Use = { writable?: readonly string[] } & (
  | { kind: "command" }
  | { kind: "set-up" }
  | { kind: "agent"; needs: AgentNeeds }
);

export function userHomeOf(env: Env): string {
  return path.resolve(env.HOME || homedir());
}

export function scratchHomeOf({ state }: Pick<Site, "state">): string {
  return path.join(state, "home");
}

export function tempFolderOf({ state }: Pick<Site, "state">): string {
  return path.join(state, "tmp");
}

/** A path as a person writes it: absolute, from their home, or from their checkout. */
export function located(given: string, { env, checkout }: Pick<Site, "env" | "checkout">): string {
  return path.resolve(
    checkout,
    given.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => userHomeOf(env)),
  );
}

export function writableGrants(site: Site): string[] {
  const exported = site.env.FOREMAN_WRITABLE?.split(":").filter(Boolean) ?? [];
  return [...site.grants.writable, ...exported].map((given) => located(given, site));
}

export function hasFile({ files }: Site, name: RegExp): boolean {
  return files.some((file) => name.test(file));
}

/** Where the user really has a path of the home. */
export function usersOwn(relative: string, env: Env): string {
  const [moved] = Object.entries(MOVED_BY)
    .filter(([name, folder]) => path.isAbsolute(env[name] ?? "") && `${relative}/`.startsWith(`${folder}/`))
    .sort(([, a], [, b]) => b.length - a.length);
  if (!moved) return path.join(userHomeOf(env), relative);
  const [first = ""] = (env[moved[0]] ?? "").split(":");
  return path.join(first, path.relative(moved[1], relative));
}

/** Set-up reads these where they are, to fetch from a private Git host. */
export const SET_UP_READS = [".ssh", "Library/Keychains"];
