import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { joinChunks } from "../../daemon/models/chat-stream.ts";
import { chunk, done, type Reply, scriptedModel, writingTheFile } from "../support/model.ts";
import { card, outcomesOf, sharedWorld } from "../support/world.ts";

const world = sharedWorld();
const joined = async (...deltas: object[]) =>
  (
    await joinChunks(
      deltas.map((delta) => chunk(delta)),
      { text() {}, thinking() {} },
    )
  ).choices[0].message;
const call = (name: string, args: string, more: object = {}) => ({ ...more, function: { name, arguments: args } });

test("pieces of calls are joined by their index, whatever is repeated or blank", async () => {
  expect(
    await joined(
      { role: "assistant", content: null, reasoning_content: "Let " },
      { role: "assistant", reasoning_content: "me.", tool_calls: [call("a", '{"x"', { index: 0, id: "1" })] },
      { content: null, tool_calls: [call("b", "", { index: 1, id: "2" })] },
      { tool_calls: [call("", ":1}", { index: 0, id: "" }), call("b", "{}", { index: 1, id: "2" })] },
    ),
  ).toEqual({
    role: "assistant",
    content: null,
    reasoning_content: "Let me.",
    tool_calls: [call("a", '{"x":1}', { id: "1" }), call("b", "{}", { id: "2" })],
  });
});

test("whole calls that share an index, or have none, stay apart and keep their signatures", async () => {
  const signed = { id: "", extra_content: { google: { thought_signature: "c2ln" } } };
  const calls = [call("read_file", '{"path":"a"}', signed), call("read_file", '{"path":"b"}', { id: "" })];
  for (const index of [0, undefined])
    expect((await joined(...calls.map((one) => ({ tool_calls: [{ ...one, index }] })))).tool_calls).toEqual(calls);
});

test("a block of reasoning is joined with its signature", async () => {
  const text = (more: object) => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...more }] });
  const sealed = { type: "reasoning.encrypted", index: 0, data: "ZW5j" };
  const message = await joined(text({ text: "A" }), text({ text: "B", signature: "" }), text({ signature: "c2ln" }), {
    reasoning_details: [sealed],
  });
  expect(message.reasoning_details).toEqual([...text({ text: "AB", signature: "c2ln" }).reasoning_details, sealed]);
});

test("a reply's words reach the log before it ends, and a key that is cut in two does not", async () => {
  let goOn = () => {};
  async function* reply() {
    yield chunk({ reasoning_content: "Hm." });
    yield chunk({ content: "First I will look at the key,\nwhich is sk-invented" });
    await new Promise<void>((resolve) => {
      goOn = resolve;
    });
    yield chunk({ content: "-for-tests today." }, "stop");
  }
  const model = await scriptedModel({ executor: [{ stream: reply() }, writingTheFile, done()] });
  const run = await world.start({ cards: [card(1)], env: model.env });
  const following = world.spawn("foreman", ["run", "logs", run.id, "T1", "--follow"]);
  await following.printed(/\(thinking\)\nFirst I will look at the key,\nwhich is/);
  goOn();
  expect((await following.done).stdout).toContain("which is [OPENAI_API_KEY] today.\n");
});

test("a slow reply is waited for, and one that falls silent or ends early is asked for again", async () => {
  const write = call("write_file", '{"path":"T1.txt","content":""}', { index: 0, id: "1" });
  async function* slow() {
    for (let piece = 0; piece < 8; piece++) yield await sleep(400, chunk({ reasoning_content: "Hm. " }));
    yield chunk({ tool_calls: [write] }, "tool_calls");
  }
  async function* stalled() {
    yield chunk({ content: "I will" });
    await new Promise(() => {});
  }
  const broken: Reply = { stream: [chunk({ tool_calls: [call("done", "{}", { index: 0, id: "1" })] })] };
  const model = await scriptedModel({ executor: [{ stream: stalled() }, broken, { stream: slow() }, done()] });
  const { run } = await world.run({ cards: [card(1)], env: model.env, flags: ["--idle-timeout", "2s"] });
  expect([outcomesOf(run), model.unused()]).toEqual([["passed"], []]);
  expect((await world.foreman(["run", "logs", run.id, "T1"])).log).toMatch(/fell silent.*\n.*ended early/);
});
