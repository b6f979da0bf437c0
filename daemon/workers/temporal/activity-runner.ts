// Runs work requests as Temporal's activities. Temporal tries each once: the ledger decides retries.
import type { ActivityHandle } from "@temporalio/client";
import type { Reason } from "../../../shared/protocol/run.ts";
import { type Clock, pause } from "../../host/clock.ts";
import { Halt, WorkerLost } from "../../host/interruption.ts";
import { packed, unpacked, WORK_ACTIVITY, type WorkRequest, WorkResult } from "./protocol.ts";
import { abortable, causeOf, isAway, type Temporal } from "./temporal.ts";

/** A worker beats every two seconds. */
const HEARTBEAT_LIMIT_MS = 15_000;
/** Temporal wants a limit. The worker keeps the real ones. */
const ACTIVITY_LIMIT = "30 days";
/** A worker that polls takes a request in far less. */
const LOOK_MS = 2000;

export interface WatchedRun {
  /** Hears why nothing moves, and null once something does. */
  onStall(reason: Reason | null): void;
  /** A run that is stopping waits for work that has begun, and for no other. */
  isStopping(): Promise<boolean>;
}

export class ActivityRunner {
  /** The requests that are out, and whether each is known to wait for a worker. */
  readonly #isQueued = new Map<string, boolean>();
  #outage: string | null = null;

  constructor(
    private readonly temporal: Temporal,
    private readonly clock: Clock,
    private readonly run: WatchedRun,
  ) {}

  /** It can be repeated, by a later daemon too: a request that is out or finished is not started again. */
  async execute(request: WorkRequest, signal: AbortSignal): Promise<WorkResult> {
    const { sdk, client, queue } = this.temporal;
    const { id, run_id, owner, work } = request;
    const start = (): Promise<unknown> =>
      client.activity
        .start(WORK_ACTIVITY, {
          id,
          taskQueue: queue,
          args: [packed(request)],
          summary: `${run_id} ${owner.card_id ?? ""} ${work.kind}`,
          heartbeatTimeout: HEARTBEAT_LIMIT_MS,
          startToCloseTimeout: ACTIVITY_LIMIT,
          retry: { maximumAttempts: 1 },
          idReusePolicy: "REJECT_DUPLICATE",
        })
        .catch((error: unknown) => error instanceof sdk.ActivityExecutionAlreadyStartedError || Promise.reject(error));
    const watching = new AbortController();
    this.#isQueued.set(id, false);
    try {
      await this.#persist(signal, start);
      this.#watch(client.activity.getHandle(id), AbortSignal.any([signal, watching.signal])).catch(() => {});
      return await this.#resultOf(id, signal);
    } finally {
      watching.abort();
      this.#isQueued.delete(id);
      this.#report();
    }
  }

  /** Cancels a request, and gives what its worker then hands back. Null if nothing comes in time. */
  async cancel(id: string): Promise<WorkResult | null> {
    const { client } = this.temporal;
    const patience = AbortSignal.timeout(HEARTBEAT_LIMIT_MS + 5000);
    const cancel = (): Promise<void> => client.activity.getHandle(id).cancel("The run no longer needs it.");
    await abortable(this.temporal, patience, cancel).catch(() => {});
    return this.#resultOf(id, patience).catch(() => null);
  }

  async #resultOf(id: string, signal: AbortSignal): Promise<WorkResult> {
    return WorkResult.parse(
      unpacked(await this.#persist(signal, () => this.temporal.client.activity.getHandle(id).result())),
    );
  }

  /** Makes a call until Temporal answers it. */
  async #persist<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
    const { sdk, options } = this.temporal;
    for (;;) {
      try {
        const answer = await abortable(this.temporal, signal, call);
        this.#outage = null;
        return answer;
      } catch (error) {
        signal.throwIfAborted();
        const { cause } = error as Error;
        if (error instanceof sdk.ActivityNotFoundError) throw new WorkerLost("Temporal has forgotten the work.");
        if (error instanceof sdk.ActivityExecutionFailedError && !(cause instanceof sdk.ApplicationFailure))
          throw new WorkerLost(
            cause instanceof sdk.TimeoutFailure ? "Its worker stopped answering." : "It was ended in Temporal.",
          );
        if (!isAway(this.temporal, error))
          throw new Halt("fault", `Temporal at ${options.address} says: ${causeOf(error)}`);
        this.#outage = `Temporal at ${options.address} does not answer. The run goes on when it does.`;
        this.#report();
        await pause(this.clock, LOOK_MS, signal);
      }
    }
  }

  /** Temporal tells nobody when an activity is taken up. */
  async #watch(handle: ActivityHandle, signal: AbortSignal): Promise<void> {
    for (let isQueued = true; isQueued; ) {
      await pause(this.clock, LOOK_MS, signal);
      isQueued = (await this.#persist(signal, () => handle.describe())).runState === "SCHEDULED";
      signal.throwIfAborted();
      if (isQueued && (await this.run.isStopping()))
        return this.#persist(signal, () => handle.cancel("The run is stopping."));
      this.#isQueued.set(handle.activityId, isQueued);
      this.#report();
    }
  }

  #report(): void {
    const { options, queue } = this.temporal;
    const queued = [...this.#isQueued.values()];
    const isStalled = queued.length > 0 && queued.every(Boolean);
    const unpolled = `No worker is polling the task queue "${queue}": none is running, or all are busy. Start one: foremand worker --temporal ${options.address}`;
    const message = this.#outage ?? (isStalled ? unpolled : null);
    this.run.onStall(message === null ? null : { code: "no_worker", message });
  }
}
