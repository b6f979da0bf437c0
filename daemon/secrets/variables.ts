// Which variables are secrets, and which lead to a service of the user's.

import { type Env, omitEnv } from "../../shared/util/env.ts";

/** Variables that let their holder spend the user's money on a model, command the daemon or its workers, or write to the user. */
const PROVIDER_KEY =
  /^(?:(?:OPENAI|AZURE_OPENAI|CODEX|ANTHROPIC|DASHSCOPE|QWEN|GEMINI|GOOGLE|OPENROUTER|OLLAMA|FOREMAN)_(?:API_KEY|ADMIN_KEY|AUTH_TOKEN|CUSTOM_HEADERS|TOKEN)|FOREMAN_NOTIFY|CLAUDE_CODE_OAUTH_TOKEN|TEMPORAL_(?:API_KEY|TLS_CLIENT_KEY_DATA))$/;

/** These end a word, as in PGPASSWORD. TOKENIZERS_PARALLELISM and MAX_TOKENS are no secrets. */
const SECRET_ENDING = /(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|APIKEY|CREDENTIALS?|CREDS)(_|\d*$)/;
const SECRET_WORD = /(^|_)(KEY|AUTH|PASS|PAT|JWT|COOKIE|WEBHOOK|DSN|SALT)(_|$)|._PWD$/;
/** Git's settings, when they are given as variables. */
const NO_SECRET = /^GIT_CONFIG_KEY_\d+$/;

const ADDRESS_WORD = /_(URLS?|URI|HOSTS?|HOSTNAME|ENDPOINT|ADDR|ADDRESS|SERVERS?|BROKERS|CONNECTION_?STRING)(_|$)/;
/** Each chooses a database, a cluster or an account without looking like an address. */
const CHOOSES_A_SERVICE =
  /^(PG(HOST(ADDR)?|PORT|DATABASE|USER|SERVICE(FILE)?|PASSFILE)|KUBECONFIG|DOCKER_(CONTEXT|CONFIG|CERT_PATH)|AWS_(PROFILE|CONFIG_FILE)|CLOUDSDK_CONFIG|CONNECTIONSTRINGS_.*|DATABASE|DB_(NAME|DATABASE|PATH|FILE)|DATABASE_(NAME|PATH|FILE))$/;
/** Any scheme but the web's and a file's, as in postgres:// and jdbc:mysql://. */
const SERVICE_URL = /^(?!(https?|file):)[a-z][\w+.:-]*:\/\//i;
const PASSWORD_IN_URL = /:\/\/[^\s/:@]*:([^\s/@]+)@/;
/** A proxy is the way to everything else, so it is passed on even with a password in it. */
const PROXY = /(^|_)PROXY$/i;

export function isProviderKey(name: string): boolean {
  return PROVIDER_KEY.test(name);
}

/** No command of a project gets a provider's key, whether it is confined or not. */
export function withoutKeys(env: Env): Env {
  return omitEnv(env, isProviderKey);
}

/** For the name of a variable, or of a field in a settings file. */
export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/\W/g, "_")
    .toUpperCase();
  return isProviderKey(name) || (!NO_SECRET.test(words) && (SECRET_ENDING.test(words) || SECRET_WORD.test(words)));
}

export function passwordIn(url: string): string | null {
  return PASSWORD_IN_URL.exec(url)?.[1] ?? null;
}

/** Whether a confined command gets this variable only with a grant. */
export function isWithheld(name: string, value: string): boolean {
  if (PROXY.test(name)) return false;
  const upper = name.toUpperCase();
  const isAddress = ADDRESS_WORD.test(upper) || CHOOSES_A_SERVICE.test(upper) || SERVICE_URL.test(value);
  return isSecretName(name) || isAddress || passwordIn(value) !== null;
}
