// The daemon's side of the keeper: starting an agent, and knowing or ending its process.

import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import type { Dispatch } from "../../shared/protocol/dispatch.ts";
import type { Home } from "../../shared/util/paths.ts";
import { askToEnd, type ChildRecord } from "../host/children.ts";
import { type Clock, pause } from "../host/clock.ts";
import { watchFile } from "../host/files.ts";
import { descendantsOf, signalProcess, startTimeOf } from "../host/process-table.ts";
import { type DispatchFolder, dispatchFolder, type Exited, type Order, type Started } from "./folder.ts";

const GRACE_MS = 2000;
/** Nothing tells of the end of a keeper that was killed, so that alone is looked for. */
const LOOK_EVERY_MS = 5000;

function readLeft<Content>(file: string): Content | null {
  return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Content) : null;
}

export function startedIn(folder: DispatchFolder): Started | null {
  return readLeft(folder.started);
}

export async function startAgent(order: Order): Promise<Started> {
  const keeper = spawn(process.execPath, [path.join(PACKAGE_ROOT, "dist", "keeper.cjs")], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  keeper.unref();
  const { error } = await new Promise<{ error: string | null }>((resolve, reject) => {
    keeper.once("message", resolve).once("error", reject).send(order);
    keeper.once("disconnect", () => setImmediate(resolve, { error: null }));
  });
  const started = startedIn(order.folder);
  if (!started) throw new Error(error ?? "Its keeper ended before it.");
  return started;
}

function lives({ pid, start_time }: ChildRecord): boolean {
  return startTimeOf(pid) === start_time;
}

export function isAgentAlive(home: Home, dispatch: Dispatch): boolean {
  const folder = dispatchFolder(home, dispatch.id);
  const started = startedIn(folder);
  if (started) return !existsSync(folder.exited) && lives(started.agent);
  // From an imported database, which has only the pid.
  const pid = dispatch.attempts.at(-1)?.process_id;
  return dispatch.status === "running" && Boolean(pid && signalProcess(pid, 0));
}

/** The exit code is null if the keeper was killed too. */
export async function exitOf(
  clock: Clock,
  folder: DispatchFolder,
  { agent, keeper }: Started,
  signal: AbortSignal,
): Promise<Exited> {
  let woken = new AbortController();
  const stopWatching = watchFile(folder.exited, () => woken.abort());
  try {
    for (;;) {
      woken = new AbortController();
      const isGone = !lives(keeper) && !lives(agent);
      const exited = readLeft<Exited>(folder.exited);
      if (exited || isGone) return exited ?? { exit_code: null, signal: null };
      await pause(clock, LOOK_EVERY_MS, AbortSignal.any([woken.signal, signal])).catch(() => signal.throwIfAborted());
    }
  } finally {
    stopWatching();
  }
}

/** Ends the agent and all that it started. Says whether it was alive. */
export async function endAgent(clock: Clock, folder: DispatchFolder): Promise<boolean> {
  const started = startedIn(folder);
  if (!started || !lives(started.agent)) return false;
  const { pid } = started.agent;
  const descendants = descendantsOf(pid);
  askToEnd(pid, started.isWrapped ? descendants : []);
  await exitOf(clock, folder, started, AbortSignal.timeout(GRACE_MS)).catch(() => {});
  signalProcess(-pid, "SIGKILL");
  for (const descendant of descendants.filter(lives)) signalProcess(descendant.pid, "SIGKILL");
  return true;
}
