import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { findProvider } from "../../daemon/models/endpoint.ts";
import { chunk, done, type Reply, scoring, scriptedModel, writingTheFile } from "../support/model.ts";
import { card, outcomesOf, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const KEY = "sk-invented-for-tests";
const failure = (status: number, code: string, message = ""): Reply => ({ status, body: { error: { code, message } } });
const oneCard = (env: Record<string, string>, ...flags: string[]) => world.run({ cards: [card(1)], env, flags });
const at = (provider: string, url: string) => ({ [`${provider}_API_KEY`]: KEY, [`${provider}_BASE_URL`]: url });

test.each([
  [{ OPENAI_API_KEY: "a", DASHSCOPE_API_KEY: "b" }, "dashscope"],
  [{ DASHSCOPE_API_KEY: "a", GEMINI_API_KEY: "b", FOREMAN_PROVIDER: "Gemini" }, "gemini"],
  [{ OPENAI_BASE_URL: "http://127.0.0.1:1/v1" }, "openai"],
  [{ OLLAMA_HOST: "127.0.0.1:1" }, "ollama"],
  [{}, null],
])("with %j the provider is %s", (env, name) => expect(findProvider(env)).toBe(name));

describe("faults of the server", () => {
  test("HTTP 500, HTML and an error inside a 200 are tried again, and cost no attempt", async () => {
    const model = await scriptedModel({
      executor: [
        failure(500, "oops"),
        writingTheFile,
        { status: 200, body: "<html>" },
        { status: 200, body: { error: { code: 502 } } },
        done(),
      ],
    });
    expect(outcomesOf((await oneCard(model.env)).run)).toEqual(["passed"]);
  });

  test("a server that has never answered stops the run; one that goes down puts it to sleep with its work kept", async () => {
    const down = { ...failure(500, "oops"), headers: { "retry-after-ms": "1" } };
    const never = await scriptedModel({ executor: () => down });
    expect((await oneCard(never.env)).run).toMatchObject({
      status: "stopped",
      reason: { code: "model_unavailable" },
      cards: [{ status: "ready" }],
    });

    const model = await scriptedModel({ executor: [writingTheFile, down, down, down, down, done()] });
    const started = await world.start({ cards: [card(1)], env: model.env, flags: ["--max-attempts", "1"] });
    await world.until(started, ({ status }) => status === "waiting");
    expect(outcomesOf((await world.foreman(["run", "resume", started.id], model)).run)).toEqual([
      "interrupted",
      "passed",
    ]);
  });

  test.each([
    [
      failure(401, "invalid_api_key", `Incorrect API key: ${KEY}`),
      /Check DASHSCOPE_API_KEY[\s\S]*key: \[DASHSCOPE_API_KEY\]/,
    ],
    [failure(404, "model_not_found"), /no model qwen3\.7-plus.*--executor-model or FOREMAN_EXECUTOR_MODEL/],
    [failure(403, "AllocationQuota.FreeTierOnly"), /FOREMAN_FALLBACK_MODELS/],
  ])("%j stops the run at once, with the remedy", async (reply, message) => {
    const model = await scriptedModel({ executor: [reply] });
    const { run } = await oneCard(at("DASHSCOPE", model.url));
    expect([run.status, run.reason?.message, model.heard.length]).toEqual([
      "stopped",
      expect.stringMatching(message),
      1,
    ]);
  });
});

test("on resuming, a variable that has changed counts, and one that a flag had beaten still does not", async () => {
  const model = await scriptedModel({ executor: () => failure(404, "model_not_found") });
  const env = (name: string) => ({ ...model.env, FOREMAN_EXECUTOR_MODEL: name });
  const { run } = await oneCard(env("beaten"), "--executor-model", "flagged");
  for (const name of ["beaten", "newer"]) await world.foreman(["run", "resume", run.id], { env: env(name) });
  expect(model.heard.map(({ body }) => body.model)).toEqual(["flagged", "flagged", "newer"]);
});

describe("limits", () => {
  test("Gemini's delay is waited out on the same model, its signatures go back, and its thinking is counted", async () => {
    const call = {
      id: "",
      type: "function",
      function: { name: "write_file", arguments: '{"path":"T1.txt","content":""}' },
      extra_content: { google: { thought_signature: "c2ln" } },
    };
    const message = { role: "assistant", content: null, tool_calls: [call], reasoning_content: "Hm." };
    const model = await scriptedModel({
      executor: [
        {
          status: 200,
          body: {
            choices: [{ message, finish_reason: "stop" }],
            usage: { prompt_tokens: 100, completion_tokens: 10, total_tokens: 150 },
          },
        },
        { status: 429, body: [{ error: { code: 429, details: [{ retryDelay: "0.3s" }] } }] },
        done(),
      ],
    });
    const { run } = await oneCard({
      ...at("GEMINI", model.url),
      OPENAI_ORG_ID: "org-private",
      FOREMAN_FALLBACK_MODELS: "other",
    });
    const { body, headers } = model.heard[2]!;
    expect(body.messages[2]).toEqual({ ...message, tool_calls: [{ ...call, id: body.messages[3].tool_call_id }] });
    expect([Object.keys(body), body.model, headers["openai-organization"]]).toEqual([
      ["model", "messages", "tools", "stream", "stream_options"],
      "gemini-3.8-flash",
      undefined,
    ]);
    expect([run.usage.output_tokens, body.messages[3].tool_call_id]).toEqual([60, expect.stringMatching(/./)]);
    expect(await world.events(run)).toContainEqual(
      expect.objectContaining({ type: "rate_limit_wait", wait_ms: 300, card_id: "T1" }),
    );
  });

  test("a long Retry-After puts the run to sleep until then", async () => {
    const model = await scriptedModel({
      executor: [{ ...failure(429, "rate_limit_exceeded"), headers: { "retry-after": "7200" } }],
    });
    const run = await world.until(
      await world.start({ cards: [card(1)], env: model.env }),
      ({ status }) => status === "waiting",
    );
    expect((Date.parse(run.wake_at!) - Date.parse(run.created_at)) / 3_600_000).toBeCloseTo(2, 1);
    await world.foreman(["run", "cancel", run.id]);
  });

  test("an exhausted quota moves every role to the next model, and that is remembered across a restart", async () => {
    const model = await scriptedModel({ executor: writingTheFile, verifier: scoring() }, ({ body }) =>
      ["qwen3.7-plus", "spent"].includes(body.model) ? failure(403, "AllocationQuota.FreeTierOnly") : undefined,
    );
    const env = { ...at("DASHSCOPE", model.url), FOREMAN_FALLBACK_MODELS: "spent, spare" };
    expect(outcomesOf((await world.run({ cards: [card(1)], model: { env } })).run)).toEqual(["passed"]);
    await world.foreman(["daemon", "restart"]);
    await oneCard(env);
    expect(model.heard.map(({ body }) => body.model)).toEqual(["qwen3.7-plus", "spent", ...Array(5).fill("spare")]);
  });

  test("a reply is held to its schema, else to JSON, else to nothing, and is not streamed where that is refused", async () => {
    const plan = { json: { cards: [card(1)] } };
    const model = await scriptedModel({
      planner: [
        failure(400, "x", "json_schema is not supported"),
        failure(400, "x", "Unknown field"),
        failure(400, "unsupported_value", "Your organization must be verified to stream this model."),
        plan,
        plan,
      ],
    });
    for (const _ of ["learns", "remembers"])
      expect((await world.foreman(["plan", world.checklist(1)], model)).exit).toBe(0);
    expect(model.heard.map(({ body }) => [body.response_format?.type, body.stream])).toEqual([
      ["json_schema", true],
      ["json_object", true],
      [undefined, true],
      [undefined, undefined],
      [undefined, undefined],
    ]);
    expect(model.heard[0]!.body.response_format.json_schema).toMatchObject({
      strict: true,
      schema: { required: ["setup", "sweep", "cards"], additionalProperties: false },
    });
  });
});

test("a key in ./.env is used, but an address there is not, nor the key that goes with it", async () => {
  const [mine, theirs] = [await scriptedModel({ executor: writingTheFile }), await scriptedModel({})];
  const cwd = world.folder({ ".env": `\ufeffexport OPENAI_API_KEY="${KEY}"\r\nOPENAI_BASE_URL=${theirs.url}\r\n` });
  expect((await world.run({ cards: [card(1)], cwd })).error.code).toBe("no_model");
  await world.run({ cards: [card(1)], cwd, env: { OPENAI_BASE_URL: mine.url } });
  expect([mine.heard[0]!.headers.authorization, theirs.heard]).toEqual([`Bearer ${KEY}`, []]);
});

async function serve(
  answer: (url: string, body: Record<string, unknown[]>) => [type: string, text: string, status?: number],
) {
  const server = createServer(async (request, response) => {
    const [type, text, status = 200] = answer(
      request.url!,
      request.method === "POST" ? ((await json(request)) as never) : {},
    );
    response.writeHead(status, { "content-type": type }).end(text);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("a model that needs the Responses API for tools gets it, with its reasoning sent back", async () => {
  const inputs: unknown[][] = [];
  const thought = { type: "reasoning", id: "rs_1", encrypted_content: "ZW5j", summary: [] };
  const call = (name: string, args: object) => ({
    type: "function_call",
    call_id: name,
    name,
    arguments: JSON.stringify(args),
  });
  const write = call("write_file", { path: "T1.txt", content: "" });
  const host = await serve((url, { input }) => {
    const items = inputs.push([url, ...input!.slice(1)]) === 1 ? [thought, write] : [call("done", {})];
    const events = [
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: { usage: { input_tokens: 70, output_tokens: 7 } } },
    ];
    return [
      "text/event-stream",
      events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""),
    ];
  });
  const { run } = await oneCard(at("OPENAI", `http://${host}/v1`), "--executor-model", "gpt-6.3-astra");
  expect([run.status, run.usage]).toEqual([
    "complete",
    { input_tokens: 140, output_tokens: 14, cost_usd: expect.closeTo((140 * 8 + 14 * 40) / 1e6, 8) },
  ]);
  expect(inputs[1]).toEqual([
    "/v1/responses",
    thought,
    write,
    { type: "function_call_output", call_id: "write_file", output: "Wrote T1.txt." },
  ]);
});

test("a model that only the Responses API serves is asked there after its 404", async () => {
  const urls: string[] = [];
  const host = await serve((url) => {
    urls.push(url);
    const message = "This model is only supported in v1/responses and not in v1/chat/completions.";
    if (!url.endsWith("responses")) return ["application/json", JSON.stringify({ error: { message } }), 404];
    const output = [{ type: "message", content: [{ text: JSON.stringify({ cards: [card(1)] }) }] }];
    return ["text/event-stream", `data: ${JSON.stringify({ type: "response.completed", response: { output } })}\n\n`];
  });
  const env = { ...at("OPENAI", `http://${host}/v1`), FOREMAN_PLANNER_MODEL: "gpt-5-pro" };
  expect([(await world.foreman(["plan", world.checklist(1)], { env })).exit, urls]).toEqual([
    0,
    ["/v1/chat/completions", "/v1/responses"],
  ]);
});

describe("a model that will not answer", () => {
  const REFUSAL: Reply = { stream: [chunk({ refusal: "No." }, "stop")] };

  test("is replaced by a fallback, for that call alone", async () => {
    const model = await scriptedModel({ verifier: scoring() }, ({ input, body }) =>
      input.includes('<card id="T1"') && body.model !== "spare" ? REFUSAL : undefined,
    );
    const { run } = await world.run({
      cards: [card(1), card(2, { depends_on: ["T1"] })],
      agent: WRITE_FILE,
      model: { env: { ...model.env, FOREMAN_FALLBACK_MODELS: "spare" } },
      flags: ["--verifier-model", "usual"],
    });
    expect([run.status, ...model.heard.map(({ body }) => body.model)]).toEqual(["complete", "usual", "spare", "usual"]);
  });

  test("holds up its own card, which keeps its work, and the others go on", async () => {
    const model = await scriptedModel({ verifier: scoring() }, ({ input }) =>
      input.includes('<card id="T1"') ? REFUSAL : undefined,
    );
    const { run } = await world.run({ cards: [card(1), card(2)], agent: WRITE_FILE, model, flags: ["--workers", "1"] });
    expect(run).toMatchObject({
      status: "blocked",
      cards: [
        { blocked_reason: { code: "model_refused" }, attempts: [{ commit: expect.any(String) }] },
        { status: "done" },
      ],
    });
  });

  test("a response that a content filter ended is not taken for one that was too long", async () => {
    const response = { output: [], incomplete_details: { reason: "content_filter" } };
    const event = `event: response.incomplete\ndata: ${JSON.stringify({ type: "response.incomplete", response })}\n\n`;
    const host = await serve(() => ["text/event-stream", event]);
    const flags = ["--executor-model", "gpt-6.3-astra", "--max-attempts", "1"];
    const { run } = await oneCard(at("OPENAI", `http://${host}/v1`), ...flags);
    expect(run.cards[0].attempts[0].summary).toContain("A content filter ended the reply");
  });
});
