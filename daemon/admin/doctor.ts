// Whether a run could start for this caller. It calls a model only if it is asked to.

import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Check, Params } from "../../shared/protocol/methods.ts";
import type { Env } from "../../shared/util/env.ts";
import { requirePrices } from "../agents/budget.ts";
import type { BackendServices } from "../agents/role-client.ts";
import { chooseBackends, describeRoles } from "../agents/role-config.ts";
import { surveyAgents } from "../agents/survey.ts";
import { findBrowser, GETTING_A_BROWSER } from "../app/browser.ts";
import { type Access, accessOf } from "../config/access.ts";
import { projectSettingsFrom, settingsFrom } from "../config/settings.ts";
import { nullIfNoRepo, openCheckout } from "../git/checkout.ts";
import { gitVersion } from "../git/git.ts";
import { PROVIDERS } from "../models/providers.ts";
import { rolesNeeded } from "../runs/commands/start.ts";
import { masked } from "../secrets/mask.ts";
import { liveChecks } from "./live-checks.ts";
import { sandboxCheck } from "./sandbox-check.ts";

export async function examine(
  backends: BackendServices,
  { caller, options, live }: Params<"daemon/examine">,
  signal: AbortSignal,
): Promise<Check[]> {
  const { home } = backends.host;
  const access = await accessOf(caller, home);
  const repo = await openCheckout(caller.cwd, caller.env).catch(() => null);
  const [git, sandbox, agents, roles] = await Promise.all([
    gitVersion(caller.env).then((version) => passed("git", `Git ${version}`), refused("git")),
    projectSettingsFrom(options, caller.env, repo?.root ?? null).then(
      (settings) => sandboxCheck(settings, caller.env),
      () => [],
    ),
    agentChecks(access),
    roleChecks().catch(refused("roles")),
  ]);
  return [git, sandbox, await browserCheck(caller.env), keyChecks(access), agents, roles].flat();

  async function roleChecks(): Promise<Check[]> {
    const repo = await openCheckout(caller.cwd, caller.env).catch(nullIfNoRepo);
    const settings = await settingsFrom(options, access.models, repo?.root ?? null);
    const config = await chooseBackends(rolesNeeded(settings, false), settings, access);
    await requirePrices(config, settings, access, home.prices);
    const chosen = { ...passed("roles", describeRoles(config)), remedy: config.passed_over ?? null };
    return [chosen, ...(live ? await liveChecks(backends, { config, access, settings }, signal) : [])];
  }
}

function passed(name: string, detail: string): Check {
  return { name, status: "ok", detail, remedy: null };
}

/** The refusal that a run would meet says what to do, so it is the remedy. */
function refused(name: string): (error: unknown) => Check {
  return (error) => {
    if (!(error instanceof ForemanError)) throw error;
    return { name, status: "problem", detail: "A run cannot start with these settings.", remedy: error.message };
  };
}

async function browserCheck(env: Env): Promise<Check> {
  const program = await findBrowser(env);
  if (program) return passed("browser", program);
  return {
    name: "browser",
    status: "absent",
    detail: "None, so an app's pages are only fetched.",
    remedy: GETTING_A_BROWSER,
  };
}

function keyChecks({ env, models }: Access): Check[] {
  const found = Object.values(PROVIDERS).flatMap(({ key_variable: name }): Check[] => {
    const key = models[name]?.trim();
    if (!key) return [];
    const detail = `${name} is ${masked(key)}, from ${env[name] ? "the environment" : "a .env file"}`;
    return [passed("key", detail)];
  });
  return found.length > 0
    ? found
    : [{ name: "key", status: "absent", detail: "No provider's key is set.", remedy: null }];
}

async function agentChecks({ env }: Access): Promise<Check[]> {
  return (await surveyAgents(env)).map(({ name, path, version, loggedIn, remedy }) => {
    if (!path) return { name, status: "absent", detail: "Not installed.", remedy };
    const login = loggedIn === null ? "" : loggedIn ? ", logged in" : ", logged out";
    return { name, status: remedy ? "warning" : "ok", detail: `${version ?? "Found"} at ${path}${login}`, remedy };
  });
}
