// Decides what plays each role, from the options and from the keys and programs that the caller has.
import { ForemanError } from "../../shared/errors.ts";
import type { BackendName, Role, RunSettings } from "../../shared/options.ts";
import type { Casting, Player } from "../ledger/records.ts";
import { type Endpoint, endpointOf, findProvider } from "../models/endpoint.ts";
import { SCRIPTED_MODEL } from "../models/prices.ts";
import { PROVIDERS, type ProviderName } from "../models/providers.ts";
import type { Access } from "./troupe.ts";

const MOCK_DELAY_MAX_S = 30;

/** A run that is resumed keeps its `earlier` provider, whatever other keys the new caller has. */
export async function cast(
  roles: readonly Role[],
  settings: RunSettings,
  access: Access,
  earlier?: Casting,
): Promise<Casting> {
  const backendOf = (role: Role): BackendName =>
    role === "executor" ? (settings.backend ?? (settings.agent_command ? "command" : "native")) : "native";
  if (settings.backend === "command" && !settings.agent_command) {
    throw new ForemanError(
      "invalid_input",
      "--backend command needs --agent-command: the shell command that does a card.",
    );
  }
  const usesApi = !settings.mock && roles.some((role) => backendOf(role) === "native");
  const provider = usesApi ? findProvider({ FOREMAN_PROVIDER: earlier?.provider ?? "", ...access.models }) : null;
  if (usesApi && !provider) throw noModel(roles.filter((role) => backendOf(role) === "native"));
  const defaults = provider && (await defaultModels(endpointOf(provider, access.models), roles, settings));

  const playerOf = (role: Role): Player => {
    const backend = backendOf(role);
    if (backend !== "native") return { backend, model: modelGiven(role, settings) ?? null };
    const model = defaults
      ? (modelGiven(role, settings) ?? defaults[role === "executor" ? "executor" : "judge"])
      : SCRIPTED_MODEL;
    return { backend, model };
  };
  return {
    provider,
    players: Object.fromEntries(roles.map((role) => [role, playerOf(role)])),
    agent_command: settings.agent_command ?? null,
    scripted_delay_s: settings.mock ? Math.min(Math.max(settings.mock_delay, 0), MOCK_DELAY_MAX_S) : null,
  };
}

function modelGiven(role: Role, settings: RunSettings): string | undefined {
  return settings[`${role === "replanner" ? "planner" : role}_model`];
}

async function defaultModels(
  endpoint: Endpoint,
  roles: readonly Role[],
  settings: RunSettings,
): Promise<{ executor: string; judge: string }> {
  const given = roles.map((role) => modelGiven(role, settings)).find(Boolean);
  const { models, base_url } = endpoint.provider;
  // Another server is unlikely to have OpenAI's models, but is sure to have the one that the user named.
  const isOwnServer = endpoint.name === "openai" && endpoint.url !== base_url;
  if (models && !(isOwnServer && given)) return models;
  const model = given ?? (await firstListed(endpoint));
  return { executor: model, judge: model };
}

async function firstListed(endpoint: Endpoint): Promise<string> {
  const { listModels } = await import("../models/wire.ts");
  const { label } = endpoint.provider;
  const listed = await listModels(endpoint, AbortSignal.timeout(10_000)).catch(() => {
    throw new ForemanError("no_model", `${label} does not answer at ${endpoint.url}. Start it with \`ollama serve\`.`);
  });
  const model = listed.find((name) => !/embed/i.test(name));
  if (!model)
    throw new ForemanError("no_model", `${label} has no model. Get one that can call tools, with \`ollama pull\`.`);
  return model;
}

function noModel(roles: readonly Role[]): ForemanError {
  const keys = Object.values(PROVIDERS).flatMap((provider) => (provider.needs_key ? provider.key_variable : []));
  return new ForemanError(
    "no_model",
    `Nothing is there to play the ${roles.join(", ")}. Any one of these will do:
- Set a key, in the environment or in ./.env: ${keys.join(", ")}.
- Set OPENAI_BASE_URL to any OpenAI-compatible server, or FOREMAN_PROVIDER=ollama.
- Use no model: --gates-only --agent-command CMD, with --plan FILE or a \`verify:\` line under each item.
- See how it works with a scripted model: --mock, or \`foreman demo\`.`,
  );
}

/** One line that says what was picked. */
export function describeCasting({ provider, players }: Casting): string {
  const groups = new Map<string, string[]>();
  for (const [role, { backend, model }] of Object.entries(players)) {
    const api = provider ? `${model} (${PROVIDERS[provider as ProviderName].label})` : "the scripted model";
    const name =
      backend === "native" ? api : backend === "command" ? "your command" : `${backend}${model ? ` (${model})` : ""}`;
    groups.set(name, [...(groups.get(name) ?? []), role]);
  }
  const describe = ([name, roles]: [string, string[]]): string =>
    `${name} as ${roles.length === 5 ? "every role" : roles.join(", ")}`;
  return [...groups].map(describe).join("; ");
}
