// The secrets that Foreman can know of by their values: those in variables, and those in files that are never committed.

import path from "node:path";
import { parseEnv } from "node:util";
import type { Env } from "../../shared/util/env.ts";
import { isProviderKey, isSecretName, passwordIn } from "./variables.ts";

export interface Secret {
  value: string;
  /** That of its variable or field. It stands in the value's place wherever that is masked. */
  name: string;
  /** The file that holds it, if it is not from the environment. */
  file?: string;
}

/** Anything shorter is a flag or a dummy, whatever it is called. Hiding it would garble ordinary text. */
export const SHORTEST_SECRET = 8;

const PLAIN_WORD = /^([a-z]{1,15}|\d{1,15})$/i;
const STAND_IN_WORDS =
  /test(ing)?|dev(elopment)?|local|dummy|fake|example|sample|change|me|my|your|super|very|secret|pass(word)?|key|token|api|jwt|admin|root|postgres|here|x{3,}|123\d*|[\W_]/gi;
/** Letters and digits with no sense in them. */
const RANDOM = /^(?=.*\d.*\d)(?=.*[a-z])[a-z\d+/=_]{24,}$/i;
/** A field of JSON, YAML, TOML or an .npmrc. */
const FIELD = /([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"',]+))/g;

/** A file of variables, other than one that projects commit for others to copy. */
export function isEnvFile(file: string): boolean {
  const name = path.basename(file);
  return /^\.env(rc|\..+)?$|\.env$/.test(name) && !/example|sample|template|\.dist$/.test(name);
}

export function secretsInEnv(env: Env): Secret[] {
  return Object.entries(env).flatMap(([name, value]) => secretsOf(name, value));
}

/** In a file of variables or of settings. */
export function secretsInFile(file: string, text: string): Secret[] {
  const fields = isEnvFile(file)
    ? Object.entries(parseEnv(text) as Env)
    : [...text.matchAll(FIELD)].map(([, name = "", double, single, bare = ""]) => [name, double ?? single ?? bare]);
  return fields.flatMap(([name = "", value = ""]) => {
    const isRandom = isEnvFile(file) && RANDOM.test(value) && !path.isAbsolute(value);
    const found = isRandom ? [{ name, value }] : secretsOf(name, value);
    return found.map((secret) => ({ ...secret, file }));
  });
}

function secretsOf(name: string, given: string): Secret[] {
  if (isProviderKey(name)) return given.length >= SHORTEST_SECRET ? [{ name, value: given }] : [];
  const password = passwordIn(given);
  // A program may print it with other line ends, so each line of a private key is a secret of its own.
  const values = password ? [password] : isSecretName(name) ? given.split(/\r?\n|\\n/) : [];
  return values.map((value) => ({ name, value: value.trim() })).filter(({ value }) => isWorthHiding(value));
}

/** Code and tests are full of `postgres`, `test-secret` and the paths of key files, and must stay readable. */
function isWorthHiding(value: string): boolean {
  if (value.length < SHORTEST_SECRET || PLAIN_WORD.test(value)) return false;
  const isReference =
    /^(~?\/|\.\.?\/)[\w./-]*$|^\$[{(\w]|^-----|^https?:\/\/[^/]+\/?$/.test(value) && !RANDOM.test(value);
  return !isReference && value.replace(STAND_IN_WORDS, "") !== "";
}
