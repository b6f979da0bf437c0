import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Env } from "../../shared/util/env.ts";
import { parseCount } from "../../shared/util/numbers.ts";
import { digest } from "../../shared/util/paths.ts";
import { type Route, routeOf } from "../host/route.ts";
import { PROVIDER_NAMES, PROVIDERS, type Provider, type ProviderName } from "./providers.ts";

/** Where calls go, and with which key. It is never written to the ledger. */
export interface Endpoint {
  name: ProviderName;
  provider: Provider;
  url: string;
  key: string;
  headers: Record<string, string>;
  route: Route;
  /** How long the server may send nothing. */
  silenceMs: number;
  /** Runs that share an account share its rate limit. The key cannot be read from this. */
  account: string;
  limits: Limits;
  context_tokens: number;
  fallbacks: string[];
}

export interface Limits {
  concurrency: number;
  requestsPerMinute: number;
  tokensPerMinute: number;
}

const SILENCE_MS = 60_000;

/** Headers that some accounts need, and the variables that give them. Each goes to its own provider only. */
const HEADERS: Partial<Record<ProviderName, Record<string, string>>> = {
  openai: { "openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID" },
  anthropic: { "anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID" },
};

/** The provider that FOREMAN_PROVIDER names, else the first with a key or an address of its own. */
export function findProvider(env: Env): ProviderName | null {
  const asked = env.FOREMAN_PROVIDER?.trim().toLowerCase();
  if (!asked) {
    const keyed = PROVIDER_NAMES.find((name) => env[PROVIDERS[name].key_variable]);
    return keyed ?? (env.OPENAI_BASE_URL ? "openai" : env.OLLAMA_BASE_URL || env.OLLAMA_HOST ? "ollama" : null);
  }
  const name = PROVIDER_NAMES.find((known) => known === asked);
  if (name) return name;
  throw new ForemanError("invalid_input", `FOREMAN_PROVIDER is "${asked}". Use one of ${PROVIDER_NAMES.join(", ")}.`);
}

export function endpointOf(name: ProviderName, env: Env, silenceMs = SILENCE_MS): Endpoint {
  const provider: Provider = PROVIDERS[name];
  const url = urlOf(name, env);
  const key = env[provider.key_variable]?.trim();
  // A server of the user's own may need no key.
  if (!key && provider.needs_key && url === provider.base_url) {
    throw new ForemanError("no_model", `${provider.label} needs a key. Set ${provider.key_variable}.`);
  }
  const headers = Object.entries(HEADERS[name] ?? {}).flatMap(([header, variable]) =>
    env[variable] ? [[header, env[variable]]] : [],
  );
  return {
    name,
    provider,
    url,
    key: key || "none",
    headers: Object.fromEntries(headers),
    route: routeOf(env),
    silenceMs,
    account: digest(`${url} ${key}`),
    limits: {
      concurrency: countFrom(env, "FOREMAN_CONCURRENCY") ?? provider.concurrency,
      requestsPerMinute: countFrom(env, "FOREMAN_RPM") ?? Number.POSITIVE_INFINITY,
      tokensPerMinute: countFrom(env, "FOREMAN_TPM") ?? Number.POSITIVE_INFINITY,
    },
    context_tokens: countFrom(env, "FOREMAN_CONTEXT_TOKENS") ?? provider.context_tokens,
    fallbacks: env.FOREMAN_FALLBACK_MODELS?.split(/[\s,]+/).filter(Boolean) ?? [],
  };
}

function urlOf(name: ProviderName, env: Env): string {
  const { base_url, url_variable } = PROVIDERS[name];
  const variable = name === "ollama" && !env[url_variable] ? "OLLAMA_HOST" : url_variable;
  const given = env[variable]?.trim().replace(/\/+$/, "");
  if (!given) return base_url;
  const full =
    variable === "OLLAMA_HOST" && !given.includes("://")
      ? `http://${given}${/:\d+$/.test(given) ? "" : ":11434"}`
      : given;
  if (!/^https?:\/\//.test(full) || !URL.canParse(full)) {
    throw new ForemanError("invalid_input", `${variable} must be an address that starts with http:// or https://.`);
  }
  // Ollama's and Anthropic's own tools take these variables without the version.
  return (name === "ollama" || name === "anthropic") && !full.endsWith("/v1") ? `${full}/v1` : full;
}

export function countFrom(env: Env, variable: string): number | null {
  const text = env[variable]?.trim();
  return text ? parseCount(variable, text) : null;
}
