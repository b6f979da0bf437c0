// Finding, starting and stopping the daemon.
import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { currentEnv, omitEnv } from "../../shared/env.ts";
import { ForemanError } from "../../shared/errors.ts";
import type { Result } from "../../shared/methods.ts";
import { PACKAGE_ROOT, VERSION } from "../../shared/package.ts";
import type { Home } from "../../shared/paths.ts";
import type { StartupMessage } from "../../shared/startup.ts";
import type { Client } from "./client.ts";
import { connectTo } from "./socket.ts";

const START_LIMIT_MS = 60_000;

/** The daemon outlives the command that starts it, and serves others, so it inherits no key and no project's settings. */
const INHERITED =
  /^(PATH|HOME|USER|LANG|TZ|TMPDIR|XDG_CONFIG_HOME|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|CLAUDE_CONFIG_DIR|CODEX_HOME|FOREMAN_(MAX_WORKERS|SUMMARIES))$/;

export interface Connection {
  client: Client;
  daemon: Result<"daemon/status">;
}

/** Null if no daemon answers. */
export async function findDaemon(home: Home): Promise<Connection | null> {
  const client = await connectTo(home);
  // It may be on its way out.
  const daemon = await client?.call("daemon/status", {}).catch(() => client.close());
  return client && daemon ? { client, daemon } : null;
}

/** Starts the daemon if need be, and replaces an older one that is idle. */
export async function reachDaemon(home: Home): Promise<Connection> {
  const found = await findDaemon(home);
  if (found?.daemon.version === VERSION) return found;
  if (found && !(found.daemon.idle && found.daemon.version.localeCompare(VERSION, "en", { numeric: true }) < 0)) {
    if (process.stderr.isTTY)
      console.error(`The daemon is version ${found.daemon.version}, and this command ${VERSION}.`);
    return found;
  }
  if (found) await stopDaemon(found);

  const deadline = Date.now() + START_LIMIT_MS;
  while (Date.now() < deadline) {
    const outcome = await spawnDaemon(home);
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

async function spawnDaemon(home: Home): Promise<StartupMessage> {
  const { spawn } = await import("node:child_process");
  mkdirSync(home.logs, { recursive: true, mode: 0o700 });
  const crashLog = path.join(home.logs, "foremand.stderr");
  const stderr = openSync(crashLog, "a", 0o600);
  const child = spawn(process.execPath, [path.join(PACKAGE_ROOT, "dist", "foremand.js")], {
    cwd: "/",
    env: { ...omitEnv(currentEnv(), (name) => !INHERITED.test(name)), FOREMAN_HOME: home.root },
    stdio: ["ignore", "ignore", stderr, "ipc"],
    detached: true,
  });
  closeSync(stderr);
  const outcome = await new Promise<StartupMessage>((resolve, reject) => {
    const message = `The daemon ended as it started. See ${crashLog}.`;
    child.once("message", resolve).once("error", reject);
    child.once("disconnect", () => setImmediate(resolve, { state: "failed", code: "daemon_unreachable", message }));
  });
  if (child.connected) child.disconnect();
  child.unref();
  return outcome;
}

/** Returns once the process is gone. */
export async function stopDaemon({ client, daemon }: Connection): Promise<void> {
  await client.call("daemon/stop", {}).catch(() => {});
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
