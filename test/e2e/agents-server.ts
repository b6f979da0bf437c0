// A scripted model for real agent programs, in each of the four protocols that they speak.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Heard {
  protocol: keyof typeof PROTOCOLS;
  /** Null for a request that the agent makes for itself, such as for a title. */
  role: string | null;
  /** Every string in the request, one after the other. */
  words: string;
  /** What the agent's tools have answered so far. */
  results: string[];
  // biome-ignore lint/suspicious/noExplicitAny: a request's body, as it came
  body: any;
}

export type Move =
  | { say: string }
  | { shell: string }
  /** A tool of Claude Code's or Hermes's, by name. */
  | { tool: [name: string, input: object] }
  | { json: object }
  | { status: number; body: object; headers?: Record<string, string> };

type Said = Exclude<Move, { status: number }>;

/** `input` includes `cached`. */
type Bill = { id: number; input: number; cached: number; output: number };

/** Every object and value below `value`, itself included. */
const partsOf = (value: unknown): Heard["body"][] =>
  typeof value === "object" && value ? [value, ...Object.values(value).flatMap(partsOf)] : [value];

const wordsOf = (value: unknown) =>
  partsOf(value)
    .filter((part) => typeof part === "string")
    .join("\n");

const isResult = (part: Heard["body"]) =>
  part?.role === "tool" || part?.functionResponse || /^tool_result$|_call_output$/.test(String(part?.type));

const prose = (move: Said) => ("say" in move ? move.say : JSON.stringify("json" in move && move.json));

const PROTOCOLS = {
  messages(move: Said, { id, input, cached, output }: Bill, { model, speed }: Heard["body"]) {
    const [name, args] =
      "shell" in move
        ? ["Bash", { command: move.shell }]
        : "json" in move
          ? ["StructuredOutput", move.json]
          : "tool" in move
            ? move.tool
            : [];
    const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 1, speed };
    const [content_block, delta] = name
      ? [
          { type: "tool_use", id: `toolu_${id}`, name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(args) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: prose(move) },
        ];
    return [
      {
        type: "message_start",
        message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
      },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      {
        type: "message_delta",
        delta: { stop_reason: name ? "tool_use" : "end_turn" },
        usage: { output_tokens: output },
      },
      { type: "message_stop" },
    ];
  },

  responses(move: Said, { id, input, cached, output }: Bill) {
    // Codex's default model calls its tools from JavaScript. It waits 30 seconds at most, and a busy machine may need more.
    const script = (
      cmd: string,
    ) => `let result = await tools.exec_command(${JSON.stringify({ cmd, yield_time_ms: 30_000 })});
      while (result.session_id) {
        text(result);
        result = await tools.write_stdin({ session_id: result.session_id, chars: "", yield_time_ms: 30000 });
      }
      text(result);`;
    const item =
      "shell" in move
        ? {
            type: "custom_tool_call",
            call_id: `call_${id}`,
            name: "exec",
            input: `// @exec: {"yield_time_ms": 300000}\n${script(move.shell)}`,
          }
        : { type: "message", role: "assistant", content: [{ type: "output_text", text: prose(move) }] };
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: cached },
      output_tokens: output,
      total_tokens: input + output,
    };
    return [
      { type: "response.created", response: { id: `resp_${id}` } },
      { type: "response.output_item.done", output_index: 0, item: { id: `item_${id}`, ...item } },
      { type: "response.completed", response: { id: `resp_${id}`, usage } },
    ];
  },

  completions(move: Said, { id, input, cached, output }: Bill, { model, stream, tools }: Heard["body"]) {
    const shell = tools?.some((tool) => tool.function.name === "terminal") ? "terminal" : "run_shell_command";
    const [name, args] = "shell" in move ? [shell, { command: move.shell }] : "tool" in move ? move.tool : [];
    const call = { index: 0, id: `call_${id}`, type: "function", function: { name, arguments: JSON.stringify(args) } };
    const said = name ? { tool_calls: [call] } : { content: prose(move) };
    const choice = {
      index: 0,
      [stream ? "delta" : "message"]: { role: "assistant", ...said },
      finish_reason: name ? "tool_calls" : "stop",
    };
    const usage = {
      prompt_tokens: input,
      prompt_tokens_details: { cached_tokens: cached },
      completion_tokens: output,
      total_tokens: input + output,
    };
    return [{ id: `chat_${id}`, model, choices: [choice], usage }];
  },

  generatecontent(move: Said, { input, cached, output }: Bill) {
    const part =
      "shell" in move
        ? { functionCall: { name: "run_shell_command", args: { command: move.shell } } }
        : { text: prose(move) };
    const usageMetadata = {
      promptTokenCount: input,
      cachedContentTokenCount: cached,
      candidatesTokenCount: output,
      totalTokenCount: input + output,
    };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }];
  },
};

/** No two replies cost the same, so a total that skips or repeats one is wrong. */
export async function agentsServer(answer: (heard: Heard) => Move | Promise<Move>) {
  const heard: Heard[] = [];
  const served = { input_tokens: 0, output_tokens: 0 };
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const address = new URL(request.url!, "http://127.0.0.1").pathname.toLowerCase();
    const protocol = (Object.keys(PROTOCOLS) as Heard["protocol"][]).find((name) => address.endsWith(name));
    if (!protocol || request.method !== "POST") return void response.writeHead(404).end("{}");

    const body = JSON.parse(raw);
    const words = wordsOf(body);
    const [, role = null, appeal] = /You are Foreman's (\w+)(, answering)?/.exec(words) ?? [];
    const results = partsOf(body).filter(isResult).map(wordsOf);
    const call = { protocol, role: appeal ? "appeal" : role, words, results, body };
    const id = heard.push(call);
    const move = await answer(call);
    const asJson = { "content-type": "application/json" };
    if ("status" in move)
      return void response.writeHead(move.status, { ...asJson, ...move.headers }).end(JSON.stringify(move.body));

    const bill = { id, input: 900 + 37 * id, cached: 200 + id, output: 50 + 3 * id };
    served.input_tokens += bill.input;
    served.output_tokens += bill.output;
    const events: object[] = PROTOCOLS[protocol](move, bill, body);
    if (!body.stream && !address.includes("stream"))
      return void response.writeHead(200, asJson).end(JSON.stringify(events[0]));
    const frame = (event: object) =>
      `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map(frame).join("") + (protocol === "completions" ? "data: [DONE]\n\n" : ""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    heard,
    served,
    close: () => void server.close().closeAllConnections(),
  };
}
