// A Stop hook. It hands its payload over and exits 0, whatever happens. It loads nothing that it can do without.
// Claude Code may also call it for `TaskCompleted`, which only the guard hears of, and which exit status 2 refuses.

import { existsSync, writeSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { Result } from "../../shared/protocol/methods.ts";
import type { Stop, Tool } from "../../shared/protocol/sessions.ts";
import { currentEnv } from "../../shared/util/env.ts";
import { parseJson } from "../../shared/util/json.ts";
import { lineCutter } from "../../shared/util/lines.ts";
import { type Home, homeAt, isSocketFolderSafe } from "../../shared/util/paths.ts";
import { HOOK_LIMIT_S, logHookError, newSpoolFile, spool } from "../../shared/util/spool.ts";

const POST_LIMIT_MS = 2000;
const GUARD_LIMIT_MS = (HOOK_LIMIT_S - 10) * 1000;

const EXIT_REFUSED = 2;

function isTaskCompleted(payload: string): boolean {
  return (parseJson(payload) as { hook_event_name?: unknown } | null | undefined)?.hook_event_name === "TaskCompleted";
}

export async function runHook(source: Tool): Promise<void> {
  if (process.argv.includes("--help") || process.argv.includes("-h")) {
    const purpose = `The Stop hook that \`foreman install\` adds to ${source}. It hands the session to Foreman's daemon.`;
    writeSync(1, `Usage: foreman-hook-stop-${source} < payload.json\n\n${purpose}\n`);
    return;
  }
  const env = currentEnv();
  const home = homeAt(env.FOREMAN_HOME);
  let phase = "read_stdin";
  try {
    const stop: Stop = { source, ts: new Date().toISOString(), payload: await text(process.stdin), env };
    // A summary is no session, and a run counts its own agents.
    if (env.FOREMAN_SUMMARY_CHILD || env.FOREMAN_RUN_CHILD) return;
    phase = "hand_over";
    if (isTaskCompleted(stop.payload)) {
      const reason = (await call(home, "hook/guard", stop, GUARD_LIMIT_MS))?.reason;
      if (!reason) return;
      writeSync(2, `${reason}\n`);
      process.exitCode = EXIT_REFUSED;
      return;
    }
    const posted = await call(home, "hook/post", stop, POST_LIMIT_MS);
    if (!posted) return spool(newSpoolFile(home), stop);
    const verdict = posted.guarded ? await call(home, "hook/guard", stop, GUARD_LIMIT_MS) : null;
    if (verdict?.reason) writeSync(1, `${JSON.stringify({ decision: "block", reason: verdict.reason })}\n`);
  } catch (error) {
    try {
      logHookError(home, { source, phase }, error);
    } catch {
      // With a home that cannot be written, there is nowhere left to say so.
    }
  }
}

/** Null unless the daemon gives its result in time. */
function call<M extends "hook/post" | "hook/guard">(
  home: Home,
  method: M,
  params: Stop,
  limitMs: number,
): Promise<Result<M> | null> {
  if (!existsSync(home.socket) || !isSocketFolderSafe(home)) return Promise.resolve(null);
  return new Promise((resolve) => {
    const socket = process.getBuiltinModule("node:net").connect(home.socket);
    const end = (result: Result<M> | null = null): void => {
      socket.destroy();
      resolve(result);
    };
    const receive = (line: string): void => end((JSON.parse(line) as { result?: Result<M> }).result);
    socket
      .setTimeout(limitMs, end)
      .on("error", () => end())
      .on("close", () => end())
      .on("data", lineCutter(receive));
    socket.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`);
  });
}
