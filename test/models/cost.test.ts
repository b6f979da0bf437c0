import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { fromContext } from "../../daemon/ledger/tokens.ts";
import { priceOf } from "../../daemon/models/prices.ts";
import { PROVIDERS } from "../../daemon/models/providers.ts";
import { scoring, scriptedModel, writingTheFile } from "../support/model.ts";
import { card, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();

describe("cost", () => {
  const tokens = fromContext(100_000, 10_000, 80_000);

  test("comes from the user's prices, the provider's figure, our own rows or the catalogue, and is otherwise unknown", async () => {
    const own = { "qwen3.8-max": { input: 10, output: 20, cache_read: 1 } };
    expect(await priceOf({ model: "qwen3.8-max", tokens, costUsd: 9 }, own)).toBeCloseTo(0.2 + 0.08 + 0.2);
    expect(await priceOf({ model: "qwen3.8-max", tokens, costUsd: 9 }, {})).toBe(9);
    expect(await priceOf({ model: "qwen3.8-max-0902", tokens }, {})).toBeCloseTo(0.04 + 0.032 + 0.06);
    const [cached, fresh] = await Promise.all(
      [tokens, fromContext(100_000, 10_000)].map((used) => priceOf({ model: "claude-opus-5-5", tokens: used }, {})),
    );
    expect(cached).toBeGreaterThan(0);
    expect(cached).toBeLessThan(fresh! * 0.6);
    expect(await priceOf({ model: "nobody-knows", tokens }, {})).toBeNull();
  });

  test("--budget stops a run so that it can be resumed, and spending is booked to each attempt, card and role", async () => {
    fs.mkdirSync(path.dirname(world.home.prices), { recursive: true });
    fs.writeFileSync(world.home.prices, "dear: {input: 10000, output: 0}\n");
    const model = await scriptedModel({ executor: writingTheFile, verifier: scoring() });
    const env = { ...model.env, FOREMAN_PLANNER_MODEL: "dear", FOREMAN_EXECUTOR_MODEL: "dear" };
    const { run } = await world.run({ cards: [card(1)], model: { env }, flags: ["--budget", "2"] });
    expect(run).toMatchObject({
      status: "stopped",
      reason: { code: "budget_spent" },
      usage: { cost_usd: 2 },
      cards: [{ status: "pending_review" }],
    });
    expect((await world.foreman(["run", "resume", run.id], { env })).error.message).toContain("--budget above that");

    const { run: ended } = await world.foreman(["run", "resume", run.id, "--budget", "5"], { env });
    const usage = { input_tokens: 300, output_tokens: 30, cost_usd: 3 };
    expect(ended).toMatchObject({
      status: "complete",
      usage,
      cards: [{ usage, attempts: [{ usage }] }],
      usage_by_role: { executor: { cost_usd: 2 }, verifier: { cost_usd: 1 } },
    });
  });

  test("with no budget and no price, a ceiling in tokens stops a run that only fails", async () => {
    const usage = { prompt_tokens: 3e6, completion_tokens: 0, total_tokens: 3e6 };
    const model = await scriptedModel({
      executor: () => ({ status: 200, body: { choices: [{ message: { content: "Hm." } }], usage } }),
    });
    const { stdout } = await world.exec(
      "foreman",
      world.runArgs({ cards: [card(1)], flags: ["--max-attempts", "99", "--executor-model", "unpriced"] }),
      model,
    );
    expect(stdout).toMatch(
      /It stops at \$8, or at 8M tokens[\s\S]*9000000 tokens of unknown price[\s\S]*STOPPED.*cost unknown/,
    );
    expect(model.heard).toHaveLength(3);
  });
});

test("every default model has a price, and a lower one for cached tokens", async () => {
  const defaults = Object.values(PROVIDERS).flatMap(({ models, prices }) =>
    Object.values(models ?? {}).map((model) => ({ model, prices })),
  );
  expect(defaults).toHaveLength(10);
  for (const named of defaults) {
    const [fresh, cached] = await Promise.all(
      [0, 10_000].map((read) => priceOf({ ...named, tokens: fromContext(10_000, 0, read) }, {})),
    );
    expect(cached, named.model).toBeGreaterThan(0);
    expect(cached, named.model).toBeLessThan(fresh! * 0.21);
  }
});

test.each([
  // What Claude Code 2.1.358 reported for these tokens.
  [
    "claude-opus-5-6",
    { input: 3002, output: 314, cache_read: 6006, cache_write: 1048, cache_write_long: 138 },
    0.0251432,
  ],
  ["claude-sonnet-5-6", fromContext(10_000, 1000), 0.02 + 0.01],
  ["gpt-6.2-sol", fromContext(10_000, 1000), 0.02 + 0.01],
  ["gpt-6.3-astra", fromContext(100_000, 1000, 90_000), 0.08 + 0.036 + 0.04],
  ["gpt-6.3-astra", fromContext(300_000, 1000), 4.8 + 0.06],
])("%s has its list price", async (model, tokens, usd) => {
  expect(await priceOf({ model, tokens }, {})).toBeCloseTo(usd, 7);
});

const upstream = { upstream_inference_cost: 2 };
test.concurrent.each([
  ["with the user's own key", {}, { cost: 0.1, is_byok: true, cost_details: upstream }, 2.1],
  ["with credits", {}, { cost: 2, is_byok: false, cost_details: upstream }, 2],
  ["that is declined", { refusal: "No." }, { cost: 2 }, 2],
])("a request %s is booked in full", async (_, more, cost, usd) => {
  const body = { choices: [{ message: { content: "Hm.", ...more } }], usage: { prompt_tokens: 50, ...cost } };
  const model = await scriptedModel({ executor: () => ({ status: 200, body }) });
  const flags = ["--budget", "1", "--executor-model", "gpt-6-sol"];
  const { run } = await world.run({ cards: [card(1)], env: model.env, flags });
  expect(run.usage).toMatchObject({ input_tokens: 50, cost_usd: expect.closeTo(usd) });
});

test("a ceiling that Foreman chose says so when it rises", async () => {
  const { run } = await world.run({ cards: [card(1)], agent: WRITE_FILE });
  await world.foreman(["run", "add", run.id, "More", "--verify", "test -f T02.txt"]);
  await world.wait(run);
  const { stdout } = await world.exec("foreman", ["run", "logs", run.id]);
  expect(stdout).toContain("Its ceiling has risen. It stops at $11");
});

describe("a budget", () => {
  test("that meets a model with no price says so, and resuming adds no tokens to it", async () => {
    const usage = { prompt_tokens: 2e6, completion_tokens: 0 };
    const body = { choices: [{ message: { content: "Hm." } }], usage };
    const model = await scriptedModel({ executor: () => ({ status: 200, body }) });
    // OpenRouter is expected to give each call's cost, so the budget is not refused.
    const env = { OPENROUTER_API_KEY: "made-up", OPENROUTER_BASE_URL: model.url };
    const { run } = await world.run({ cards: [card(1)], env, flags: ["--budget", "1", "--executor-model", "a/new"] });
    const { stdout } = await world.exec("foreman", ["run", "logs", run.id]);
    expect(stdout).toContain("No price is known for a/new. It stops at $1, or at 1M tokens");
    const { error } = await world.foreman(["run", "resume", run.id], { env });
    expect([error.message, model.heard.length]).toEqual([expect.stringContaining("2000000 tokens"), 1]);
  });

  test("is refused for a model or a fallback with no price, with lines that mend it", async () => {
    const model = await scriptedModel({ executor: writingTheFile });
    const env = { ...model.env, FOREMAN_EXECUTOR_MODEL: "mine:7b", FOREMAN_FALLBACK_MODELS: "gpt-6-sol,spare" };
    const spec = { cards: [card(1)], env, flags: ["--budget", "1"] };
    const { exit, error } = await world.run(spec);
    expect([exit, model.heard]).toEqual([2, []]);
    expect(error.message).toMatch(/no price is known for mine:7b, spare\..*prices\.yaml/);

    fs.writeFileSync(world.home.prices, error.message.slice(error.message.indexOf("\n")));
    const { run } = await world.run(spec);
    expect([run.status, run.usage.cost_usd]).toEqual(["complete", expect.closeTo((200 * 1.5 + 20 * 6) / 1e6, 8)]);
  });

  test("is refused on resuming too", async () => {
    const model = await scriptedModel({});
    const { run } = await world.run({ cards: [card(1)], env: model.env, flags: ["--executor-model", "unpriced"] });
    const { error } = await world.foreman(["run", "resume", run.id, "--budget", "1"], model);
    expect([run.status, error.message]).toEqual(["stopped", expect.stringContaining("no price is known for unpriced")]);
  });

  test("holds where the server answers under a name that has no price", async () => {
    const usage = { prompt_tokens: 200_000, completion_tokens: 0 };
    const body = { model: "deployment-7", choices: [{ message: { content: "Hm." } }], usage };
    const model = await scriptedModel({ executor: () => ({ status: 200, body }) });
    const flags = ["--budget", "0.3", "--executor-model", "gpt-6-sol"];
    const { run } = await world.run({ cards: [card(1)], env: model.env, flags });
    expect([run.reason?.code, run.usage.cost_usd, run.ceiling]).toEqual([
      "budget_spent",
      expect.closeTo(0.4),
      { usd: 0.3, tokens: 300_000 },
    ]);
  });
});
