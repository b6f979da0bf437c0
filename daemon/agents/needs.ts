// What agents' programs need in the sandbox: the places where they keep their state, and their providers' variables.

import { mkdir } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { readIfPresent } from "../host/files.ts";
import { type AgentNeeds, userHomeOf } from "../sandbox/site.ts";
import { isSecretName } from "../secrets/variables.ts";

const ANY_PROVIDER =
  /^(ANTHROPIC|CLAUDE_CODE|OPENAI|AZURE_OPENAI|CODEX|DASHSCOPE|QWEN|GEMINI|OPENROUTER|OLLAMA|HERMES|NOUS|DEEPSEEK|MISTRAL|GROQ|XAI|MOONSHOT|KIMI|ZAI|MINIMAX|TOGETHER|FIREWORKS|CEREBRAS|LITELLM|AIDER|AMP|CURSOR|COPILOT|GOOSE|OPENCODE)_|^GOOGLE_(API_KEY|GEMINI_BASE_URL)$/;

/** Those that may stand behind a command of the user's. */
const KNOWN_AGENTS = "claude codex qwen gemini hermes aider amp cursor copilot goose opencode".split(" ");
const STATE_FOLDERS = [".", ".config/", ".local/share/", ".local/state/"];

export interface OwnFiles {
  /** It is made if it is missing, as the program could not do that itself. */
  folder: string;
  more?: string[];
  /** A key that one of these names is the program's own. */
  settings: string[];
}

export async function needsOf({ folder, more = [], settings }: OwnFiles, provider = ANY_PROVIDER): Promise<AgentNeeds> {
  await mkdir(folder, { recursive: true });
  const texts = await Promise.all(settings.map(readIfPresent));
  return { state: [folder, ...more], isOwnVariable: namedIn(texts.join("\n"), provider) };
}

/** For a program that Foreman does not know. */
export function needsOfCommand(command: string, env: Env): AgentNeeds {
  const home = userHomeOf(env);
  const inHome = KNOWN_AGENTS.flatMap((name) => STATE_FOLDERS.map((folder) => path.join(home, folder + name)));
  const moved = [env.CLAUDE_CONFIG_DIR, env.CODEX_HOME, env.QWEN_HOME, env.HERMES_HOME].flatMap((one) => one || []);
  return {
    state: [...inHome, path.join(home, ".claude.json"), ...moved],
    isOwnVariable: namedIn(command, ANY_PROVIDER),
  };
}

/** Only a key counts. The address of a database that an MCP server uses would reach the agent's tests as well. */
function namedIn(text: string, provider: RegExp): AgentNeeds["isOwnVariable"] {
  const words = new Set(text.match(/\w+/g));
  return (name) => provider.test(name) || (isSecretName(name) && words.has(name));
}
