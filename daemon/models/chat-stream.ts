// Joins a stream's chunks into the completion that an unstreamed call gives. The SDK's own helper loses the fields
// that providers want sent back, and refuses calls that have no id or no index.
import * as z from "zod";
import { parseJson } from "../../shared/util/json.ts";
import type { Listener } from "./conversation.ts";

type Fields = Record<string, unknown>;

const Pieces = z.array(z.looseObject({})).nullish();

const Chunk = z.object({
  model: z.string().nullish(),
  usage: z.unknown().optional(),
  choices: z
    .array(
      z.object({
        delta: z.looseObject({ tool_calls: Pieces, reasoning_details: Pieces }).nullish(),
        finish_reason: z.string().nullish(),
        error: z.unknown().optional(),
      }),
    )
    .nullish(),
});

/** These arrive in pieces. Any other field comes whole, though some servers repeat it. */
const IN_PIECES = new Set(["content", "refusal", "reasoning", "reasoning_content", "arguments", "text", "summary"]);

export interface Joined {
  model?: string | null;
  usage?: unknown;
  choices: [{ message: Fields; finish_reason?: string | null; error?: unknown }];
}

export async function joinChunks(chunks: AsyncIterable<unknown>, listener: Listener): Promise<Joined> {
  const message: Fields = {};
  const calls: Fields[] = [];
  const details: Fields[] = [];
  const joined: Joined = { choices: [{ message }] };
  const [choice] = joined.choices;
  for await (const received of chunks) {
    const { model, usage, choices } = Chunk.parse(received);
    const { delta, finish_reason, error } = choices?.[0] ?? {};
    const { tool_calls, reasoning_details, ...fields } = delta ?? {};
    joined.model ||= model;
    joined.usage = usage ?? joined.usage;
    choice.finish_reason ||= finish_reason;
    choice.error ??= error;
    add(message, fields);
    for (const piece of tool_calls ?? []) add(callFor(piece, calls), piece);
    for (const piece of reasoning_details ?? []) add(detailFor(piece, details), piece);
    if (delta?.reasoning_content || delta?.reasoning) listener.thinking();
    if (typeof delta?.content === "string") listener.text(delta.content);
  }
  if (calls.length > 0) message.tool_calls = calls.map(({ index: _, ...call }) => call);
  if (details.length > 0) message.reasoning_details = details;
  return joined;
}

function add(whole: Fields, piece: Fields): void {
  for (const [name, value] of Object.entries(piece)) {
    const before = whole[name];
    if (name === "function" && before && value) add(before as Fields, value as Fields);
    else if (IN_PIECES.has(name) && typeof before === "string" && typeof value === "string")
      whole[name] = before + value;
    else whole[name] = before || (value ?? before ?? value);
  }
}

/** Gemini sends each call whole, with the same index or none. So a name after complete arguments starts the next call. */
function callFor(piece: Fields, calls: Fields[]): Fields {
  const open = calls.findLast(({ index }) => (index ?? 0) === (piece.index ?? 0));
  const [before, now] = [open?.function, piece.function] as (Fields | undefined)[];
  const isNext = now?.name && (!piece.id || piece.id !== open?.id) && parseJson(String(before?.arguments));
  return open && !isNext ? open : appended(calls);
}

/** OpenRouter streams a block of reasoning as many, and its signature last. An encrypted block comes whole. */
function detailFor(piece: Fields, details: Fields[]): Fields {
  const open = details.at(-1);
  const goesOn = open && open.type === piece.type && open.index === piece.index && !open.signature && !open.data;
  return goesOn ? open : appended(details);
}

function appended(list: Fields[]): Fields {
  const fields = {};
  list.push(fields);
  return fields;
}
