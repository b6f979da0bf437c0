/** Time for the daemon. Leases and time limits count only time that the machine was awake. */
export interface Clock {
  now(): Date;
  /** Rises while the machine is awake. It means nothing across daemon starts. */
  awakeMs(): number;
  /** Calls back after this much awake time. Returns a way to cancel. */
  after(ms: number, callback: () => void): () => void;
}

/** Timers wake at least this often, so a much longer gap between two readings was sleep. */
const STEP_MS = 5000;

export function systemClock(): Clock {
  let lastMs = performance.now();
  let totalMs = 0;
  const awakeMs = (): number => {
    const nowMs = performance.now();
    totalMs += Math.min(nowMs - lastMs, 2 * STEP_MS);
    lastMs = nowMs;
    return Math.round(totalMs);
  };
  return {
    now: () => new Date(),
    awakeMs,
    after(ms, callback) {
      const dueMs = awakeMs() + ms;
      const step = (): void => {
        const leftMs = dueMs - awakeMs();
        if (leftMs <= 0) callback();
        else timer = setTimeout(step, Math.min(leftMs, STEP_MS));
      };
      let timer = setTimeout(step, Math.min(Math.max(ms, 0), STEP_MS));
      return () => clearTimeout(timer);
    },
  };
}

/** Waits, or throws the signal's reason. */
export function pause(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => {
      cancel();
      reject(signal.reason);
    };
    const cancel = clock.after(ms, () => {
      signal.removeEventListener("abort", abort);
      resolve();
    });
    signal.addEventListener("abort", abort, { once: true });
  });
}

/** Runs `work` with a signal that also aborts after `ms`; `expired` tells that case from the outer signal's. */
export async function withTimeLimit<T>(
  clock: Clock,
  ms: number,
  outer: AbortSignal,
  work: (signal: AbortSignal, expired: () => boolean) => Promise<T>,
): Promise<T> {
  const limit = new AbortController();
  const cancel = clock.after(ms, () => limit.abort(new Error("The time limit was reached.")));
  try {
    return await work(AbortSignal.any([outer, limit.signal]), () => limit.signal.aborted && !outer.aborted);
  } finally {
    cancel();
  }
}
