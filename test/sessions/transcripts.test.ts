import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { systemClock } from "../../daemon/host/clock.ts";
import { KeyedMutex } from "../../daemon/host/mutex.ts";
import { importPast } from "../../daemon/sessions/past.ts";
import { linesOf } from "../../daemon/sessions/transcripts/stream.ts";
import { homeAt, sha256 } from "../../shared/util/paths.ts";
import { openLedger, scratchFolder } from "../support/ledger.ts";
import { at, FIXTURES, jsonl, replies, says } from "../support/supervisor.ts";
import { writeFiles } from "../support/world.ts";

/** A ledger and a config folder of its own. `read` imports whatever is new there, and gives every session. */
function reader(folder = scratchFolder()) {
  const { ledger } = openLedger();
  const home = homeAt(scratchFolder());
  const parts = { ledger, host: { home, clock: systemClock(), mutex: new KeyedMutex() } as never };
  const env = { PATH: process.env.PATH!, HOME: folder, CLAUDE_CONFIG_DIR: folder, CODEX_HOME: folder };
  const warnings: string[] = [];
  const read = async (files: Record<string, string> = {}) => {
    writeFiles(folder, files);
    warnings.push(...(await importPast(parts, { env }, new AbortController().signal)).warnings);
    return ledger.transact((tx) => tx.sessions.list({}, true));
  };
  return { read, home, warnings };
}

const KINDS = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens"] as const;
const totals = (sessions) => KINDS.map((kind) => sessions.reduce((sum, { usage }) => sum + (usage?.[kind] ?? 0), 0));

const CASES = ["claude", "codex"].flatMap((tool) =>
  fs
    .readdirSync(path.join(FIXTURES, "transcripts", tool))
    .map((name) => path.join(FIXTURES, "transcripts", tool, name)),
);

function served(folder: string) {
  const { totals: t } = JSON.parse(fs.readFileSync(path.join(folder, "expected.json"), "utf8"));
  return "inputIncludingCached" in t
    ? [t.inputIncludingCached - t.cachedInput, t.outputIncludingReasoning, t.cachedInput, 0]
    : [t.input ?? 0, t.output ?? 0, t.cacheRead ?? 0, (t.cacheWrite5m ?? 0) + (t.cacheWrite1h ?? 0)];
}

test.each(CASES.map((folder) => [path.relative(FIXTURES, folder), folder]))(
  "%s has the tokens that were served",
  async (_, folder) => {
    const whole = await reader(folder).read();
    expect(totals(whole)).toEqual(served(folder));

    // The same when each file grows in pieces that end anywhere, and forks come before their parents.
    const { read } = reader();
    let grown = await read();
    for (const name of transcriptsIn(folder)) {
      const text = fs.readFileSync(path.join(folder, name), "utf8");
      for (const share of [0.3, 0.6, 0.9, 1])
        grown = await read({ [name]: text.slice(0, Math.ceil(text.length * share)) });
    }
    const essence = (sessions) =>
      sessions.map(({ usage, prompts, tool_calls, ended_at }) => [
        usage,
        ended_at,
        prompts.length,
        tool_calls.map(({ result_json }) => result_json).sort(),
      ]);
    expect(essence(grown)).toEqual(essence(whole));
  },
);

function transcriptsIn(folder: string) {
  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => name.endsWith(".jsonl"))
    .sort()
    .reverse();
}

test("prompts are only what the user typed", async () => {
  const typed = async (name: string) =>
    (await reader(path.join(FIXTURES, "transcripts", name)).read()).flatMap(({ prompts }) =>
      prompts!.map(({ content }) => content.trim()),
    );
  expect(await typed("codex/subagent")).toEqual(["MAIN_PROMPT delegate the tests"]);
  const [session] = await reader().read({
    "projects/p/s.jsonl": jsonl(
      says(0, "<command-name>/compact</command-name>"),
      says(1, "Stop hook feedback", { isMeta: true }),
      says(
        2,
        "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>12</command-args>",
      ),
      says(3, [{ type: "image" }, { type: "text", text: "Look" }]),
      replies(
        4,
        "m",
        {},
        {},
        { content: [{ type: "tool_use", id: "t", name: "Bash", input: { b: 1, 10: 2, 9: [{ z: 1, a: 2 }] } }] },
      ),
      says(5, [{ type: "tool_result", tool_use_id: "t", content: "No.", is_error: true }]),
    ),
  });
  expect(session).toMatchObject({
    prompts: [{ content: "/fix 12" }, { content: "Look", content_hash: sha256("Look") }],
    tool_calls: [
      {
        is_error: true,
        result_json: '{"content":"No.","is_error":true}',
        params_hash: sha256('{"params":{"10":2,"9":[{"a":2,"z":1}],"b":1},"tool_name":"Bash"}'),
      },
    ],
  });
});

