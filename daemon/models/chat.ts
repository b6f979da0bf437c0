import { cacheKeyOf } from "./conversation.ts";
// Chat completions. Send the minimum, since providers refuse fields that they do not know; expect anything back.

import type OpenAI from "openai";
import * as z from "zod";
import { parseJson } from "../../shared/util/json.ts";
import { oneLine } from "../../shared/util/text.ts";
import { fromContext } from "../ledger/tokens.ts";
import { joinChunks } from "./chat-stream.ts";
import { cachePoints, echoable, estimateTokens, imagesIn, type Reply, type Turn } from "./conversation.ts";
import { Declined, ModelFailure } from "./failures.ts";
import { withOpenAi } from "./openai-client.ts";
import { CACHES_WHEN_ASKED, TOOLS_NEED_NO_REASONING } from "./providers.ts";
import { type Consumption, Count } from "./usage.ts";
import { endedEarly, errorInside, type Request, type Response } from "./wire.ts";

const Message = z.looseObject({
  content: z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]).nullish(),
  refusal: z.string().nullish(),
  tool_calls: z
    .array(
      z.looseObject({
        id: z.string().nullish(),
        function: z.looseObject({ name: z.string(), arguments: z.unknown().optional() }),
      }),
    )
    .nullish(),
});

const Completion = z.object({
  model: z.string().nullish(),
  choices: z.tuple([z.object({ message: Message.nullish(), finish_reason: z.string().nullish() })], z.unknown()),
  usage: z
    .object({
      prompt_tokens: Count,
      completion_tokens: Count,
      total_tokens: Count,
      cost: z.number().optional().catch(undefined),
      is_byok: z.boolean().optional().catch(undefined),
      cost_details: z.object({ upstream_inference_cost: Count }).optional().catch(undefined),
      prompt_tokens_details: z.object({ cached_tokens: Count, cache_write_tokens: Count }).nullish(),
    })
    .nullish(),
});

export async function completeChat(request: Request): Promise<Response> {
  const { endpoint, model } = request;
  const body = bodyOf(request);
  const received = await receive(body, request);
  const { error, choices } = (received ?? {}) as { error?: unknown; choices?: { error?: unknown }[] };
  if (error ?? choices?.[0]?.error) throw errorInside(endpoint, error ?? choices?.[0]?.error);
  const completion = Completion.safeParse(received).data;
  if (!completion)
    throw new ModelFailure(
      "transient",
      `The reply is no chat completion: ${oneLine(JSON.stringify(received ?? null), 200)}`,
    );
  const [choice] = completion.choices;
  const reply = replyOf(model, choice);
  const consumption = consumptionOf(completion, model, { body, reply });
  if (choice.finish_reason === "content_filter" || choice.message?.refusal)
    throw new Declined(oneLine(choice.message?.refusal || "A content filter ended the reply.", 400), consumption);
  return { reply, consumption };
}

function bodyOf(request: Request): Record<string, unknown> {
  const { endpoint, model, prompt, jsonMode, isStreamed, maxTokens } = request;
  const messages = [
    { role: "system", content: prompt.instructions },
    ...prompt.turns.map((turn) => messageOf(turn, request)),
  ];
  const marked = endpoint.name === "openrouter" && CACHES_WHEN_ASKED.test(model) ? [-1, ...cachePoints(prompt)] : [];
  const mark = ({ content, ...message }: Record<string, unknown>): Record<string, unknown> => {
    const [text, ...images] = Array.isArray(content) ? content : [{ type: "text", text: content }];
    return { ...message, content: [{ ...text, cache_control: { type: "ephemeral" } }, ...images] };
  };
  const formats = {
    schema: { type: "json_schema", json_schema: { name: "reply", strict: true, schema: prompt.json?.schema } },
    object: { type: "json_object" },
  };
  const body: Record<string, unknown> = {
    model,
    messages: messages.map((message, index) => (marked.includes(index - 1) ? mark(message) : message)),
  };
  if (prompt.tools) {
    body.tools = prompt.tools.map((tool) => ({ type: "function", function: tool }));
    if (endpoint.name === "openai" && TOOLS_NEED_NO_REASONING.test(model)) body.reasoning_effort = "none";
  }
  if (jsonMode) body.response_format = formats[jsonMode];
  if (request.hasCacheKey) body.prompt_cache_key = cacheKeyOf(prompt);
  if (maxTokens) body.max_tokens = maxTokens;
  if (isStreamed) {
    body.stream = true;
    body.stream_options = { include_usage: true };
  }
  return body;
}

