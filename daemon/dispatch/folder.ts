import path from "node:path";
import type { Command } from "../sandbox/sandbox.ts";
import type { Secret } from "../secrets/known.ts";

/** A dispatch's files outside the ledger. The keeper and the daemon talk through them. */
export interface DispatchFolder {
  root: string;
  prompt: string;
  log: string;
  /** The caller's variables, without secrets. It exists from the launch until the agent's exit is on record. */
  env: string;
  /** The agent's scratch home and temporary folder. It lasts as long as `env`. */
  sandbox: string;
  started: string;
  exited: string;
  /** The worktree's uncommitted files, as the cleanup found them. */
  saved: string;
}

export interface Order {
  folder: DispatchFolder;
  /** The agent's program, for the record. */
  command: string;
  args: string[];
  /** What runs it. */
  confined: Command;
  secrets: Secret[];
}

export interface Started extends Pick<Order, "command" | "args">, Pick<Command, "cwd" | "isWrapped"> {
  agent: { pid: number; start_time: string };
  keeper: { pid: number; start_time: string };
}

export interface Exited {
  exit_code: number | null;
  signal: string | null;
}

export function dispatchFolder(home: { dispatches: string }, id: string): DispatchFolder {
  const at = (name: string): string => path.join(home.dispatches, id, name);
  return {
    root: at(""),
    prompt: at("prompt.md"),
    log: at("agent.log"),
    env: at("environment.json"),
    sandbox: at("sandbox"),
    started: at("started.json"),
    exited: at("exited.json"),
    saved: at("saved"),
  };
}
