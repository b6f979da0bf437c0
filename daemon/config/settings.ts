import path from "node:path";
import { ForemanError, messageOf } from "../../shared/protocol/errors.ts";
import { DEFAULT_OPTIONS, RunOptions, type RunSettings } from "../../shared/protocol/options.ts";
import type { Env } from "../../shared/util/env.ts";
import { bullets, faultsOf } from "../../shared/util/faults.ts";
import { readIfPresent } from "../host/files.ts";
import { parseYaml } from "../host/typed-text.ts";

const VARIABLES: Record<string, keyof RunOptions> = {
  FOREMAN_EXECUTOR_BACKEND: "backend",
  FOREMAN_PLANNER_BACKEND: "planner_backend",
  FOREMAN_VERIFIER_BACKEND: "verifier_backend",
  FOREMAN_ARBITER_BACKEND: "arbiter_backend",
  FOREMAN_EXAMINER_BACKEND: "examiner_backend",
  FOREMAN_EXAMINER_MODEL: "examiner_model",
  FOREMAN_EXAMINER: "examiner",
  FOREMAN_IDLE_TIMEOUT: "idle_timeout",
  FOREMAN_PLANNER_MODEL: "planner_model",
  FOREMAN_EXECUTOR_MODEL: "executor_model",
  FOREMAN_VERIFIER_MODEL: "verifier_model",
  FOREMAN_ARBITER_MODEL: "arbiter_model",
  FOREMAN_MOCK_DELAY: "mock_delay",
  FOREMAN_WEB_SEARCH: "web_search",
  FOREMAN_SANDBOX: "sandbox",
  FOREMAN_NOTIFY: "notify",
  FOREMAN_DESKTOP_NOTIFICATIONS: "desktop_notifications",
  FOREMAN_CONSOLE_URL: "console_url",
  FOREMAN_POLL_INTERVAL: "poll_interval",
};

/** Flags beat the environment, which beats .foreman/config.yaml. */
export async function settingsFrom(flags: RunOptions, env: Env, repoRoot: string | null): Promise<RunSettings> {
  refuseGrantsIn(flags);
  const variables = optionsIn(env);
  const standing = { ...(repoRoot && (await readConfig(repoRoot))), ...variables };
  const sources = { ...sourcesOf(standing, "config"), ...sourcesOf(flags, "flag") };
  // Stored settings that lack `examiner` are those of a run that began without one.
  const defaults = { ...DEFAULT_OPTIONS, examiner: true };
  const copy = withCopies(standing, flags);
  return {
    ...defaults,
    ...unlessMock(standing, flags.mock ?? standing.mock),
    ...flags,
    copy,
    variables,
    sources,
    has_second_round: (flags.max_attempts ?? standing.max_attempts) === undefined,
  };
}

/** For work that calls no model, and that a model's variable must therefore not hold up. */
export function projectSettingsFrom(
  flags: RunOptions,
  { FOREMAN_SANDBOX = "" }: Env,
  root: string | null,
): Promise<RunSettings> {
  return settingsFrom(flags, { FOREMAN_SANDBOX }, root);
}

/** A person grants something after a denial, or takes it back, by editing the file in their checkout. */
export async function withCurrentGrants(settings: RunSettings, repoRoot: string): Promise<RunSettings> {
  if (settings.computer_mode) return settings;
  const { env, writable, network } = await readConfig(repoRoot);
  return { ...settings, env, writable, network };
}

/** A resumed run keeps its settings, but for new flags and for variables that have changed since it last saw them. */
export function resumedSettings(settings: RunSettings, flags: RunOptions, env: Env): RunSettings {
  refuseGrantsIn(flags);
  const variables = optionsIn(env);
  const changed = Object.entries(variables).filter(
    ([key, value]) => value !== settings.variables?.[key as keyof RunOptions],
  );
  const sources = { ...settings.sources, ...sourcesOf(flags, "flag") };
  const fixed = settings.computer_mode && { workers: 1 };
  return {
    ...settings,
    ...unlessMock(Object.fromEntries(changed), settings.mock),
    ...flags,
    ...fixed,
    copy: withCopies(settings, flags),
    ...(!settings.examiner && { examiner: false }),
    variables,
    sources,
    has_second_round: settings.has_second_round && flags.max_attempts === undefined,
  };
}

/** A flag adds to the files that are copied already. */
function withCopies({ copy: standing = [] }: RunOptions, { copy: added = [] }: RunOptions): string[] {
  return [...new Set([...standing, ...added])];
}

/** A request may come from an agent, and the file in the checkout only from a person. */
function refuseGrantsIn({ env, writable, network }: RunOptions): void {
  if (env || writable || network)
    throw new ForemanError("invalid_input", "Give env, writable and network in .foreman/config.yaml.");
}

function sourcesOf(options: RunOptions, source: "flag" | "config"): RunSettings["sources"] {
  const given = (["setup", "sweep", "checks"] as const).filter((key) => options[key] !== undefined);
  return Object.fromEntries(given.map((key) => [key, source]));
}

/** A mock run must cost nothing by surprise, so only a flag gives it a real agent. */
function unlessMock(standing: RunOptions, mock: boolean | undefined): RunOptions {
  const { backend: _backend, agent_command: _command, ...harmless } = standing;
  return mock ? harmless : standing;
}

function optionsIn(env: Env): RunOptions {
  const options: RunOptions = {};
  for (const [variable, key] of Object.entries(VARIABLES)) {
    if (!env[variable]?.trim()) continue;
    const parsed = RunOptions.safeParse({ [key]: env[variable] });
    if (!parsed.success) throw new ForemanError("invalid_input", `${variable}: ${parsed.error.issues[0]?.message}`);
    Object.assign(options, parsed.data);
  }
  return options;
}

export function configFileOf(repoRoot: string): string {
  return path.join(repoRoot, ".foreman", "config.yaml");
}

async function readConfig(repoRoot: string): Promise<RunOptions> {
  const file = configFileOf(repoRoot);
  const refuse = (faults: string[]): ForemanError =>
    new ForemanError("invalid_config", `${file} cannot be used:\n${bullets(faults)}`);
  let data: unknown;
  try {
    data = parseYaml((await readIfPresent(file)) ?? "") ?? {};
  } catch (error) {
    throw refuse([messageOf(error).trim()]);
  }
  if (typeof data !== "object" || Array.isArray(data)) throw refuse(["It must hold lines such as `sweep: npm test`."]);
  // People spell a setting as its flag, and leave a key with nothing after it.
  const given = Object.entries(data ?? {}).filter(([, value]) => value !== null);
  const parsed = RunOptions.safeParse(
    Object.fromEntries(given.map(([key, value]) => [key.replaceAll("-", "_"), value])),
  );
  if (!parsed.success) {
    const known = parsed.error.issues.some((issue) => issue.code === "unrecognized_keys")
      ? [`The settings are ${Object.keys(RunOptions.shape).join(", ")}.`]
      : [];
    throw refuse([...faultsOf(parsed.error), ...known]);
  }
  const { holdout, temporal, exchange } = parsed.data;
  if (temporal || exchange)
    throw refuse([
      "Give --temporal and --exchange as flags: a file in a repo may not say where your key and your code go.",
    ]);
  if (holdout) parsed.data.holdout = path.resolve(repoRoot, holdout);
  return parsed.data;
}
