// Foreman's own services in a scratch home, inside this process: an evaluation that is ended stops spending at once.

import { mkdir, mkdtemp, realpath, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { discardsDone, remove } from "../daemon/host/files.ts";
import { openLog } from "../daemon/host/log.ts";
import { runView } from "../daemon/ledger/views.ts";
import { startRun } from "../daemon/runs/commands/start.ts";
import { runJobs } from "../daemon/runs/jobs/wiring.ts";
import { Scheduler } from "../daemon/runs/scheduler/scheduler.ts";
import type { Services } from "../daemon/runs/services.ts";
import { servicesAt } from "../daemon/wiring.ts";
import type { RunEvent } from "../shared/protocol/events.ts";
import type { Caller } from "../shared/protocol/methods/params.ts";
import { methods, type ParamsIn } from "../shared/protocol/methods.ts";
import type { Run } from "../shared/protocol/run.ts";
import { homeAt } from "../shared/util/paths.ts";
import { isActive } from "../shared/view/run-view.ts";

export const SCRATCH_PREFIX = "foreman-eval-";

export interface Venue {
  services: Services;
  caller: Caller;
  signal: AbortSignal;
}

export interface VenueOrder extends Omit<Venue, "services"> {
  /** A folder that `newScratch` made. It is removed afterwards. */
  scratch?: string;
  serveScripted?(closed: AbortSignal): Promise<string>;
}

/** Away from this checkout, whose packages and guides an agent would find in the folders above its own. */
export async function newScratch(): Promise<string> {
  return realpath(await mkdtemp(path.join(tmpdir(), SCRATCH_PREFIX)));
}

export async function inVenue<T>(order: VenueOrder, work: (venue: Venue) => Promise<T>): Promise<T> {
  const { caller, signal, serveScripted } = order;
  const home = homeAt(order.scratch ?? (await newScratch()));
  const own = homeAt(caller.env.FOREMAN_HOME);
  await mkdir(home.logs, { recursive: true });
  for (const file of ["envFile", "prices"] as const) {
    await remove(home[file]);
    await symlink(own[file], home[file]);
  }
  const { log, close: closeLog } = openLog(home.log);
  const closing = new AbortController();
  const services = servicesAt(home, log, serveScripted && (() => serveScripted(closing.signal)));
  try {
    return await work({ services, caller, signal });
  } finally {
    closing.abort();
    await services.host.children.endOrphans();
    await Promise.all([discardsDone(), services.ledger.close(), closeLog()]);
    await remove(home.root);
  }
}

/** One whole run, by the daemon's own scheduler. A venue holds only one. */
export async function runToRest(
  { services, caller, signal }: Venue,
  request: Omit<ParamsIn<"run/start">, "caller">,
  onEvent: (event: RunEvent) => void = () => {},
): Promise<Run> {
  const { ledger, host } = services;
  const { id } = await startRun(services, methods["run/start"].params.parse({ ...request, caller }), { byHand: false });
  const scheduler = new Scheduler({ ...host, ledger, jobs: runJobs(services) }, Number.POSITIVE_INFINITY);
  const rest = new AbortController();
  try {
    await new Promise<void>((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener("abort", () => reject(signal.reason), { signal: rest.signal });
      ledger.onEvent((event) => {
        onEvent(event);
        if (event.type === "run_changed" && !isActive(event.state)) resolve();
      });
      scheduler.start();
    });
  } finally {
    rest.abort();
    await scheduler.stop();
  }
  return ledger.transact(async (tx) => runView(tx, await tx.runs.get(id)));
}
