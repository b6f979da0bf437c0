// Decides each role's backend and model, from the options and from the keys and programs that the caller has.
import { ForemanError } from "../../shared/protocol/errors.ts";
import {
  type BackendName,
  durationMs,
  type Role,
  type RunOptions,
  type RunSettings,
} from "../../shared/protocol/options.ts";
import type { Access } from "../config/access.ts";
import type { RoleBackend, RoleConfig } from "../ledger/records.ts";
import { type Endpoint, endpointOf } from "../models/endpoint.ts";
import { PROVIDERS, type ProviderName } from "../models/providers.ts";
import { AGENTS, isAgent } from "./agents.ts";
import { BackendChooser } from "./backend-chooser.ts";

const SCRIPTED_MODEL = "scripted";
const MOCK_DELAY_MAX_S = 30;

/** A run that is resumed keeps its `earlier` backends, unless its settings now name others. */
export async function chooseBackends(
  roles: readonly Role[],
  settings: RunSettings,
  access: Access,
  earlier?: RoleConfig,
): Promise<RoleConfig> {
  if (roles.includes("executor") || settings.temporal) refuseWithoutCommand(settings);
  const choice = new BackendChooser(settings, access, earlier);
  const backends = await Promise.all(roles.map((role) => choice.backendOf(role)));
  const native = roles.filter((_, index) => backends[index] === "native");
  const provider = !settings.mock && native.length > 0 ? await choice.provider() : null;
  const lacking = roles.filter(
    (role, index) => !backends[index] || (native.includes(role) && !provider && !settings.mock),
  );
  if (lacking.length > 0) throw noModel(lacking);
  const defaults = provider && (await defaultModels(endpointOf(provider, access.models), native, settings));

  const withModel = async (role: Role, backend: BackendName): Promise<RoleBackend> => {
    const given = modelGiven(role, settings) ?? null;
    if (backend === "native")
      return {
        backend,
        model: defaults ? (given ?? defaults[role === "executor" ? "executor" : "judge"]) : SCRIPTED_MODEL,
      };
    if (!isAgent(backend)) return { backend, model: given };
    await choice.checkInstalled(backend);
    // An ACP agent's model is part of its command.
    const model = backend === "acp" ? null : given;
    return (await choice.borrowsKeys(backend)) ? { backend, model, borrows_keys: true } : { backend, model };
  };
  const chosen = roles.map(async (role, index) => [role, await withModel(role, backends[index] as BackendName)]);
  const players = Object.fromEntries(await Promise.all(chosen));
  const passed_over = await choice.passedOver(backends);
  return {
    provider,
    players,
    ...(passed_over && { passed_over }),
    agent_command: settings.agent_command ?? null,
    idle_ms: durationMs(settings.idle_timeout),
    scripted_delay_s: settings.mock ? Math.min(Math.max(settings.mock_delay, 0), MOCK_DELAY_MAX_S) : null,
  };
}

/** For one card. A remote worker's executor is not cast here, and an ACP agent's model is part of its command. */
export function withExecutorModel(config: RoleConfig, model: string | undefined): RoleConfig {
  const { executor } = config.players;
  if (!model || !executor || executor.backend === "acp") return config;
  return { ...config, players: { ...config.players, executor: { ...executor, model } } };
}

function refuseWithoutCommand({ backend, agent_command }: RunSettings): void {
  if (agent_command || (backend !== "command" && backend !== "acp")) return;
  const what =
    backend === "acp"
      ? 'the command that starts the agent, such as "gemini --acp"'
      : "the shell command that does a card";
  throw new ForemanError("invalid_input", `--backend ${backend} needs --agent-command: ${what}.`);
}

function modelGiven(role: Role, settings: RunSettings): string | undefined {
  // The verifier's model is of no use on another backend.
  const followsVerifier = role === "examiner" && !settings.examiner_backend;
  return (
    settings[`${role === "replanner" ? "planner" : role}_model`] ??
    (followsVerifier ? settings.verifier_model : undefined)
  );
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
  const { listModels } = await import("../models/openai-client.ts");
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
    `There is no backend for the ${roles.join(", ")}. Any one of these will do:
- Log in to Claude Code (\`claude auth login\`) or Codex (\`codex login\`). Either can take every role; Qwen Code, Hermes and ACP agents only execute.
- Set a key, in the environment or in ./.env: ${keys.join(", ")}.
- Set OPENAI_BASE_URL to any OpenAI-compatible server, or install Ollama.
- Use no model: --gates-only --agent-command CMD, with --plan FILE or a \`verify:\` line under each item.
- See how it works with a scripted model: --mock, or \`foreman demo\`.`,
  );
}

/** One line that says what was picked. */
export function describeRoles(config: RoleConfig, { temporal }: RunOptions = {}): string {
  const groups = new Map<string, string[]>(temporal ? [[`the workers at ${temporal}`, ["executor"]]] : []);
  for (const [role, chosen] of Object.entries(config.players)) {
    const name = nameOf(chosen, config.provider);
    groups.set(name, [...(groups.get(name) ?? []), role]);
  }
  const describe = ([name, roles]: [string, string[]]): string =>
    `${name} as ${groups.size === 1 && roles.length >= 5 ? "every role" : roles.join(", ")}`;
  return [...groups].map(describe).join("; ");
}

export function nameOf({ backend, model, borrows_keys }: RoleBackend, provider: string | null): string {
  if (backend === "native")
    return provider ? `${model} (${PROVIDERS[provider as ProviderName].label})` : "the scripted model";
  if (backend === "command") return "your command";
  const notes = [model, borrows_keys && "with your API key"].filter(Boolean).join(", ");
  return (backend === "acp" ? "your ACP agent" : AGENTS[backend].label) + (notes && ` (${notes})`);
}
