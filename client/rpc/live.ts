// All that the TUI and the console show, kept current: a snapshot, then events, and the same again after a restart.

import { ForemanError, messageOf } from "../../shared/protocol/errors.ts";
import type { RunEvent } from "../../shared/protocol/events.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import type { Method, NotificationParams, ParamsIn, Result } from "../../shared/protocol/methods.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { type Board, EMPTY_BOARD, reduceBoard } from "../../shared/view/board-view.ts";
import { reduce } from "../../shared/view/run-view.ts";
import type { Client } from "./client.ts";

export interface LiveState {
  /** `stopped`: someone ended the daemon, and it is waited for. `silent`: the connection is open, but nothing answers. */
  connection: "connecting" | "live" | "silent" | "lost" | "stopped";
  /** Why the last try to connect failed. */
  trouble: string | null;
  /** Newest first, archived ones included. Null before the first snapshot. */
  runs: Run[] | null;
  board: Board;
}

/** A method's parameters, less those that `Live` fills in. */
export type Ask<M extends Method> = Omit<ParamsIn<M>, "caller" | "subscription">;

type Heard = NotificationParams<"event" | "log" | "running">;

interface Follower {
  start(client: Client, subscription: string): Promise<unknown>;
  hear(heard: Heard): void;
}

const RETRY_MS = 500;
/** How often the daemon is asked for a sign of life, how soon that is missed, and when the connection is given up. */
const HEARTBEAT = { everyMs: 1500, missedMs: 3000, lostMs: 20_000 };
/** A busy run sends hundreds of events a second, and a view need not be drawn for each. */
const FRAME_MS = 40;

export class Live {
  #state: LiveState = { connection: "connecting", trouble: null, runs: null, board: EMPTY_BOARD };
  #shown: LiveState = this.#state;
  #client: Client | null = null;
  #isClosed = false;
  #count = 0;
  readonly #followers = new Map<string, Follower>();
  readonly #listeners = new Set<() => void>();
  readonly #beforeFrame = new Set<() => void>();

  /** `connect` is told how the last connection ended. With no `caller`, the daemon must know one. */
  constructor(
    private readonly connect: (lost: { onPurpose: boolean }) => Promise<Client>,
    private readonly caller?: Caller,
  ) {
    void this.#keepConnected();
  }

  readonly state = (): LiveState => this.#shown;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** An order is not left to wait in a silent connection, where it could be carried out long after it was given. */
  async call<M extends Method>(method: M, params: Ask<M>, { mayWait = false } = {}): Promise<Result<M>> {
    if (!this.#client || (this.#state.connection === "silent" && !mayWait))
      throw new ForemanError("daemon_unreachable", "There is no connection to the daemon.");
    return this.#client.call(method, { caller: this.caller, ...params } as ParamsIn<M>);
  }

  /** Subscribes now and after each reconnection, until the returned function is called. */
  follow(follower: Follower): () => void {
    const subscription = `follower ${++this.#count}`;
    this.#followers.set(subscription, follower);
    if (this.#client) follower.start(this.#client, subscription).catch(() => {});
    return () => {
      this.#followers.delete(subscription);
      this.#client?.call("subscription/cancel", { subscription }).catch(() => {});
    };
  }

  /** Calls `draw` once, with whatever else is due in the same frame. */
  nextFrame(draw: () => void): void {
    if (this.#beforeFrame.size === 0) {
      setTimeout(() => {
        const due = [...this.#beforeFrame];
        this.#beforeFrame.clear();
        for (const callback of due) callback();
      }, FRAME_MS);
    }
    this.#beforeFrame.add(draw);
  }

  close(): void {
    this.#isClosed = true;
    this.#client?.close();
  }

  readonly #publish = (): void => {
    this.#shown = this.#state;
    for (const listener of this.#listeners) listener();
  };

  #set(change: Partial<LiveState>): void {
    this.#state = { ...this.#state, ...change };
    this.nextFrame(this.#publish);
  }

  async #keepConnected(): Promise<void> {
    let lost = { onPurpose: false };
    while (!this.#isClosed) {
      try {
        const client = await this.connect(lost);
        if (this.#isClosed) return client.close();
        this.#expectHeartbeat(client);
        await this.#enter(client).catch((error: unknown) => {
          client.close();
          throw error;
        });
        lost = await client.closed;
        this.#client = null;
        this.#set({ connection: lost.onPurpose ? "stopped" : "lost" });
      } catch (error) {
        this.#client = null;
        this.#set({ trouble: messageOf(error) });
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  #expectHeartbeat(client: Client): void {
    let timers: ReturnType<typeof setTimeout>[] = [];
    let isOpen = true;
    const turn = (from: LiveState["connection"], to: LiveState["connection"]): void =>
      void (this.#state.connection === from && this.#set({ connection: to }));
    const ask = async (): Promise<void> => {
      timers = [
        setTimeout(() => turn("live", "silent"), HEARTBEAT.missedMs),
        setTimeout(() => client.close(), HEARTBEAT.lostMs),
      ];
      await client.call("daemon/status", {}).then(
        () => turn("silent", "live"),
        () => {},
      );
      timers.forEach(clearTimeout);
      if (isOpen) timers = [setTimeout(ask, HEARTBEAT.everyMs)];
    };
    void ask();
    void client.closed.then(() => {
      isOpen = false;
      timers.forEach(clearTimeout);
    });
  }

  async #enter(client: Client): Promise<void> {
    const { runs, seq } = await client.call("run/list", { all: true });
    const hear = (heard: Heard): void => this.#followers.get(heard.subscription)?.hear(heard);
    client.on("event", (heard) => (heard.subscription === "runs" ? this.#apply(heard.event) : hear(heard)));
    client.on("log", hear);
    client.on("running", hear);
    client.on("board", ({ change }) => this.#set({ board: reduceBoard(this.#state.board, change) }));
    this.#client = client;
    // Another daemon knows nothing of the last one's import.
    this.#set({ connection: "live", trouble: null, runs, board: { ...this.#state.board, lastImport: null } });
    for (const [subscription, follower] of this.#followers) follower.start(client, subscription).catch(() => {});
    await client.call("events/subscribe", { subscription: "runs", after_seq: seq });
    await this.call("board/subscribe", {}, { mayWait: true });
  }

  #apply(event: RunEvent): void {
    const runs = this.#state.runs ?? [];
    this.#set({
      runs:
        event.type === "run_created"
          ? [event.run, ...runs]
          : runs.map((run) => (run.id === event.run_id ? reduce(run, event) : run)),
    });
  }
}
