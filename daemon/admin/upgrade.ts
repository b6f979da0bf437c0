import { once } from "node:events";
import { isReplaced } from "../host/own-program.ts";
import type { Jobs } from "../runs/scheduler/scheduler.ts";

/**
 * The same jobs, but once Foreman has been upgraded none starts, and no failure is held against its run. The daemon
 * hands over instead, which interrupts them at no cost.
 */
export function untilUpgraded(jobs: Jobs, handOver: () => void): Jobs {
  const guarded = async (signal: AbortSignal, job: () => Promise<void>): Promise<void> => {
    try {
      if (!isReplaced()) return await job();
    } catch (error) {
      if (!isReplaced()) throw error;
    }
    handOver();
    if (!signal.aborted) await once(signal, "abort");
    throw signal.reason;
  };
  return {
    plan: (run, signal) => guarded(signal, () => jobs.plan(run, signal)),
    baseline: (run, letStart, signal) => guarded(signal, () => jobs.baseline(run, letStart, signal)),
    vet: (run, card, signal) => guarded(signal, () => jobs.vet(run, card, signal)),
    attempt: (run, lease, signal) => guarded(signal, () => jobs.attempt(run, lease, signal)),
    replan: (run, card, signal) => guarded(signal, () => jobs.replan(run, card, signal)),
    land: (run, signal, superseded) => guarded(signal, () => jobs.land(run, signal, superseded)),
    sweepAhead: (run, card, signal) => guarded(signal, () => jobs.sweepAhead(run, card, signal)),
    rebase: (run, signal) => guarded(signal, () => jobs.rebase(run, signal)),
    close: (run, signal) => guarded(signal, () => jobs.close(run, signal)),
    stop: jobs.stop,
  };
}
