// What the keeper is told to start: the agent's program, confined as the user's checkout says.

import { existsSync } from "node:fs";
import type { Env } from "../../shared/util/env.ts";
import { shellWord } from "../../shared/util/text.ts";
import type { ToolAgent } from "../agents/launcher/agent.ts";
import { projectSettingsFrom } from "../config/settings.ts";
import { listFiles } from "../ecosystems/list-files.ts";
import { readBytes } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { sandboxFor } from "../workspaces/confinement.ts";
import { knownSecrets } from "../workspaces/known-secrets.ts";
import { projectOf } from "../workspaces/project.ts";
import type { Order } from "./folder.ts";

interface Start extends Pick<Order, "folder" | "command"> {
  cwd: string;
  env: Env;
  /** The user's checkout. */
  control: string;
}

export async function orderFor(
  host: Host,
  agent: ToolAgent,
  { folder, command, cwd, env, control }: Start,
): Promise<Order> {
  const settings = await projectSettingsFrom({}, env, control);
  const project = projectOf({ repo_path: control, settings, commands: null }, env);
  const sandbox = await sandboxFor(host, project, { folder: cwd, files: await listFiles(cwd), state: folder.sandbox });
  const args = await agent.dispatchArgs(env, sandbox);
  // Its Stop hook writes there while no daemon runs.
  const writable = [host.home.spool, host.home.logs];
  const confined = await sandbox.wrap(
    { command: `exec ${[command, ...args].map(shellWord).join(" ")}`, cwd, env },
    { kind: "agent", needs: await agent.needs(env, ""), writable },
  );
  return { folder, command, args, confined, secrets: await knownSecrets(project) };
}

/** Behind the sandbox, a script that cannot start would look like an agent that has exited. */
export async function requireInterpreter(program: string): Promise<void> {
  const interpreter = /^#! *(\/\S+)/.exec((await readBytes(program, 0, 256)).toString())?.[1];
  if (interpreter && !existsSync(interpreter)) throw new Error(`Its interpreter ${interpreter} is missing (ENOENT).`);
}
