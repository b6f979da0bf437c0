// The daemon's start and its end.

import { chmodSync, mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { VERSION } from "../shared/package.ts";
import { ForemanError, messageOf } from "../shared/protocol/errors.ts";
import type { Caller } from "../shared/protocol/methods/params.ts";
import { currentEnv } from "../shared/util/env.ts";
import type { Home } from "../shared/util/paths.ts";
import { type StartupMessage, spawnDaemon } from "../shared/util/startup.ts";
import { untilUpgraded } from "./admin/upgrade.ts";
import { attachSession, DispatchedAgents } from "./dispatch/agents.ts";
import { discardsDone } from "./host/files.ts";
import { keepAwake } from "./host/keep-awake.ts";
import { type Log, openLog } from "./host/log.ts";
import { lockHome } from "./ledger/lock.ts";
import { countFrom } from "./models/endpoint.ts";
import { tokenIn } from "./rpc/guard.ts";
import { handlersFor } from "./rpc/handlers.ts";
import { RpcServer } from "./rpc/session.ts";
import { listenOnSocket } from "./rpc/socket.ts";
import type { Supervisor } from "./rpc/supervisor.ts";
import { relayQuestions } from "./runs/commands/questions.ts";
import { runJobs } from "./runs/jobs/wiring.ts";
import { sendQuestions } from "./runs/notify/notify.ts";
import { GitHubFollowers } from "./runs/pull-request/followers.ts";
import { recover } from "./runs/scheduler/recovery.ts";
import { Scheduler } from "./runs/scheduler/scheduler.ts";
import { importOldDatabase } from "./sessions/import-database.ts";
import { Imports } from "./sessions/imports.ts";
import { Intake } from "./sessions/intake.ts";
import { importPast } from "./sessions/past.ts";
import { servicesAt } from "./wiring.ts";

const DEFAULT_MAX_WORKERS = 16;
const STOP_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;
/** A job that does not end by then is left to the next start's recovery. */
const SHUTDOWN_LIMIT_MS = 20_000;
/** An upgrade that compiles SQLite takes minutes. */
const UPGRADE_TRIES = 300;

function buildParts(home: Home, log: Log): Supervisor {
  const services = servicesAt(home, log);
  const intake = new Intake(services, (session, env) => attachSession(services, session, env));
  return {
    ...services,
    intake,
    imports: new Imports(services),
    agents: new DispatchedAgents(services, intake),
    followers: new GitHubFollowers(services),
  };
}

/** Takes up what happened while no daemon ran. */
async function resumeSupervising(supervisor: Supervisor, signal: AbortSignal): Promise<void> {
  const report = (what: string) => (err: unknown) => void (signal.aborted || supervisor.host.log.error({ err }, what));
  const isImported = await importOldDatabase(supervisor).catch(report("importing foreman.db"));
  await supervisor.intake.start();
  // A transcript that survives has better figures than the old database.
  if (isImported) supervisor.intake.later(() => importPast(supervisor, { env: currentEnv(), knownOnly: true }, signal));
  await supervisor.agents.adopt();
  await relayQuestions(supervisor);
  sendQuestions(supervisor);
  await supervisor.followers.start();
}

/** Gives the exit status. A service manager starts a daemon that has failed; otherwise this one starts its successor. */
async function handOver(home: Home, listening: Listening | null, isService: boolean): Promise<number> {
  const start = listening ? { args: process.argv.slice(2), ...listening.caller } : undefined;
  for (let tries = 0; !isService && tries < UPGRADE_TRIES; tries++) {
    if ((await spawnDaemon(home, start)).state !== "failed") return 0;
    await sleep(2000);
  }
  return 1;
}

interface Listening {
  /** HOST:PORT */
  address: string;
  /** As the user wrote them. */
  names: string[];
  caller: Caller;
}

async function listenOnRequest(
  home: Home,
  { address, names, caller }: Listening,
  rpc: RpcServer,
): Promise<{ close(): void }> {
  const { listen, parseAddress, parseHosts } = await import("./rpc/listener.ts");
  const token = caller.env.FOREMAN_TOKEN?.trim() || (await tokenIn(home.token));
  const allowed = parseHosts(names);
  const listener = await listen({ ...parseAddress(address), allowed, token, home, caller }, rpc).catch(
    (error: unknown) => {
      throw new ForemanError("invalid_input", `Cannot listen on ${address}: ${messageOf(error)}`);
    },
  );
  const place = caller.env.FOREMAN_TOKEN ? "FOREMAN_TOKEN" : home.token;
  console.log(`Listening on ws://${listener.host}:${listener.port}/rpc; the token is in ${place}`);
  return listener;
}

export async function serve(home: Home, listening: Listening | null, isService: boolean): Promise<StartupMessage> {
  mkdirSync(home.logs, { recursive: true, mode: 0o700 });
  chmodSync(home.root, 0o700);
  const lock = lockHome(home.lock);
  if (!lock) return { state: "taken" };

  const { log, close: closeLog } = openLog(home.log);
  const services = buildParts(home, log);
  const { ledger, host } = services;
  const maxWorkers = countFrom(currentEnv(), "FOREMAN_MAX_WORKERS") ?? DEFAULT_MAX_WORKERS;
  const jobs = untilUpgraded(runJobs(services), () => void shutDown(() => handOver(home, listening, isService)));
  const scheduler = new Scheduler({ ledger, clock: host.clock, log, jobs, keepAwake: keepAwake(log) }, maxWorkers);
  const servers: { close(): void }[] = [];

  const stopping = new AbortController();
  const shutDown = async (last = async (): Promise<number> => 0): Promise<void> => {
    if (stopping.signal.aborted) return;
    stopping.abort();
    const limit = setTimeout(() => process.exit(1), SHUTDOWN_LIMIT_MS);
    log.info("stopping");
    const answered = rpc.stop().then(() => {
      for (const server of servers) server.close();
    });
    services.intake.close();
    services.imports.close();
    services.agents.close();
    await Promise.all([answered, scheduler.stop(), services.followers.stop()]);
    await host.children.endOrphans();
    await Promise.all([discardsDone(), ledger.close(), closeLog()]);
    lock.close();
    clearTimeout(limit);
    // A hand-over may wait minutes for an install, and a signal must end that too.
    for (const signal of STOP_SIGNALS) process.removeAllListeners(signal);
    process.exit(await last());
  };
  const rpc = new RpcServer(
    handlersFor(services, () => shutDown()),
    log,
  );
  for (const signal of STOP_SIGNALS) process.on(signal, () => shutDown());
  process.on("unhandledRejection", (error) => log.error({ err: error }, "a failure that nothing handled"));
  ledger.onEvent((event) => {
    if (event.type === "run_changed" && event.from !== event.state.status)
      log.info({ run: event.run_id, status: event.state.status }, "run");
    if (event.type === "attempt_ended")
      log.info({ run: event.run_id, card: event.card_id, attempt: event.number, outcome: event.outcome }, "attempt");
  });

  await recover(services);
  await resumeSupervising(services, stopping.signal);
  if (listening) servers.push(await listenOnRequest(home, listening, rpc));
  servers.push(await listenOnSocket(home, rpc));
  scheduler.start();
  log.info({ version: VERSION, socket: home.socket }, "started");
  console.log(`foremand ${VERSION} is serving ${home.socket}`);
  return { state: "ready" };
}
