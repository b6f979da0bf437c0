// The variables that a confined command gets.

import path from "node:path";
import { type Env, omitEnv } from "../../shared/util/env.ts";
import type { Home } from "../../shared/util/paths.ts";
import {
  CACHES,
  confinedVariables,
  isPackageVariable,
  MOVED_BY,
  MOVED_FOR_AGENTS,
  testLoginNeeds,
} from "../ecosystems/home.ts";
import { isInside } from "../host/files.ts";
import { namesWithKeys } from "../secrets/scan.ts";
import { isProviderKey, isSecretName, isWithheld, passwordIn } from "../secrets/variables.ts";
import { hasDocker } from "./network/grants.ts";
import { cacheAt } from "./scratch-home.ts";
import { hasFile, type Site, scratchHomeOf, tempFolderOf, type Use, usersOwn, writableGrants } from "./site.ts";
import type { Mechanism } from "./support.ts";
import { getsLogins, projectSettingsOf, settingsOf, variablesIn } from "./tool-settings.ts";

/** With confinement off, a project's commands still get no provider's key unasked. */
export function unconfinedEnv(env: Env, { grants }: Site, use: Use): Env {
  return use.kind === "agent" ? env : omitEnv(env, (name) => isProviderKey(name) && !grants.env.includes(name));
}

/** The names in `env` that a command does not get. */
export async function withheldFrom(env: Env, site: Site, use: Use): Promise<string[]> {
  const withKeys = await namesWithKeys(site.env);
  const isNeeded = neededBy(site, use);
  return Object.entries(env)
    .filter(([name, value]) => isWithheld(name, value) || withKeys.includes(name))
    .filter(([name, value]) => !site.grants.env.includes(name) && !isNeeded(name, value))
    .map(([name]) => name);
}

function neededBy(site: Site, use: Use): (name: string, value: string) => boolean {
  const files = settingsOf(site).filter((file) =>
    use.kind === "set-up" ? true : getsLogins(file, site, { kind: "command" }),
  );
  const texts = [...files.map(({ text }) => text), use.kind === "set-up" ? projectSettingsOf(site) : ""];
  const asked = variablesIn(texts.join("\n"));
  return (name, value) => {
    if (use.kind === "agent" && use.needs.isOwnVariable(name)) return true;
    if (isProviderKey(name)) return false;
    if (asked.includes(name) || (name.startsWith("DOCKER_") && hasDocker(site.grants))) return true;
    const neededFile = testLoginNeeds(name);
    if (neededFile) return hasFile(site, neededFile);
    const isLogin = isSecretName(name) || passwordIn(value) !== null;
    return isPackageVariable(name) && (use.kind === "set-up" || !isLogin);
  };
}

export interface Surroundings {
  home: Home;
  site: Site;
  use: Use;
  mechanism: Mechanism | null;
}

/** `env` without what is withheld, and with the tools sent to the scratch home and the caches. */
export function confinedEnv(env: Env, withheld: readonly string[], around: Surroundings): Env {
  const { home, site, use, mechanism } = around;
  const scratch = scratchHomeOf(site);
  // Only a sandbox keeps an agent from writing to the user's home.
  const keepsHome = use.kind === "agent" && mechanism !== null;
  const granted = writableGrants(site);
  const isGranted = (name: string): boolean => granted.some((folder) => isInside(folder, env[name] ?? ""));
  const isMoved = (name: string): boolean =>
    name in MOVED_BY && path.isAbsolute(env[name] ?? "") && !keepsHome && !isGranted(name);
  const result = omitEnv(env, (name) => withheld.includes(name) || isMoved(name) || name === "XDG_RUNTIME_DIR");

  // Yarn refuses to start if its settings ask for a variable that is not set.
  const asked = variablesIn([projectSettingsOf(site), ...settingsOf(site).map(({ text }) => text)].join("\n"));
  for (const name of withheld) if (asked.includes(name)) result[name] = "";

  if (!keepsHome) result.HOME = scratch;
  for (const name of keepsHome ? MOVED_FOR_AGENTS : [])
    if (!isGranted(name)) result[name] = path.join(scratch, MOVED_BY[name] ?? "");
  for (const { path: relative, variable, onlyWith } of CACHES)
    if (variable && (!onlyWith || hasFile(site, onlyWith))) result[variable] = cacheAt(relative, home, site);
  if (keepsHome || result.GIT_CONFIG_GLOBAL) result.GIT_CONFIG_GLOBAL = path.join(scratch, ".gitconfig");
  if (use.kind === "agent") result.FOREMAN_HOME = home.root;
  // Seatbelt leaves the system's temporary folders writable, whose short paths sockets need.
  if (mechanism?.name !== "Seatbelt") result.TMPDIR = mechanism ? "/tmp" : tempFolderOf(site);
  // Some tools have a variable of their own for it.
  if (mechanism) for (const name of Object.keys(result)) if (/^(TE?MP|\w+TMPDIR)$/.test(name)) delete result[name];
  const added = confinedVariables(result, {
    scratchHome: keepsHome ? null : scratch,
    isAccountReplaced: mechanism?.name === "bubblewrap",
    hasFile: (name) => hasFile(site, name),
    cacheAt: (relative) => cacheAt(relative, home, site),
    usersOwn: (relative) => usersOwn(relative, site.env),
  });
  return { ...result, ...added };
}