/** A gateway may answer at once although a stream was asked for, and with an error or a page of HTML too. */
function receive(body: object, { endpoint, prompt, isStreamed, listener, signal }: Request): Promise<unknown> {
  return withOpenAi(endpoint, signal, async (client) => {
    const { data, response } = await client.chat.completions
      .create(body as OpenAI.ChatCompletionCreateParamsStreaming, { signal })
      .withResponse();
    if (!isStreamed) return data;
    if (/html|application\/json/.test(response.headers.get("content-type") ?? "")) {
      const text = await response.text();
      return parseJson(text) ?? text;
    }
    const joined = await joinChunks(data, listener);
    signal.throwIfAborted();
    const [{ finish_reason, error }] = joined.choices;
    if (finish_reason || error) return joined;
    // Once it has begun to stream, Ollama drops its parser's error and just ends.
    if (endpoint.name === "ollama" && prompt.tools)
      throw new ModelFailure(
        "bad_tool_call",
        "Ollama ended the reply early, as it does when it cannot read a tool call.",
      );
    throw endedEarly();
  });
}

function replyOf(model: string, choice: z.infer<typeof Completion>["choices"][0]): Reply {
  const message = choice.message ?? {};
  const { content } = message;
  const calls = (message.tool_calls ?? []).map(({ id, function: { name, arguments: args } }) => ({
    id: id || `call_${crypto.randomUUID().slice(0, 8)}`,
    name,
    arguments: typeof args === "string" ? args : JSON.stringify(args ?? {}),
  }));
  return {
    role: "assistant",
    text: typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join(""),
    calls,
    cutOff: choice.finish_reason === "length",
    source: { model, protocol: "chat", raw: [message] },
  };
}

/** A server that reports no usage is booked by estimate, so that the ceiling still holds. */
function consumptionOf(
  { usage, model }: z.infer<typeof Completion>,
  asked: string,
  sent: { body: unknown; reply: Reply },
): Consumption {
  const input = usage?.prompt_tokens ?? estimateTokens(sent.body);
  // Gemini's thinking shows only in the total.
  const output = usage
    ? Math.max(usage.completion_tokens, usage.total_tokens - input)
    : estimateTokens(sent.reply.source.raw);
  const cache = usage?.prompt_tokens_details;
  return {
    model: model || asked,
    tokens: fromContext(input, output, cache?.cached_tokens, cache?.cache_write_tokens),
    costUsd: costOf(usage),
  };
}

/** With the user's own key for the provider behind it, OpenRouter's `cost` is only its fee. */
function costOf(usage: z.infer<typeof Completion>["usage"]): number | undefined {
  if (usage?.cost === undefined || usage.is_byok === false) return usage?.cost;
  const upstream = usage.cost_details?.upstream_inference_cost ?? 0;
  return usage.is_byok && upstream === 0 ? undefined : usage.cost + upstream;
}

/** Gemini wants a signature on each tool call in the history, and takes this one for calls that it did not make. */
const FOREIGN_CALL = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };

function messageOf(turn: Turn, { endpoint, model }: Request): Record<string, unknown> {
  const images = imagesIn(turn).flatMap(({ name, url }) => [
    { type: "text", text: name },
    { type: "image_url", image_url: { url } },
  ]);
  if (images.length > 0) return { role: "user", content: [{ type: "text", text: turn.text }, ...images] };
  if (turn.role === "user") return { role: "user", content: turn.text };
  if (turn.role === "tool") return { role: "tool", tool_call_id: turn.callId, content: turn.text };

  const isOwn = turn.source.protocol === "chat" && turn.source.model === model;
  const { tool_calls: rawCalls, ...raw } = (isOwn ? turn.source.raw[0] : { content: turn.text }) as z.infer<
    typeof Message
  >;
  if (turn.source.isOutdated && model.startsWith("anthropic/")) {
    delete raw.reasoning_details;
    delete raw.reasoning;
  }
  if (turn.calls.length === 0) return { ...raw, role: "assistant", content: turn.text || "(nothing)" };
  const tool_calls = turn.calls.map((call, index) => ({
    type: "function",
    ...(rawCalls?.[index] ?? (endpoint.name === "gemini" && FOREIGN_CALL)),
    id: call.id,
    function: { ...rawCalls?.[index]?.function, name: call.name, arguments: echoable(call.arguments) },
  }));
  return { ...raw, role: "assistant", tool_calls };
}
