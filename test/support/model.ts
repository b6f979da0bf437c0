// A model scripted at the HTTP boundary, so that the real client, retries and parsing run.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { afterAll } from "vitest";

export interface Heard {
  role: Role;
  /** The first user message. */
  input: string;
  // biome-ignore lint/suspicious/noExplicitAny: a request's body, as it came
  body: any;
  headers: IncomingHttpHeaders;
}

export type Reply =
  | { json: unknown }
  | { text: string; cutOff?: boolean }
  | { calls: [name: string, args: object | string][]; cutOff?: boolean }
  | { status: number; body: unknown; headers?: Record<string, string> }
  | { stream: Iterable<object> | AsyncIterable<object> };

type Answer = (heard: Heard) => Reply | Promise<Reply>;
type Role =
  "planner" | "executor" | "appeal" | "message" | "examiner" | "verifier" | "arbiter" | "replanner" | "freeing";

/** A list is used up in order, and a function answers every time. */
export type Script = Partial<Record<Role, (Reply | Answer)[] | Answer>>;

export const done = (handoff: object = {}): Reply => ({
  calls: [["done", { outcome: "done", summary: "Done.", ...handoff }]],
});

/** A verdict on whatever was asked: satisfied, except for these ids. */
export const scoring =
  (...unmet: string[]): Answer =>
  ({ input }) => {
    const ids = /^Score: (.*)\.$/m.exec(input)![1]!.split(", ");
    const score = (id: string) =>
      unmet.includes(id) ? { id, score: "not_satisfied", note: `${id} is missing.` } : { id, score: "satisfied" };
    return { json: { scores: ids.map(score) } };
  };

/** The numbers of the requirements that the planner is to plan now. */
export const dueIn = ({ input }: Pick<Heard, "input">) =>
  /^Plan now: (.*?)\./m
    .exec(input)![1]!
    .split(", ")
    .map((id) => Number(id.slice(1)));

/** An executor that passes `card`'s default gate in two calls. */
export const writingTheFile: Answer = ({ input, body }) =>
  body.messages.length > 2
    ? done()
    : { calls: [["write_file", { path: `${/<card id="([^"]+)"/.exec(input)![1]}.txt`, content: "done\n" }]] };

/** One chunk of a streamed chat completion. */
export const chunk = (delta: object, finish_reason: string | null = null) => ({ choices: [{ delta, finish_reason }] });

/** Content as it is sent, with or without a cache mark. */
export const textOf = (content: string | { text: string }[]) =>
  typeof content === "string" ? content : content[0]!.text;

/** They last as long as the test file: among concurrent tests, `onTestFinished` may go by another test's end. */
const servers: Server[] = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

const USAGE = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };

/**
 * A request that the script has no reply for gets HTTP 418, which stops the run. `before` may answer in the script's
 * place, and `routes` for what is no call to a model.
 */
export async function scriptedModel(
  script: Script,
  before?: (heard: Heard) => Reply | undefined,
  routes: Record<string, () => object> = {},
) {
  const heard: Heard[] = [];
  const server = createServer(async (request, response) => {
    if (!/(completions|messages)$/.test(request.url!)) {
      const answer = routes[request.url!]?.();
      return response.writeHead(answer ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(answer));
    }
    const body: Heard["body"] = await json(request);
    const [system, first] = [body.system, ...body.messages.map(({ content }) => content)].filter(Boolean);
    const [, name, errand] = /^You are Foreman's (\w+)(?:, (answering|mending|freeing))?/.exec(textOf(system))!;
    const call: Heard = {
      role: { answering: "appeal", mending: "message", freeing: "freeing" }[errand] ?? (name as Role),
      input: textOf(first),
      body,
      headers: request.headers,
    };
    heard.push(call);
    const lines = script[call.role];
    const next = before?.(call) ?? (Array.isArray(lines) ? lines.shift() : lines);
    const reply = (typeof next === "function" ? await next(call) : next) ?? {
      status: 418,
      body: { error: `No ${call.role} reply is left.` },
    };
    if (!("status" in reply) && body.stream) {
      response.writeHead(200, { "content-type": "text/event-stream" });
      const events = "stream" in reply ? reply.stream : chunksOf(completion(body.model, reply));
      for await (const event of events)
        response.write(`${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
      return response.end();
    }
    const {
      status,
      body: payload,
      headers,
    } = "status" in reply ? reply : { status: 200, body: completion(body.model, reply), headers: {} };
    response.writeHead(status, {
      "content-type": typeof payload === "string" ? "text/html" : "application/json",
      ...headers,
    });
    response.end(typeof payload === "string" ? payload : JSON.stringify(payload));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  servers.push(server);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    url,
    env: {
      OPENAI_BASE_URL: url,
      OPENAI_API_KEY: "sk-invented-for-tests",
      FOREMAN_PLANNER_MODEL: "test-model",
      FOREMAN_EXAMINER: script.examiner ? "on" : "off",
    },
    heard,
    heardAs: (role: Role) => heard.filter((call) => call.role === role),
    unused: () =>
      Object.entries(script).flatMap(([role, lines]) => (Array.isArray(lines) && lines.length > 0 ? role : [])),
  };
}

function completion(model: string, reply: Exclude<Reply, { status: number }>) {
  const toCall = ([name, args]: [string, object | string], index: number) => ({
    id: `call_${index}`,
    type: "function",
    function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
  });
  const message =
    "calls" in reply
      ? { content: null, tool_calls: reply.calls.map(toCall) }
      : { content: "json" in reply ? JSON.stringify(reply.json) : reply.text };
  const finish_reason = "cutOff" in reply && reply.cutOff ? "length" : "stop";
  return { model, choices: [{ message: { role: "assistant", ...message }, finish_reason }], usage: USAGE };
}

/** Text and arguments come in two pieces each, and the usage last. */
function chunksOf({ model, choices, usage }: ReturnType<typeof completion>) {
  const { message, finish_reason } = choices[0]!;
  const halves = (text: string) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];
  const calls = (message.tool_calls ?? []).flatMap(({ function: { name, arguments: args }, ...call }, index) => [
    { index, ...call, function: { name, arguments: "" } },
    ...halves(args).map((half) => ({ index, function: { arguments: half } })),
  ]);
  return [
    { model, ...chunk({ role: "assistant", content: null }) },
    ...(message.content ? halves(message.content).map((content) => chunk({ content })) : []),
    ...calls.map((call) => chunk({ tool_calls: [call] })),
    chunk({}, finish_reason),
    { choices: [], usage },
  ];
}
