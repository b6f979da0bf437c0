import { setTimeout as sleep } from "node:timers/promises";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { RunEvent } from "../../shared/protocol/events.ts";
import type { Run } from "../../shared/protocol/run.ts";
import type { Home } from "../../shared/util/paths.ts";
import { isActive, reduce } from "../../shared/view/run-view.ts";
import type { Client } from "./client.ts";
import { findDaemon, isDisconnection, reachDaemon } from "./daemon.ts";
import { hostedDaemon } from "./hosted.ts";

export interface Follower {
  /** Go through the run's events from its start, not only from now on. */
  replay?: boolean;
  /** Stop before the run ends or needs a person. */
  until?(run: Run): boolean;
  /** Or after this long. */
  limitMs?: number;
  onEvent?(run: Run, event: RunEvent): void;
  /** At the start, and after each reconnection. */
  onConnect?(client: Client, run: Run): Promise<void> | void;
  onDisconnect?(onPurpose: boolean): void;
}

const CRASHES = 5;

/** Follows a run until it ends or needs a person, across restarts of the daemon. The client is left open. */
export async function followRun(
  home: Home,
  first: Client,
  reference: string,
  follower: Follower,
): Promise<{ run: Run; client: Client }> {
  let client = first;
  const connectAgain = async (lost: { onPurpose: boolean }): Promise<Client> => {
    follower.onDisconnect?.(lost.onPurpose);
    client = await reconnect(home, lost);
    return client;
  };
  const snapshot = await client.call("run/read", { run: reference }).catch(async (error: unknown) => {
    if (!isDisconnection(error)) throw error;
    return (await connectAgain(await client.closed)).call("run/read", { run: reference });
  });
  let { run } = snapshot;
  let seq = follower.replay ? 0 : snapshot.seq;
  const isOver = (): boolean => seq >= snapshot.seq && (!isActive(run) || Boolean(follower.until?.(run)));
  const timeUp = follower.limitMs === undefined ? [] : [sleep(follower.limitMs, null, { ref: false })];

  for (let crashes = 0; crashes < CRASHES; crashes++) {
    const over = new Promise<null>((resolve) => {
      if (isOver()) resolve(null);
      client.on("event", ({ event }) => {
        if (isOver()) return;
        run = reduce(run, event);
        seq = event.seq;
        crashes = 0;
        follower.onEvent?.(run, event);
        if (isOver()) resolve(null);
      });
    });
    try {
      await follower.onConnect?.(client, run);
      if (!isOver()) await client.call("events/subscribe", { run: run.id, after_seq: seq });
    } catch (error) {
      if (!isDisconnection(error)) throw error;
    }
    const lost = await Promise.race([over, client.closed, ...timeUp]);
    if (!lost) return { run, client };
    await connectAgain(lost);
    // A platform may cut every connection after a fixed time, which says nothing of its daemon.
    if (hostedDaemon()) crashes = 0;
  }
  throw new ForemanError("daemon_unreachable", "The daemon keeps ending. See `foreman daemon logs`.");
}

/** Starts a daemon that crashed. One that someone stopped, or that is hosted, is theirs to start, and is waited for. */
export async function reconnect(home: Home, { onPurpose }: { onPurpose: boolean }): Promise<Client> {
  const isHosted = hostedDaemon() !== null;
  if (!onPurpose && !isHosted) return (await reachDaemon(home)).client;
  for (;;) {
    await sleep(isHosted ? 1000 : 250);
    const found = await findDaemon(home);
    if (found) return found.client;
  }
}
