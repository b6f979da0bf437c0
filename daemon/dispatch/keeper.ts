// The parent of one dispatched agent. Only a parent learns an exit code, and the daemon may be restarted meanwhile.
// The agent's output passes through here, so that no secret reaches its log.

import { spawn } from "node:child_process";
import { appendFileSync, openSync, renameSync, writeFileSync } from "node:fs";
import { passMasked } from "../host/masked-output.ts";
import { signalProcess, startTimeOf } from "../host/process-table.ts";
import { redactorOf } from "../secrets/mask.ts";
import type { Exited, Order, Started } from "./folder.ts";

/** A process that the agent left behind could hold its output open for ever. */
const LAST_OUTPUT_MS = 500;

function leave(file: string, content: Started | Exited): void {
  writeFileSync(`${file}.draft`, JSON.stringify(content));
  renameSync(`${file}.draft`, file);
}

function reply(error: string | null): void {
  process.send?.({ error }, () => process.connected && process.disconnect());
}

process.once("message", ({ folder, command, args, confined, secrets }: Order) => {
  const { cwd, env, isWrapped } = confined;
  const log = openSync(folder.log, "a", 0o600);
  const agent = spawn("/bin/sh", ["-c", confined.command], {
    cwd,
    env,
    stdio: [openSync(folder.prompt, "r"), "pipe", "pipe"],
    detached: true,
  });
  agent.once("error", (error) => reply(error.message));
  if (agent.pid === undefined) return;
  const outputs = [agent.stdout, agent.stderr].flatMap((output) => output ?? []);
  for (const output of outputs) passMasked(output, redactorOf(secrets), (text) => appendFileSync(log, text));

  const identify = (pid: number): Started["agent"] => ({ pid, start_time: startTimeOf(pid) ?? "" });
  leave(folder.started, { command, args, cwd, isWrapped, agent: identify(agent.pid), keeper: identify(process.pid) });
  agent.once("exit", () => {
    // Whoever ends the sandbox's first process means the agent inside it too.
    if (isWrapped) signalProcess(-(agent.pid as number), "SIGKILL");
    setTimeout(() => outputs.map((output) => output.destroy()), LAST_OUTPUT_MS).unref();
  });
  agent.once("close", (exit_code, signal) => leave(folder.exited, { exit_code, signal }));
  reply(null);
});
