// Slow by its nature, as the server's windows are real time.
import { expect, test } from "vitest";
import { scoring, scriptedModel, writingTheFile } from "../support/model.ts";
import { card, ownWorld } from "../support/world.ts";

const WINDOW_MS = 2000;

test("3 runs of 4 workers finish against 5 requests a window, with no attempt lost and under 10% refused", async ({
  annotate,
}) => {
  const world = ownWorld();
  const counts = new Map<number, number>();
  let refused = 0;
  const model = await scriptedModel({ executor: writingTheFile, verifier: scoring() }, () => {
    const window = Math.floor(Date.now() / WINDOW_MS);
    counts.set(window, (counts.get(window) ?? 0) + 1);
    if (counts.get(window)! <= 5) return undefined;
    refused += 1;
    const seconds = Math.ceil(((window + 1) * WINDOW_MS - Date.now()) / 1000);
    return {
      status: 429,
      headers: { "retry-after": String(seconds) },
      body: { error: { code: "rate_limit_exceeded" } },
    };
  });
  const cards = [1, 2, 3, 4, 5, 6].map((n) => card(n));
  const runs = await Promise.all([1, 2, 3].map(() => world.run({ cards, model, flags: ["--workers", "4"] })));

  await annotate(`${refused} of ${model.heard.length} requests were refused`);
  expect(
    runs.flatMap(({ run }) => run.cards.flatMap(({ attempts }) => attempts.map(({ outcome }) => outcome))),
  ).toEqual(Array(18).fill("passed"));
  expect(refused).toBeGreaterThan(0);
  expect(refused / model.heard.length).toBeLessThan(0.1);
});
