// `foremand worker`: takes runs' work requests from Temporal. It holds no state that a run depends on.

import { mkdirSync } from "node:fs";
import { hostname } from "node:os";
import path from "node:path";
import type { Context } from "@temporalio/activity";
import { VERSION } from "../shared/package.ts";
import { ForemanError } from "../shared/protocol/errors.ts";
import type { Caller } from "../shared/protocol/methods/params.ts";
import { type Env, omitEnv } from "../shared/util/env.ts";
import { parseCount } from "../shared/util/numbers.ts";
import { digest, homeAt } from "../shared/util/paths.ts";
import { count, oneLine } from "../shared/util/text.ts";
import { accessOf } from "./config/access.ts";
import { gitVersion } from "./git/git.ts";
import { remove } from "./host/files.ts";
import { WorkerLost } from "./host/interruption.ts";
import { openLog } from "./host/log.ts";
import { lockHome } from "./ledger/lock.ts";
import { servicesAt } from "./wiring.ts";
import { packed, WORK_ACTIVITY } from "./workers/temporal/protocol.ts";
import { openTemporal, optional, requireReachable } from "./workers/temporal/temporal.ts";
import { handleRequest, type WorkerParts } from "./workers/temporal/worker-side/handle-request.ts";
import { ServedRuns } from "./workers/temporal/worker-side/served-runs.ts";

const HEARTBEAT_MS = 2000;

export interface WorkerFlags {
  temporal?: string;
  name?: string;
  slots?: string;
}

/** Returns when a signal has stopped it, and the work that it had was handed back. */
export async function serveAsWorker(
  { temporal: address, name: given, slots = "3" }: WorkerFlags,
  caller: Caller,
): Promise<void> {
  if (!address)
    throw new ForemanError("missing_argument", "Name the server: foremand worker --temporal localhost:7233");
  const slotCount = parseCount("--slots", slots);
  const name = oneLine(given ?? "", 60) || hostname();
  const packages = ["@temporalio/worker", "@temporalio/client", "@temporalio/envconfig"] as const;
  const { Worker, NativeConnection, Runtime, DefaultLogger } = await optional(
    import("@temporalio/worker"),
    ...packages,
  );

  const shared = homeAt(process.env.FOREMAN_HOME);
  const { env, models } = await accessOf(caller, shared);
  await gitVersion(env);
  const temporal = await openTemporal(address, models);
  await requireReachable(temporal);

  // A folder of its own, so that a daemon and other workers can share the machine and its .env.
  const home = homeAt(path.join(shared.root, "workers", `${name.replace(/\W+/g, "-")}-${digest(name).slice(0, 6)}`));
  mkdirSync(home.logs, { recursive: true, mode: 0o700 });
  const lock = lockHome(home.lock);
  if (!lock)
    throw new ForemanError("invalid_state", `A worker named ${name} is running here. Give this one another --name.`);
  const { log, close: closeLog } = openLog(home.log);
  const { host, backends, ledger } = servicesAt(home, log);
  const forProjects = (all: Env): Env => omitEnv(all, (variable) => variable.startsWith("TEMPORAL_"));
  const access = { env: forProjects(env), models };
  const runs = new ServedRuns({ host, env: access.env, copies: path.join(shared.root, "copy"), hidden: [shared.root] });
  await host.children.endOrphans();
  await runs.salvage().catch((err: unknown) => log.warn({ err }, "salvaging"));
  await remove(home.scratch);

  Runtime.install({ logger: new DefaultLogger("ERROR"), shutdownSignals: ["SIGINT", "SIGTERM", "SIGHUP"] });
  const worker = await Worker.create({
    connection: await NativeConnection.connect(temporal.options),
    namespace: temporal.namespace,
    taskQueue: temporal.queue,
    identity: name,
    maxConcurrentActivityTaskExecutions: slotCount,
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
    activities: { [WORK_ACTIVITY]: runActivity.bind(null, { name, backends, access, temporal, runs }) },
    // An activity gets its context this way, so that users need not install one more package for it.
    interceptors: {
      activity: [
        (context) => ({ inbound: { execute: (input, next) => next({ ...input, args: [input.args[0], context] }) } }),
      ],
    },
  });
  console.log(
    `foremand ${VERSION} is the worker ${name}: ${count(slotCount, "slot")}, polling "${temporal.queue}" at ${address}`,
  );
  await worker.run();
  await runs.close();
  await Promise.all([ledger.close(), closeLog()]);
  lock.close();
}

async function runActivity(parts: WorkerParts, payload: unknown, context: Context): Promise<object> {
  const ended = new AbortController();
  // Whoever has canceled a request knows why. To anyone else, the worker is going away.
  context.cancellationSignal.addEventListener("abort", () => ended.abort(new WorkerLost("It was stopped.")));
  const beating = setInterval(() => context.heartbeat(), HEARTBEAT_MS / 2);
  const isAwaited = (): boolean => !(context.cancellationDetails?.notFound || context.cancellationDetails?.timedOut);
  const say = (what: string): void =>
    console.log(`${new Date().toISOString()} ${oneLine(`${context.info.activityId} ${what}`)}`);
  say("started");
  try {
    const result = await handleRequest(parts, payload, { signal: ended.signal, isAwaited });
    say(result.failure?.message ?? "finished");
    return packed(result);
  } finally {
    clearInterval(beating);
  }
}
