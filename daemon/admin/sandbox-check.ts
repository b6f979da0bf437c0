// What `doctor` says is confined on this machine.

import type { Check } from "../../shared/protocol/methods.ts";
import type { RunSettings } from "../../shared/protocol/options.ts";
import type { Env } from "../../shared/util/env.ts";
import { type Mechanism, supportHere } from "../sandbox/support.ts";
import { grantsOf, sandboxModeOf } from "../workspaces/project.ts";

const CONFINED: Record<Mechanism["name"], string> = {
  bubblewrap: "files, variables, processes and the network of tests",
  Seatbelt: "writes, variables, signals, and connections to your servers",
};

export async function sandboxCheck(settings: RunSettings, env: Env): Promise<Check> {
  const name = "sandbox";
  const mode = sandboxModeOf(settings);
  if (mode === "off") {
    const remedy = "Unset FOREMAN_SANDBOX, and take `sandbox: false` out of .foreman/config.yaml.";
    return { name, status: "warning", detail: "Turned off: tests and agents run with all of your rights.", remedy };
  }
  const support = await supportHere(env);
  if (!support.mechanism) {
    const detail = `Only the home folder and variables are confined, not other files or the network: ${support.cause}`;
    return { name, status: mode === "required" ? "problem" : "warning", detail, remedy: support.remedy };
  }
  const grants = grantsOf(settings);
  const granted = [...grants.env, ...grants.writable, ...(env.FOREMAN_WRITABLE?.split(":") ?? []), ...grants.network];
  const confines = `${support.mechanism.name} confines ${CONFINED[support.mechanism.name]}`;
  const detail = `${confines}. Granted: ${granted.filter(Boolean).join(", ") || "nothing"}`;
  return { name, status: "ok", detail, remedy: null };
}
