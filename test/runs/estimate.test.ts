import { expect, test } from "vitest";
import { costRange, type EarlierRun, timeRangeMs } from "../../daemon/runs/estimate/ranges.ts";
import { card, ownWorld, WRITE_FILE } from "../support/world.ts";

const MINUTE = 60_000;
const EARLIER: EarlierRun = {
  requirements: 6,
  workers: 3,
  plan: { cards: 6, depth: 2 },
  suiteMs: MINUTE,
  activeMs: 14 * MINUTE,
  costUsd: 3,
  isSameProject: true,
};

test.each([
  ["the same work", {}, [7, 28]],
  ["twice the cards", { plan: { cards: 12, depth: 2 } }, [13, 52]],
  ["the same cards in one chain", { plan: { cards: 6, depth: 6 } }, [7, 76]],
  ["one worker", { workers: 1 }, [7, 76]],
  ["twice the requirements, with no plan", { requirements: 12, plan: null }, [13, 52]],
])("the time for %s follows from an earlier run's", (_, change, minutes) => {
  const { low, high } = timeRangeMs({ ...EARLIER, ...change }, [EARLIER]);
  expect([low / MINUTE, high / MINUTE]).toEqual(minutes);
});

test("a slower suite than the earlier project's adds a sweep for each card at most, and more runs narrow the range", () => {
  const slower = { ...EARLIER, suiteMs: 11 * MINUTE };
  expect(timeRangeMs(slower, [{ ...EARLIER, isSameProject: false }])).toEqual({ low: 17 * MINUTE, high: 188 * MINUTE });
  expect(costRange(EARLIER, [EARLIER])).toEqual({ low: 1.5, high: 6 });
  expect(costRange(EARLIER, [EARLIER, EARLIER, EARLIER])).toEqual({ low: 2, high: 4.5 });
  expect(costRange(EARLIER, [{ ...EARLIER, costUsd: null }])).toBeNull();
});

test("there is no figure without a like run, no time without a measured suite, and no cost without a price", async () => {
  const world = ownWorld();
  const files = { ".foreman/config.yaml": "sweep: test -d .foreman" };
  const spec = { cards: [card(1), card(2, { depends_on: ["T1"] })], agent: WRITE_FILE };
  const estimate = async (repo: string, ...flags: string[]) =>
    (await world.foreman(["run", "estimate", ...world.runArgs({ ...spec, repo, flags }).slice(1)])).estimate;
  const [first, second] = [world.repo(files), world.repo(files)];
  expect(await estimate(first)).toEqual({
    cards: 2,
    cost_usd: null,
    minutes: null,
    basis: expect.stringMatching(/2 cards, 2 in its longest chain.*finished no run/),
  });
  expect((await world.foreman(["run", "list"])).runs).toEqual([]);

  const { run } = await world.run({ ...spec, repo: first });
  const { minutes, cost_usd, basis } = await estimate(first);
  const took = (Date.parse(run.ended_at!) - Date.parse(run.created_at)) / MINUTE;
  expect([minutes.low <= took, took <= minutes.high, cost_usd]).toEqual([true, true, null]);
  expect(basis).toMatch(/suite last took.*last run.*in this project.*no cost/);

  expect(await estimate(second)).toMatchObject({ minutes: null, basis: expect.stringContaining("not been measured") });
  await world.foreman(["doctor", "--project-dir", second]);
  expect((await estimate(second)).minutes).not.toBeNull();

  const broken = world.repo({ ".foreman/config.yaml": "sweep: test -d missing" });
  await world.foreman(["doctor", "--project-dir", broken]);
  expect((await estimate(broken)).minutes).toBeNull();

  const { stdout } = await world.exec("foreman", world.runArgs({ ...spec, repo: first, flags: ["--review-plan"] }));
  expect(stdout).toMatch(/Estimate for 2 cards: \d+s to .*, cost unknown/);
});