test.each([{}, { requestId: "req_1" }])(
  "a message whose lines say 9, 9 and 159 output tokens counts 159, once (%o)",
  async (more) => {
    const lines = [9, 9, 159].map((output_tokens, index) =>
      replies(index, "msg_1", { input_tokens: 3, output_tokens }, more),
    );
    expect(totals(await reader().read({ "projects/p/s.jsonl": jsonl(...lines) }))).toEqual([3, 159, 0, 0]);
    const { read } = reader();
    await read({ "projects/p/s.jsonl": jsonl(lines[0]!) });
    // With a fork that does not say it is one.
    expect(
      totals(await read({ "projects/p/s.jsonl": jsonl(...lines), "projects/p/t.jsonl": jsonl(...lines) })),
    ).toEqual([3, 159, 0, 0]);
  },
);

const codex = (type: string, payload: object, seconds = 0) => ({ timestamp: at(seconds), type, payload });
const total = (input_tokens: number, last: number, seconds = 0) =>
  codex(
    "event_msg",
    { type: "token_count", info: { total_token_usage: { input_tokens }, last_token_usage: { input_tokens: last } } },
    seconds,
  );

test.each([
  ["replays", [codex("session_meta", { id: "p" }, 9), total(60, 60, 9), total(100, 40, 9)]],
  ["does not replay", []],
])("a Codex parent at 100 and a fork that %s it and reaches 150 make 150, in either order", async (_, replay) => {
  const parent = {
    "sessions/p.jsonl": jsonl(codex("session_meta", { id: "p" }), total(60, 60), total(100, 40), total(100, 40)),
  };
  const fork = {
    "sessions/f.jsonl": jsonl(
      codex("session_meta", { id: "f", forked_from_id: "p" }, 9),
      ...replay,
      total(150, 50, 10),
    ),
  };
  for (const [first, second] of [
    [parent, fork],
    [fork, parent],
  ]) {
    const { read } = reader();
    await read(first);
    expect((await read(second)).map(({ usage }) => usage?.input_tokens)).toEqual([50, 100]);
  }
});

test("a Codex total that drops to zero on an overflow loses nothing", async () => {
  const lines = [codex("session_meta", { id: "p" }), total(100, 100), total(0, 0), total(30, 30)];
  expect(totals(await reader().read({ "sessions/p.jsonl": jsonl(...lines) }))[0]).toBe(130);
});

test("a compaction stays counted when the session goes on, and a fork's counts only its own", async () => {
  const state = (inputTokens: number) => ({
    type: "cost-state",
    modelUsage: { "claude-sonnet-4-5[1m]": { inputTokens } },
  });
  const first = replies(1, "m1", { input_tokens: 100 });
  const sessions = await reader().read({
    "projects/p/s.jsonl": jsonl(first, state(130), says(50, "More"), replies(51, "m2", { input_tokens: 1000 })),
    "projects/p/t.jsonl": jsonl(
      { ...first, requestSessionId: "s" },
      replies(9, "m3", { input_tokens: 10 }),
      state(147),
    ),
  });
  expect(Object.fromEntries(sessions.map((one) => [one.source_session_id, one.usage?.input_tokens]))).toEqual({
    s: 1130,
    t: 17,
  });
});

test("each request is priced at its own model and size, and a new price reaches old sessions", async () => {
  const { read, home } = reader();
  const cache_creation = { ephemeral_5m_input_tokens: 1000, ephemeral_1h_input_tokens: 1000 };
  const lines = [
    replies(1, "m1", { input_tokens: 150_000, output_tokens: 1000 }),
    replies(2, "m2", { input_tokens: 150_000, cache_read_input_tokens: 10_000, cache_creation }),
    replies(3, "m3", { input_tokens: 1_000_000 }, {}, { model: "own-model" }),
    replies(4, "m4", { input_tokens: 200_000 }),
    replies(5, "m5", { input_tokens: 200_001 }),
  ];
  // $3 in, $15 out, $0.30 read, $3.75 and $6 written, for a million. Beyond 200,000 tokens, $6 in.
  const known = 0.9 + 0.015 + 0.003 + 0.00375 + 0.006 + 0.6 + 1.200006;
  expect((await read({ "projects/p/s.jsonl": jsonl(...lines) }))[0]!.usage).toMatchObject({
    cost_usd: expect.closeTo(known, 8),
    priced: false,
  });
  fs.writeFileSync(home.prices, "own-model: {input: 2, output: 2}");
  expect((await read())[0]!.usage).toMatchObject({ cost_usd: expect.closeTo(known + 2, 8), priced: true });
});

test("a request in fast mode has its own price, and is counted once beside the session's totals", async () => {
  const { read, home } = reader();
  const usage = { input_tokens: 10_000, cache_read_input_tokens: 10_000, output_tokens: 1000 };
  const opus = (id: number, speed: string) =>
    replies(id, `m${id}`, { ...usage, speed }, {}, { model: "claude-opus-5" });
  // 5,000 more than the two requests: a compaction.
  const total = { inputTokens: 25_000, cacheReadInputTokens: 20_000, outputTokens: 2000 };
  const lines = [opus(1, "standard"), opus(2, "fast"), { type: "cost-state", modelUsage: { "claude-opus-5": total } }];
  // $5 in, $0.50 read and $25 out, for a million. Twice that in fast mode.
  expect(await read({ "projects/p/s.jsonl": jsonl(...lines) })).toMatchObject([
    { model: "claude-opus-5", usage: { input_tokens: 25_000, cost_usd: expect.closeTo(0.08 + 0.16 + 0.025, 8) } },
  ]);
  fs.writeFileSync(home.prices, "claude-opus-5: {input: 1, output: 0, cache_read: 0}");
  expect((await read())[0]!.usage!.cost_usd).toBeCloseTo(0.01 + 0.02 + 0.005, 8);
  fs.appendFileSync(home.prices, "\nclaude-opus-5-fast: {input: 7, output: 0, cache_read: 0}");
  expect((await read())[0]!.usage!.cost_usd).toBeCloseTo(0.01 + 0.07 + 0.005, 8);
});

