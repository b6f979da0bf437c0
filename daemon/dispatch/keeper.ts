// The parent of one dispatched agent. Only a parent learns an exit code, and the daemon may be restarted meanwhile.
import { spawn } from "node:child_process";
import { openSync, renameSync, writeFileSync } from "node:fs";
import { startTimeOf } from "../host/process-table.ts";
import type { Exited, Order, Started } from "./folder.ts";

function leave(file: string, content: Started | Exited): void {
  writeFileSync(`${file}.draft`, JSON.stringify(content));
  renameSync(`${file}.draft`, file);
}

function reply(error: string | null): void {
  process.send?.({ error }, () => process.connected && process.disconnect());
}

process.once("message", ({ folder, command, args, cwd, env }: Order) => {
  const log = openSync(folder.log, "a", 0o600);
  const agent = spawn(command, args, { cwd, env, stdio: [openSync(folder.prompt, "r"), log, log], detached: true });
  agent.once("error", (error) => reply(error.message));
  if (agent.pid === undefined) return;
  const identify = (pid: number): Started["agent"] => ({ pid, start_time: startTimeOf(pid) ?? "" });
  leave(folder.started, { command, args, cwd, agent: identify(agent.pid), keeper: identify(process.pid) });
  agent.once("exit", (exit_code, signal) => leave(folder.exited, { exit_code, signal }));
  reply(null);
});
