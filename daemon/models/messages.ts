// Anthropic's Messages API. Its imitation of chat completions caches nothing.

import Anthropic from "@anthropic-ai/sdk";
import { parseJson } from "../../shared/util/json.ts";
import { base64Of, cachePoints, echoable, imagesIn, type Prompt, type Turn } from "./conversation.ts";
import { Declined } from "./failures.ts";
import { Count } from "./usage.ts";
import { endedEarly, overWire, type Request, type Response } from "./wire.ts";

type Block = Anthropic.ContentBlockParam;

/** The API demands a limit, and counts thinking in it. Every current model allows this one. */
const MAX_TOKENS = 64_000;
const CACHED = { cache_control: { type: "ephemeral" } } as const;

export function completeMessage({ endpoint, model, prompt, jsonMode, listener, signal }: Request): Promise<Response> {
  const schema = jsonMode === "schema" && prompt.json?.schema;
  const body: Anthropic.MessageStreamParams = {
    model,
    max_tokens: MAX_TOKENS,
    system: [{ type: "text", text: prompt.instructions, ...CACHED }],
    messages: messagesOf(prompt, model),
    tools: prompt.tools?.map(({ parameters, ...tool }) => ({
      ...tool,
      input_schema: { ...parameters, type: "object" },
    })),
  };
  if (schema) body.output_config = { format: { type: "json_schema", schema } };
  return overWire(endpoint, signal, async (options) => {
    const baseURL = endpoint.url.replace(/\/v1$/, "");
    const client = new Anthropic({ ...options, baseURL, authToken: null, logLevel: "off" });
    const stream = client.messages.stream(body, { signal }).on("streamEvent", (event) => {
      if (event.type === "content_block_start" && event.content_block.type === "thinking") listener.thinking();
      if (event.type === "content_block_delta" && event.delta.type === "text_delta") listener.text(event.delta.text);
    });
    return responseOf(await stream.finalMessage(), model);
  });
}

function responseOf({ content, stop_reason, usage, model: answering }: Anthropic.Message, model: string): Response {
  if (!stop_reason) throw endedEarly();
  const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
  const calls = content.flatMap((block) =>
    block.type === "tool_use" ? { id: block.id, name: block.name, arguments: JSON.stringify(block.input) } : [],
  );
  const cutOff = stop_reason === "max_tokens" || stop_reason === "model_context_window_exceeded";
  const tokens = {
    input: Count.parse(usage.input_tokens),
    output: Count.parse(usage.output_tokens),
    cache_read: Count.parse(usage.cache_read_input_tokens),
    cache_write: Count.parse(usage.cache_creation_input_tokens),
    cache_write_long: Count.parse(usage.cache_creation?.ephemeral_1h_input_tokens),
  };
  const consumption = { model: answering || model, tokens };
  if (stop_reason === "refusal") throw new Declined("The model declined to answer.", consumption);
  // Anthropic asks that nothing of such a reply be used. The same request may succeed the next time.
  if (String(stop_reason) === "schema_enforcement_failed")
    throw new Declined("The reply did not keep to its schema.", consumption, "bad_tool_call");
  const raw = content.map((block) => ({ ...block }));
  return {
    reply: { role: "assistant", text, calls, cutOff, source: { model, protocol: "messages", raw } },
    consumption,
  };
}

/** The results of one reply's calls, and any note after them, make one message. */
function messagesOf(prompt: Prompt, model: string): Anthropic.MessageParam[] {
  const marked = cachePoints(prompt);
  const messages: { role: "user" | "assistant"; content: Block[] }[] = [];
  for (const [index, turn] of prompt.turns.entries()) {
    const role = turn.role === "assistant" ? "assistant" : "user";
    if (messages.at(-1)?.role !== role) messages.push({ role, content: [] });
    const blocks = blocksOf(turn, model).map((block, at, all) =>
      marked.includes(index) && at === all.length - 1 ? { ...block, ...CACHED } : block,
    );
    messages.at(-1)?.content.push(...blocks);
  }
  return messages;
}

function blocksOf(turn: Turn, model: string): Block[] {
  const images = imagesIn(turn).flatMap((image): Block[] => [
    { type: "text", text: image.name },
    { type: "image", source: { type: "base64", media_type: "image/png", data: base64Of(image) } },
  ]);
  if (turn.role === "user") return [{ type: "text", text: turn.text }, ...images];
  if (turn.role === "tool") return [{ type: "tool_result", tool_use_id: turn.callId, content: turn.text }];
  const { source, text, calls } = turn;
  const isEmpty = !text.trim() && calls.length === 0;
  // The API refuses blank text, and thinking that another model or another conversation produced.
  if (source.protocol === "messages" && source.model === model && !source.isOutdated && !isEmpty)
    return (source.raw as unknown as Block[]).filter((block) => block.type !== "text" || block.text.trim());
  return [
    ...(text.trim() || isEmpty ? [{ type: "text", text: text.trim() || "(nothing)" } as const] : []),
    ...calls.map(
      ({ id, name, arguments: args }): Block => ({ type: "tool_use", id, name, input: parseJson(echoable(args)) }),
    ),
  ];
}
