import { readFile } from "node:fs/promises";
import path from "node:path";
import { ForemanError, messageOf } from "../../../shared/protocol/errors.ts";
import type { Params, Result } from "../../../shared/protocol/methods.ts";
import { Tool } from "../../../shared/protocol/sessions.ts";
import type { Env } from "../../../shared/util/env.ts";
import { TOOLS } from "../../agents/agents.ts";
import { nullIfMissing, replaceFile } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { withHooksOn } from "./codex-config.ts";
import { hookProgram, SettingsFile, unusable } from "./settings-file.ts";

type Paths = Omit<Result<"hook/install">, "installed_tools">;
type Rewrite = [file: string, edit: (text: string) => string | Promise<string>];

export function hooksFile(tool: Tool, env: Env): string {
  return path.join(TOOLS[tool].home(env), tool === "codex" ? "hooks.json" : "settings.json");
}

function codexConfig(env: Env): string {
  return path.join(TOOLS.codex.home(env), "config.toml");
}

export async function readConfig(file: string): Promise<string> {
  try {
    const bytes = await readFile(file).catch(nullIfMissing);
    return bytes ? new TextDecoder("utf-8", { fatal: true }).decode(bytes) : "";
  } catch (error) {
    throw unusable(file, messageOf(error));
  }
}

export async function installHooks(host: Host, request: Params<"hook/install">): Promise<Result<"hook/install">> {
  const { env } = request.caller;
  const tools = toolsFor(request.tool);
  if (request.task_guard && !tools.includes("claude-code"))
    throw new ForemanError(
      "invalid_input",
      "Only Claude Code says when a task is completed, so --task-guard needs it.",
    );
  const rewrites = tools.map((tool): Rewrite => {
    const command = `'${path.join(request.folder, hookProgram(tool)).replaceAll("'", "'\\''")}'`;
    const file = hooksFile(tool, env);
    const withStop = (text: string): string => new SettingsFile(file, text, tool).with(command);
    const withBoth = (text: string): string => {
      const ofTasks = new SettingsFile(file, withStop(text), tool, "TaskCompleted");
      // One that is there already follows the program to its new place.
      return (request.task_guard ?? ofTasks.commands.length > 0) ? ofTasks.with(command) : ofTasks.without();
    };
    return [file, tool === "claude-code" ? withBoth : withStop];
  });
  if (tools.includes("codex")) rewrites.push([codexConfig(env), (text) => withHooksOn(codexConfig(env), text)]);
  await rewrite(host, rewrites);
  return { installed_tools: tools, ...pathsOf(tools, env) };
}

/** Codex's `hooks = true` stays, as other hooks may need it. */
export async function uninstallHooks(host: Host, request: Params<"hook/uninstall">): Promise<Result<"hook/uninstall">> {
  const { env } = request.caller;
  const tools = toolsFor(request.tool);
  const removals = tools.map((tool): Rewrite => {
    const file = hooksFile(tool, env);
    const withoutStop = (text: string): string => new SettingsFile(file, text, tool).without();
    return [file, (text) => new SettingsFile(file, withoutStop(text), tool, "TaskCompleted").without()];
  });
  const changed = await rewrite(host, removals);
  return { uninstalled_tools: tools.filter((tool) => changed.includes(hooksFile(tool, env))), ...pathsOf(tools, env) };
}

function toolsFor(choice: Tool | "all"): Tool[] {
  return choice === "all" ? [...Tool.options] : [choice];
}

function pathsOf(tools: readonly Tool[], env: Env): Paths {
  const hasCodex = tools.includes("codex");
  return {
    claude_settings_path: tools.includes("claude-code") ? hooksFile("claude-code", env) : null,
    codex_hooks_path: hasCodex ? hooksFile("codex", env) : null,
    codex_config_path: hasCodex ? codexConfig(env) : null,
  };
}

/** Writes no file unless every one can be read. Gives those that changed. */
function rewrite(host: Host, rewrites: readonly Rewrite[]): Promise<string[]> {
  return host.mutex.hold("hook settings", undefined, async () => {
    const changed = new Map<string, string>();
    for (const [file, edit] of rewrites) {
      const before = await readConfig(file);
      const after = await edit(before);
      if (after !== before) changed.set(file, after);
    }
    for (const [file, text] of changed)
      await replaceFile(file, text).catch((error: unknown) => Promise.reject(unusable(file, messageOf(error))));
    return [...changed.keys()];
  });
}
