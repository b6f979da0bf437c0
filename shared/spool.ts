// What the Stop hooks and the daemon both know about a hook's files. It imports little, as a hook must start fast.
import { appendFileSync, mkdirSync } from "node:fs";
import { type Env, omitEnv } from "./env.ts";
import { messageOf } from "./errors.ts";
import type { Home } from "./paths.ts";
import type { Tool } from "./sessions.ts";

/** An agent gives a hook this long. */
export const HOOK_LIMIT_S = 180;

const KEPT = /^(HOME|PATH|USER|CLAUDE_CONFIG_DIR|CODEX_HOME|XDG_CONFIG_HOME|FOREMAN_SUMMAR\w+|FOREMAN_DISPATCH_\w+)$/;

/** The variables that capturing a session needs. None is a secret, so they may go to disk. */
export function captureEnv(env: Env): Env {
  return omitEnv(env, (name) => !KEPT.test(name));
}

export interface HookFailure {
  source: Tool;
  phase: string;
  session_id?: string;
  cwd?: string;
  transcript_path?: string;
}

export function logHookError(home: Home, { source, phase, ...about }: HookFailure, error: unknown): void {
  const entry = { ts: new Date().toISOString(), source, phase, error: messageOf(error), ...about };
  mkdirSync(home.logs, { recursive: true, mode: 0o700 });
  appendFileSync(home.hookErrors, `${JSON.stringify(entry)}\n`, { mode: 0o600 });
}
