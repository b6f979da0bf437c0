import { existsSync } from "node:fs";
import path from "node:path";
import { parseEnv } from "node:util";
import { hasCode } from "../../shared/protocol/errors.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import { type Env, omitEnv } from "../../shared/util/env.ts";
import type { Home } from "../../shared/util/paths.ts";
import { readIfPresent, writePrivate } from "../host/files.ts";
import { Halt } from "../host/interruption.ts";
import { runFolder } from "../host/run-folder.ts";
import { PROVIDERS } from "../models/providers.ts";

/** The variables of whoever asked for the work. */
export interface Access {
  /** As the caller had it. Agents' programs get this. */
  env: Env;
  /** The same, with the keys and model settings from .env files. */
  models: Env;
  /** The keys that only ./.env has. They may be the application's own, and so are nobody's choice. */
  project_keys?: string[];
}

/** The caller's variables beat ./.env, which beats the home's .env. */
export async function accessOf({ cwd, env }: Caller, home: Home): Promise<Access> {
  const own = { ...(await readEnvFile(home.envFile)), ...omitEnv(env, (name) => env[name] === "") };
  const local = await readEnvFile(path.join(cwd, ".env"));
  // A file in a repo gives keys only, never an address. A key that it pairs with an address is for that server alone.
  const keys = Object.values(PROVIDERS).flatMap(({ key_variable, url_variable, base_url }) => {
    const isElsewhere =
      local[url_variable] && !own[url_variable] && local[url_variable].replace(/\/+$/, "") !== base_url;
    return local[key_variable] && !env[key_variable] && !isElsewhere ? [[key_variable, local[key_variable]]] : [];
  });
  const project_keys = keys.flatMap(([name = ""]) => (own[name] ? [] : name));
  const certificates = own.NODE_EXTRA_CA_CERTS && { NODE_EXTRA_CA_CERTS: path.resolve(cwd, own.NODE_EXTRA_CA_CERTS) };
  return { env, models: { ...own, ...Object.fromEntries(keys), ...certificates }, project_keys };
}

/** A Python virtual environment is often called .env too. */
async function readEnvFile(file: string): Promise<Env> {
  const text = await readIfPresent(file).catch((error: unknown) => {
    if (hasCode(error, "EISDIR")) return null;
    throw error;
  });
  return parseEnv(text ?? "") as Env;
}

/** Kept outside the ledger, and only while the run has work to do, so that the run survives a restart. */
export function keepAccess(home: Home, runId: string, access: Access): Promise<void> {
  return writePrivate(runFolder(home, runId).access, JSON.stringify(access));
}

/** What a job of this run works with. Halts if that, or the project, is gone. */
export async function accessFor(home: Home, run: { id: string; repo_path: string }): Promise<Access> {
  if (!existsSync(run.repo_path))
    throw new Halt("fault", `${run.repo_path} is gone. Put it back to go on, or resume the run from where it is now.`);
  const access = await keptAccess(home, run.id);
  if (!access) throw new Halt("fault", "The run's environment file is gone. Resuming the run sends it anew.");
  return access;
}

export async function keptAccess(home: Home, runId: string): Promise<Access | null> {
  return JSON.parse((await readIfPresent(runFolder(home, runId).access)) ?? "null") as Access | null;
}
