import { oneLine } from "../../shared/util/text.ts";
import { cacheKeyOf } from "./conversation.ts";
import { Declined } from "./failures.ts";
// OpenAI's Responses API, which its newer models need for tools. Nothing is stored at the provider.

import type OpenAI from "openai";
import * as z from "zod";
import { fromContext } from "../ledger/tokens.ts";
import { echoable, imagesIn, type Turn } from "./conversation.ts";
import { withOpenAi } from "./openai-client.ts";
import { Count } from "./usage.ts";
import { endedEarly, errorInside, type Request, type Response } from "./wire.ts";

const Item = z.looseObject({
  type: z.string(),
  call_id: z.string().optional(),
  name: z.string().optional(),
  arguments: z.string().optional(),
  content: z.array(z.looseObject({ text: z.string().optional(), refusal: z.string().optional() })).nullish(),
});
type Item = z.infer<typeof Item>;

const Closing = z.object({
  model: z.string().nullish(),
  output: z.array(Item).catch([]),
  incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
  usage: z
    .object({
      input_tokens: Count,
      output_tokens: Count,
      input_tokens_details: z.object({ cached_tokens: Count, cache_write_tokens: Count }).nullish(),
    })
    .nullish(),
});

export function completeResponse(request: Request): Promise<Response> {
  const { endpoint, model, prompt, jsonMode, hasCacheKey, listener, signal } = request;
  const body = {
    model,
    instructions: prompt.instructions,
    input: prompt.turns.flatMap((turn) => itemsOf(turn, model)),
    tools: prompt.tools?.map((tool) => ({ type: "function", ...tool, strict: false })),
    ...(jsonMode === "schema" && {
      text: { format: { type: "json_schema", name: "reply", strict: true, schema: prompt.json?.schema } },
    }),
    prompt_cache_key: hasCacheKey ? cacheKeyOf(prompt) : undefined,
    include: ["reasoning.encrypted_content"],
    store: false,
    stream: true,
  } as unknown as OpenAI.Responses.ResponseCreateParamsStreaming;

  return withOpenAi(endpoint, signal, async (client) => {
    const items: Item[] = [];
    for await (const event of await client.responses.create(body, { signal })) {
      if (event.type === "response.output_item.done") items.push(Item.parse(event.item));
      else if (event.type === "response.output_text.delta") listener.text(event.delta);
      else if (event.type === "response.output_item.added" && event.item.type === "reasoning") listener.thinking();
      else if (event.type === "response.failed") throw errorInside(endpoint, event.response.error);
      else if (event.type === "error") throw errorInside(endpoint, event);
      else if (event.type === "response.completed" || event.type === "response.incomplete") {
        const closing = Closing.parse(event.response);
        return responseOf(
          model,
          closing,
          items.length > 0 ? items : closing.output,
          event.type === "response.incomplete",
        );
      }
    }
    throw endedEarly();
  });
}

function responseOf(model: string, closing: z.infer<typeof Closing>, items: Item[], cutOff: boolean): Response {
  const { usage } = closing;
  const cache = usage?.input_tokens_details;
  const parts = items.flatMap((item) => (item.type === "message" ? (item.content ?? []) : []));
  const calls = items
    .filter((item) => item.type === "function_call")
    .map((item) => ({ id: item.call_id ?? "", name: item.name ?? "", arguments: item.arguments ?? "" }));
  const text = parts.map((part) => part.text ?? "").join("");
  const tokens =
    usage && fromContext(usage.input_tokens, usage.output_tokens, cache?.cached_tokens, cache?.cache_write_tokens);
  const consumption = { model: closing.model || model, tokens: tokens ?? null };
  const refusal = parts.find((part) => part.refusal)?.refusal;
  if (refusal || closing.incomplete_details?.reason === "content_filter")
    throw new Declined(oneLine(refusal ?? "A content filter ended the reply.", 400), consumption);
  return {
    reply: { role: "assistant", text, calls, cutOff, source: { model, protocol: "responses", raw: items } },
    consumption,
  };
}

function itemsOf(turn: Turn, model: string): Record<string, unknown>[] {
  const images = imagesIn(turn).flatMap(({ name, url }) => [
    { type: "input_text", text: name },
    { type: "input_image", image_url: url, detail: "auto" },
  ]);
  if (images.length > 0) return [{ role: "user", content: [{ type: "input_text", text: turn.text }, ...images] }];
  if (turn.role === "user") return [{ role: "user", content: turn.text }];
  if (turn.role === "tool") return [{ type: "function_call_output", call_id: turn.callId, output: turn.text }];
  if (turn.source.protocol === "responses" && turn.source.model === model) return turn.source.raw;
  return [
    ...(turn.text ? [{ role: "assistant", content: turn.text }] : []),
    ...turn.calls.map(({ id, name, arguments: args }) => ({
      type: "function_call",
      call_id: id,
      name,
      arguments: echoable(args),
    })),
  ];
}
