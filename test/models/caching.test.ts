// What Anthropic and OpenRouter are sent, so that a long attempt is read from their caches.
import { expect, test } from "vitest";
import { done, type Heard, type Reply, scoring, scriptedModel, writingTheFile } from "../support/model.ts";
import { card, outcomesOf, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const KEY = "sk-invented-for-tests";
const anthropic = (url: string) => ({ ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: url.replace("/v1", "") });
const THOUGHT = { type: "thinking", thinking: "Hm.", signature: "c2ln" };
const marksIn = (value: unknown) => JSON.stringify(value).split('"cache_control"').length - 1;
const unmarked = (value: unknown) =>
  JSON.stringify(value, (key, field) => (key === "cache_control" ? undefined : field));

/** The events of a message that thinks, and then writes or calls a tool. */
function message(said: string | [string, object], stop_reason = "end_turn"): Reply {
  const usage = {
    input_tokens: 100,
    cache_read_input_tokens: 9000,
    cache_creation_input_tokens: 900,
    output_tokens: 1,
  };
  const [content_block, delta] =
    typeof said === "string"
      ? [
          { type: "text", text: "" },
          { type: "text_delta", text: said },
        ]
      : [
          { type: "tool_use", id: "toolu_1", name: said[0], input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(said[1]) },
        ];
  return {
    stream: [
      { type: "message_start", message: { role: "assistant", content: [], stop_reason: null, usage } },
      { type: "content_block_start", index: 0, content_block: THOUGHT },
      { type: "content_block_stop", index: 0 },
      { type: "content_block_start", index: 1, content_block },
      { type: "content_block_delta", index: 1, delta },
      { type: "content_block_stop", index: 1 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 50 } },
      { type: "message_stop" },
    ],
  };
}
const finish = () => [message(["write_file", { path: "T1.txt", content: "" }]), message(["done", { outcome: "done" }])];

test("Anthropic is asked through its own API, with cache marks, and cached tokens are priced as such", async () => {
  const overloaded = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
  const model = await scriptedModel({
    executor: [{ stream: [overloaded] }, ...finish()],
    verifier: [message("Looks fine."), async (heard) => message(JSON.stringify((await scoring()(heard)).json))],
  });
  const { run } = await world.run({ cards: [card(1)], model: { env: anthropic(model.url) }, flags: ["--budget", "1"] });
  expect(outcomesOf(run)).toEqual(["passed"]);
  expect(run.usage_by_role.executor).toEqual({
    input_tokens: 20_000,
    output_tokens: 100,
    cost_usd: expect.closeTo((2 * (100 * 2 + 9000 * 0.1 + 900 * 2.5 + 50 * 10)) / 1e6, 8),
  });

  const [, , second, looking, verdict] = model.heard as [Heard, Heard, Heard, Heard, Heard];
  const mark = { cache_control: { type: "ephemeral" } };
  expect([second.headers.authorization, second.body.system, second.body.messages]).toEqual([
    `Bearer ${KEY}`,
    [expect.objectContaining(mark)],
    [
      { role: "user", content: [{ type: "text", text: second.input, ...mark }] },
      {
        role: "assistant",
        content: [
          THOUGHT,
          { type: "tool_use", id: "toolu_1", name: "write_file", input: { path: "T1.txt", content: "" } },
        ],
      },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "toolu_1", content: "Wrote T1.txt.", ...mark }] },
    ],
  ]);
  expect([marksIn(looking.body), looking.body.output_config?.format]).toEqual([2, undefined]);
  expect([marksIn(verdict.body), verdict.body.output_config.format.type]).toEqual([1, "json_schema"]);
});

test("each request starts with the last but after a rare trim, and no thinking is sent behind a changed start", async () => {
  const steps = Array.from({ length: 30 }, (_, step) =>
    message(["write_file", { path: `${step}.txt`, content: "word ".repeat(400) }]),
  );
  const model = await scriptedModel({ executor: [...steps, ...finish()] });
  const env = { ...anthropic(model.url), FOREMAN_CONTEXT_TOKENS: "9000" };
  expect(outcomesOf((await world.run({ cards: [card(1)], env })).run)).toEqual(["passed"]);

  const sent = model.heard.map(({ body }) => body.messages);
  const trimmed = sent.filter(
    (now, turn) => turn > 0 && !unmarked(now).startsWith(unmarked(sent[turn - 1]).slice(0, -1)),
  );
  expect(trimmed.length).toBeGreaterThan(0);
  expect(trimmed.length).toBeLessThanOrEqual(4);
  expect(JSON.stringify(trimmed)).not.toContain(THOUGHT.signature);
  for (const { body } of model.heard) {
    expect(body.messages[0].content[0]).toEqual(sent[0][0].content[0]);
    expect(marksIn(body)).toBeLessThanOrEqual(4);
  }
});

test("a verdict that did not keep to its schema is not read, and the question is put again", async () => {
  const verdict = (score: string) => JSON.stringify({ scores: ["C1", "R1"].map((id) => ({ id, score })) });
  const unkept = message(verdict("not_satisfied"), "schema_enforcement_failed");
  const model = await scriptedModel({ verifier: [unkept, unkept, message(verdict("satisfied"))] });
  const env = { ...anthropic(model.url), FOREMAN_EXAMINER: "off" };
  const { run } = await world.run({ cards: [card(1)], agent: WRITE_FILE, model: { env } });
  expect([outcomesOf(run), run.usage.output_tokens]).toEqual([["passed"], 150]);
});

test("OpenAI gets one cache key for a conversation, and none once a server has refused it", async () => {
  const model = await scriptedModel({ executor: writingTheFile });
  await world.run({ cards: [card(1), card(2)], env: model.env, flags: ["--workers", "1"] });
  const [first, second, other] = model.heard.map(({ body }) => body.prompt_cache_key);
  expect([first, first === other]).toEqual([expect.stringMatching(/^\w{8,64}$/), false]);
  expect(second).toBe(first);

  const refusal = { status: 400, body: { error: { message: "Unknown field: prompt_cache_key" } } };
  const strict = await scriptedModel({ executor: writingTheFile }, ({ body }) => body.prompt_cache_key && refusal);
  const { run } = await world.run({ cards: [card(1)], env: strict.env });
  expect([outcomesOf(run), strict.heard.length]).toEqual([["passed"], 3]);
});

test("a reply that Claude cuts off or declines is not acted on", async () => {
  const half = message(["write_file", { path: "half.txt", content: "" }], "max_tokens");
  const model = await scriptedModel({ executor: [half, message("", "refusal"), ...finish()] });
  const { run } = await world.run({ cards: [card(1)], env: anthropic(model.url) });
  expect(world.landedFiles(run)).toEqual(["T1.txt", "notes.txt"]);
});

test.each([
  ["anthropic/claude-sonnet-5.5", ["system", "user", "tool"]],
  ["qwen/qwen3.7-plus", ["system", "user", "tool"]],
  ["openai/gpt-6-sol", []],
])("on OpenRouter, %s has marks on %j", async (name, roles) => {
  const model = await scriptedModel({ executor: [writingTheFile, done()] });
  const env = { OPENROUTER_API_KEY: KEY, OPENROUTER_BASE_URL: model.url, FOREMAN_EXECUTOR_MODEL: name };
  await world.run({ cards: [card(1)], env });
  expect(model.heard[1]!.body.messages.filter(marksIn).map(({ role }) => role)).toEqual(roles);
});
