// Finding, starting and stopping the daemon.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { VERSION } from "../../shared/package.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Result } from "../../shared/protocol/methods.ts";
import { currentEnv } from "../../shared/util/env.ts";
import type { Home } from "../../shared/util/paths.ts";
import { spawnDaemon } from "../../shared/util/startup.ts";
import type { Client } from "./client.ts";
import { connectHosted, hostedDaemon } from "./hosted.ts";
import { connectTo, explainSandbox } from "./socket.ts";

const START_LIMIT_MS = 60_000;

export interface Connection {
  client: Client;
  daemon: Result<"daemon/status">;
}

/** Null if no daemon answers. */
export async function findDaemon(home: Home): Promise<Connection | null> {
  const hosted = hostedDaemon();
  const client = await (hosted
    ? connectHosted(hosted).catch((error: unknown) => (isDisconnection(error) ? null : Promise.reject(error)))
    : connectTo(home));
  // It may be on its way out.
  const daemon = await client?.call("daemon/status", {}).catch(() => client.close());
  return client && daemon ? { client, daemon } : null;
}

export function isDisconnection(error: unknown): boolean {
  return error instanceof ForemanError && error.code === "daemon_unreachable";
}

/** Starts this machine's daemon if need be, and replaces an older one that is idle. */
export async function reachDaemon(home: Home): Promise<Connection> {
  const hosted = hostedDaemon();
  const client = hosted && (await connectHosted(hosted));
  const found = client ? { client, daemon: await client.call("daemon/status", {}) } : await findDaemon(home);
  if (found?.daemon.version === VERSION) return found;
  const isOlder = found && found.daemon.version.localeCompare(VERSION, "en", { numeric: true }) < 0;
  if (found && (hosted || !found.daemon.idle || !isOlder)) {
    if (process.stderr.isTTY)
      console.error(`The daemon is version ${found.daemon.version}, and this command ${VERSION}.`);
    return found;
  }
  if (found) await stopDaemon(found);

  const deadline = Date.now() + START_LIMIT_MS;
  while (Date.now() < deadline) {
    const outcome = await spawnDaemon(home).catch((error: unknown) => Promise.reject(explainSandbox(error)));
    if (outcome.state === "failed") throw new ForemanError(outcome.code, outcome.message);
    // Whoever has the home is starting and about to listen, or stopping and about to let go.
    for (let tries = 0; tries < 40; tries++) {
      const started = await findDaemon(home);
      if (started) return started;
      await sleep(50);
    }
  }
  throw new ForemanError(
    "daemon_unreachable",
    `A daemon holds ${home.root} but does not answer. See \`foreman daemon logs\`.`,
  );
}

/** Returns once the process is gone. */
export async function stopDaemon({ client, daemon }: Connection): Promise<void> {
  await client.call("daemon/stop", { caller: { cwd: "/", env: currentEnv() } }).catch((error: unknown) => {
    if (!(error instanceof ForemanError && error.code === "inside_attempt")) return;
    client.close();
    throw error;
  });
  await client.closed;
  while (isAlive(daemon.pid)) await sleep(10);
}

/** A process that has ended stays in the table until its parent collects it, which in a container may be never. */
function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
  } catch {
    return false;
  }
}
