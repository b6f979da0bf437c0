// Foreman's own engine in a scratch home, inside this process: an evaluation that is ended stops spending at once.
import { mkdir, mkdtemp, realpath, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { discardsDone, remove } from "../daemon/host/files.ts";
import { openLog } from "../daemon/host/log.ts";
import { runView } from "../daemon/ledger/views.ts";
import type { Engine } from "../daemon/runs/context.ts";
import { runJobs } from "../daemon/runs/jobs.ts";
import { Scheduler } from "../daemon/runs/scheduling/scheduler.ts";
import { startRun } from "../daemon/runs/start.ts";
import { engineAt } from "../daemon/wiring.ts";
import type { RunEvent } from "../shared/events.ts";
import type { Caller } from "../shared/methods/params.ts";
import { methods, type ParamsIn } from "../shared/methods.ts";
import { homeAt } from "../shared/paths.ts";
import type { Run } from "../shared/run.ts";
import { isActive } from "../shared/run-view.ts";

export const SCRATCH_PREFIX = "foreman-eval-";

export interface Venue {
  engine: Engine;
  caller: Caller;
  signal: AbortSignal;
}

export interface VenueOrder extends Omit<Venue, "engine"> {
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
  const [{ log, close: closeLog }, closing] = [openLog(home.log), new AbortController()];
  const engine = engineAt(home, log, serveScripted && (() => serveScripted(closing.signal)));
  try {
    return await work({ engine, caller, signal });
  } finally {
    closing.abort();
    await engine.host.children.endOrphans();
    await Promise.all([discardsDone(), engine.ledger.close(), closeLog()]);
    await remove(home.root);
  }
}

/** One whole run, by the daemon's own scheduler. A venue holds only one. */
export async function runToRest(
  { engine, caller, signal }: Venue,
  request: Omit<ParamsIn<"run/start">, "caller">,
  onEvent: (event: RunEvent) => void = () => {},
): Promise<Run> {
  const { ledger, host } = engine;
  const { id } = await startRun(engine, methods["run/start"].params.parse({ ...request, caller }), { byHand: false });
  const scheduler = new Scheduler({ ...host, ledger, jobs: runJobs(engine) }, Number.POSITIVE_INFINITY);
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
