// Every secret that a project's work could come across. Commits are searched for them, and logs and prompts masked.

import { stat } from "node:fs/promises";
import path from "node:path";
import { LRUCache } from "lru-cache";
import type { Env } from "../../shared/util/env.ts";
import { digest } from "../../shared/util/paths.ts";
import type { Access } from "../config/access.ts";
import { untrackedFiles } from "../git/checkout.ts";
import { Repo } from "../git/repo.ts";
import { isPrivateEnvFile } from "../git/snapshot.ts";
import { nullIfMissing, readBytes } from "../host/files.ts";
import type { Redact } from "../host/work-log.ts";
import type { RunRecord } from "../ledger/records.ts";
import { isEnvFile, type Secret, secretsInEnv, secretsInFile } from "../secrets/known.ts";
import { redactorOf } from "../secrets/mask.ts";
import { namesWithKeys } from "../secrets/scan.ts";
import { isProviderKey } from "../secrets/variables.ts";

export interface SecretSources {
  /** The user's checkout. */
  repo: Repo;
  env: Env;
  /** The patterns of `copy`. */
  copy: readonly string[];
}

const READ_BYTES = 2 ** 16;

/** Every job of a run asks, and the search reads the whole tree. */
const committed = new LRUCache<string, Promise<string>>({ max: 50, ttl: 60_000 });

/** A value that the project has committed is no secret, and masking it would garble the project's own files. */
export async function knownSecrets({ repo, env, copy }: SecretSources): Promise<Secret[]> {
  const secrets = secretsInEnv(env);
  for (const name of await namesWithKeys(env)) secrets.push({ name, value: env[name] ?? "" });
  for (const file of await privateFiles(repo, copy))
    secrets.push(...secretsInFile(file, await privateText(repo, file)));
  const found = await committedAmong(repo, secrets);
  return secrets.filter(({ name, value }) => isProviderKey(name) || !found.includes(value));
}

/** `keys` are those that Foreman itself calls models with. */
export async function projectRedactor(sources: SecretSources, keys: Env = {}): Promise<Redact> {
  const providerKeys = secretsInEnv(keys).filter(({ name }) => isProviderKey(name));
  return redactorOf([...providerKeys, ...(await knownSecrets(sources))]);
}

export function runRedactor({ repo_path, settings }: RunRecord, { env, models }: Access): Promise<Redact> {
  return projectRedactor({ repo: new Repo(repo_path, env), env, copy: settings.copy }, models);
}

/** The start of a file of the checkout. Anything else gives nothing: some tools make `.env` a pipe, which would block. */
export async function privateText(repo: Repo, file: string): Promise<string> {
  const place = path.join(repo.root, file);
  const info = await stat(place).catch(nullIfMissing);
  return info?.isFile() ? new TextDecoder().decode(await readBytes(place, 0, READ_BYTES)) : "";
}

async function privateFiles(repo: Repo, copy: readonly string[]): Promise<string[]> {
  // A folder that Git does not know at all is named as a whole, so installed packages are not searched.
  const listing = await repo.git.raw(["ls-files", "-z", "--others", "--directory"]).catch(() => null);
  // Computer mode and some sessions have no repository.
  if (listing === null) return [".env"];
  const files = await untrackedFiles(repo, copy);
  for (const file of listing.split("\0").filter(isEnvFile))
    if (isPrivateEnvFile(file) || (await repo.git.ask(["check-ignore", "--quiet", "--", file])).yes) files.push(file);
  return [...new Set(files)];
}

/** Those that HEAD holds, one a line. */
function committedAmong(repo: Repo, secrets: readonly Secret[]): Promise<string> {
  const values = secrets.flatMap(({ name, value }) => (isProviderKey(name) ? [] : value)).join("\n");
  if (!values) return Promise.resolve("");
  const key = `${repo.root} ${digest(values)}`;
  const search = ["grep", "-F", "-h", "-I", "--only-matching", "--no-textconv", "-f", "-", "HEAD"];
  // Where Git cannot search, as before the first commit, every value stays a secret.
  const found =
    committed.get(key) ??
    repo.git.try(search, values).then(
      ({ stdout }) => stdout,
      () => "",
    );
  committed.set(key, found, { noUpdateTTL: true });
  return found;
}
