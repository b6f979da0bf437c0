import { expect, test } from "vitest";
import { pause } from "../../daemon/host/clock.ts";
import type { Limits } from "../../daemon/models/endpoint.ts";
import { RateLimiter } from "../../daemon/models/limiter.ts";
import { manualClock } from "../support/ledger.ts";

const { signal } = new AbortController();

/** Twelve workers, each with ten requests to make. `refuse` gives the server's delay, null for none given, or false to serve. */
async function traffic(limits: Partial<Limits>, refuse: (nowMs: number) => number | null | false = () => false) {
  const clock = manualClock();
  const limiter = new RateLimiter(clock);
  const all = { concurrency: 16, requestsPerMinute: Infinity, tokensPerMinute: Infinity, ...limits };
  const seen = { startsMs: [] as number[], refusals: 0, open: 0, mostOpen: 0, waits: 0 };
  const worker = async () => {
    for (let left = 10; left > 0; ) {
      const ticket = await limiter.admit(all, 1000, signal, async () => void seen.waits++);
      const refusal = refuse(clock.awakeMs());
      if (refusal === false) seen.startsMs.push(clock.awakeMs());
      seen.mostOpen = Math.max(seen.mostOpen, ++seen.open);
      await pause(clock, refusal === false ? 900 : 20, signal);
      seen.open--;
      if (refusal === false) [left] = [left - 1, ticket.served(1000)];
      else [seen.refusals] = [seen.refusals + 1, ticket.refused(refusal)];
    }
  };
  await Promise.all([...Array.from({ length: 12 }, worker), clock.advance(3_600_000)]);
  const inAnyMinute = Math.max(
    ...seen.startsMs.map((fromMs) => seen.startsMs.filter((atMs) => atMs >= fromMs && atMs < fromMs + 60_000).length),
  );
  return { ...seen, inAnyMinute, tookMs: seen.startsMs.at(-1)! };
}

test("it keeps to the limits that the user set, and says when it waits for them", async () => {
  expect((await traffic({ concurrency: 3 })).mostOpen).toBe(3);
  expect(await traffic({ requestsPerMinute: 20 })).toMatchObject({ inAnyMinute: 20, waits: 5 });
  expect((await traffic({ tokensPerMinute: 30_000 })).inAnyMinute).toBe(30);
});

test.each([
  [2000, true],
  [2000, false],
  [10_000, true],
  [60_000, true],
  [60_000, false],
])(
  "it learns a limit of 5 requests in %i ms (delay given: %s), with few refusals and little idling",
  async (windowMs, givesDelay) => {
    const counts = new Map<number, number>();
    const { refusals, tookMs } = await traffic({}, (nowMs) => {
      const window = Math.floor((nowMs + windowMs / 3) / windowMs);
      counts.set(window, (counts.get(window) ?? 0) + 1);
      if (counts.get(window)! <= 5) return false;
      return givesDelay ? Math.ceil(((window + 1) * windowMs - nowMs - windowMs / 3) / 1000) * 1000 : null;
    });
    expect(refusals / (120 + refusals)).toBeLessThan(0.1);
    expect(tookMs).toBeLessThan(1.75 * (120 / 5) * windowMs);
  },
);