test.each([
  [false, { cost_usd: expect.closeTo(0.75, 8), priced: true }],
  [true, { cost_usd: 0, priced: false }],
])("a model with no price costs what its transcript says, unless that is a guess: %s", async (isGuess, usage) => {
  const reply = (id: number, tokens) => replies(id, `m${id}`, tokens, {}, { model: "claude-next" });
  const modelUsage = { "claude-next[1m]": { inputTokens: 3000, outputTokens: 100, costUSD: 0.75 } };
  const lines = [
    reply(1, { input_tokens: 1000 }),
    reply(2, { input_tokens: 1500, output_tokens: 100 }),
    { type: "cost-state", modelUsage, hasUnknownModelCost: isGuess },
  ];
  expect(await reader().read({ "projects/p/s.jsonl": jsonl(...lines) })).toMatchObject([{ usage }]);
});

test("a transcript that is replaced is read anew, and a run's own agents are left out", async () => {
  const { read, home } = reader();
  await read({ "projects/p/s.jsonl": jsonl(says(0, "One")) });
  const sessions = await read({
    "projects/p/s.jsonl": `\ufeff${jsonl({ type: "summary" }, says(0, "One"), says(1, "Two")).replaceAll("\n", "\r\n")}not json\n`,
    "projects/p/run.jsonl": jsonl(says(0, "You are the executor", { cwd: path.join(home.runs, "run_1/work/a") })),
  });
  expect(sessions).toMatchObject([{ prompts: [{ content: "One" }, { content: "Two" }] }]);
});

test("wherever a read ends, going on from there gives each line once", async () => {
  const file = path.join(scratchFolder(), "t.jsonl");
  const lines = fc.array(fc.record({ text: fc.string({ unit: "grapheme" }) }), { maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(lines, fc.nat(), fc.integer({ min: 1, max: 64 }), async (written, cut, pieceBytes) => {
      const bytes = Buffer.from(jsonl(...written));
      const seen = [];
      let offset = 0;
      for (const length of [cut % (bytes.length + 1), bytes.length]) {
        fs.writeFileSync(file, bytes.subarray(0, length));
        for (const { items, end } of linesOf(file, offset, { pieceBytes })) [offset] = [end, seen.push(...items)];
      }
      expect(seen).toEqual(written.map(({ text }) => ({ text })));
    }),
    { seed: 8, numRuns: 60 },
  );
});

test("a line past the limit is named and passed over, and the rest is read", async () => {
  const { read, warnings } = reader();
  const sessions = await read({
    "projects/p/s.jsonl": jsonl(says(0, "One"), says(1, "x".repeat(66 * 2 ** 20)), says(2, "Two")),
  });
  expect([sessions, warnings]).toMatchObject([
    [{ prompts: [{ content: "One" }, { content: "Two" }] }],
    [expect.stringContaining("over 64 MB")],
  ]);
});

test("whatever stands in a known line's fields, the lines around it are read", async () => {
  const any = fc.jsonValue({ maxDepth: 2 });
  const types = ["token_count", "item_completed", "user_message", "function_call", "function_call_output"];
  const odd = fc.record({
    type: fc.constantFrom(
      "user",
      "assistant",
      "cost-state",
      "session_meta",
      "turn_context",
      "token_usage_record",
      "event_msg",
    ),
    timestamp: fc.oneof(any, fc.constant(at(1))),
    message: fc.oneof(
      any,
      fc.record({ id: any, model: fc.string(), content: any, usage: fc.record({ input_tokens: any }) }),
    ),
    payload: fc.oneof(
      any,
      fc.record({ type: fc.constantFrom(...types), call_id: fc.string(), arguments: any, output: any, info: any }),
    ),
    modelUsage: any,
  });
  const { read } = reader();
  const samples = fc.sample(fc.array(odd, { minLength: 10 }), { seed: 9, numRuns: 15 });
  const files = samples.flatMap((lines, index) => [
    [`projects/p/s${index}.jsonl`, jsonl(...lines, says(9, "The end"))],
    [
      `sessions/s${index}.jsonl`,
      jsonl(
        codex("session_meta", { id: `s${index}` }),
        ...lines,
        codex("event_msg", { type: "user_message", message: "The end" }, 9),
      ),
    ],
  ]);
  const sessions = await read(Object.fromEntries(files));
  expect(sessions.map(({ prompts }) => prompts!.some(({ content }) => content === "The end"))).toEqual(
    Array(30).fill(true),
  );
});
