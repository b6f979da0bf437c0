// Claude Code's transcript: one line for each block of a message, and each repeats the message's usage.

import * as z from "zod";
import { MessageUsage, ModelTotal } from "../../agents/claude-code/tokens.ts";
import { Words } from "../../agents/launcher/events.ts";
import type { Reported } from "../../ledger/supervised-records.ts";
import { atSpeed } from "../../models/fast-mode.ts";
import type { Fact, LineReader, Memory, Reading } from "./facts.ts";

const Flag = z.boolean().default(false).catch(false);

/** Any block fits, and has the fields of its type. */
const Block = z.object({
  type: Words,
  text: z.string().optional(),
  id: z.string().optional(),
  name: z.string().optional(),
  input: z.unknown().optional(),
  tool_use_id: z.string().optional(),
  content: z.unknown().optional(),
  is_error: z.boolean().nullish(),
});
type Block = z.infer<typeof Block>;

const Message = z.object({
  uuid: z.string().optional(),
  requestId: z.string().nullish(),
  requestSessionId: z.string().nullish(),
  isSidechain: Flag,
  isMeta: Flag,
  isCompactSummary: Flag,
  message: z.object({
    id: z.string().nullish(),
    model: z.string().nullish(),
    content: z.union([z.array(Block), z.string()]).catch([]),
    usage: MessageUsage.nullish(),
  }),
});
type Message = z.infer<typeof Message>;

const CostState = z.object({
  modelUsage: z.record(z.string(), ModelTotal),
  hasUnknownModelCost: z.boolean().catch(false),
});

/** Lines that Claude Code writes in the user's name. */
const NOT_TYPED = /^(<(command-name|local-command-|task-notification|bash-std)|\[Request interrupted by user)/;

export const readClaudeLine: LineReader = (line, reading) => {
  const { memory } = reading;
  if (typeof line.cwd === "string") memory.cwd ??= line.cwd;
  if (line.type === "cost-state") takeTotals(line, memory);
  const entry = line.type === "user" || line.type === "assistant" ? Message.safeParse(line).data : undefined;
  if (!entry) return [];
  if (memory.reported) memory.reported.until ??= memory.last_ts ?? null;
  const { content } = entry.message;
  const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
  return line.type === "user" ? fromUser(entry, blocks) : fromAssistant(entry, blocks, reading);
};

function takeTotals(line: unknown, memory: Memory): void {
  const state = CostState.safeParse(line).data;
  if (!state) return;
  const models: Reported["models"] = {};
  const costs: Record<string, number> = {};
  for (const [model, { tokens, costUsd }] of Object.entries(state.modelUsage)) {
    models[model] = tokens;
    if (costUsd !== undefined && !state.hasUnknownModelCost) costs[model] = costUsd;
  }
  memory.reported = { models, costs, until: null, parent: memory.parent ?? null };
}

function textOf(blocks: readonly Block[]): string {
  return blocks.flatMap(({ type, text }) => (type === "text" && text ? text : [])).join("\n");
}

function fromUser({ isSidechain, isMeta, isCompactSummary }: Message, blocks: readonly Block[]): Fact[] {
  const facts: Fact[] = blocks.flatMap(({ type, tool_use_id: call_id, content = null, is_error }) =>
    type === "tool_result" && call_id
      ? { kind: "result", call_id, result: { content, is_error: is_error ?? false } }
      : [],
  );
  const text = textOf(blocks);
  if (text.trim() && !(isSidechain || isMeta || isCompactSummary || NOT_TYPED.test(text)))
    facts.push({ kind: "prompt", text: asTyped(text) });
  return facts;
}

/** A skill or a custom command is stored in tags. */
function asTyped(text: string): string {
  if (!text.startsWith("<command-message>")) return text;
  const inside = (tag: string): string => text.split(`<${tag}>`)[1]?.split(`</${tag}>`)[0] ?? "";
  return `${inside("command-name")} ${inside("command-args")}`.trim() || text;
}

function fromAssistant(entry: Message, blocks: readonly Block[], { session, memory }: Reading): Fact[] {
  const { model, usage } = entry.message;
  // An error, in the model's name.
  if (model === "<synthetic>") return [];
  if (model && !entry.isSidechain) memory.model = model;
  const copied = (entry.requestSessionId ?? session) !== session;
  if (copied) memory.parent = entry.requestSessionId ?? undefined;

  const facts: Fact[] = blocks.flatMap(({ type, id, name, input = null }) =>
    type === "tool_use" && id && name ? { kind: "call", call_id: id, tool_name: name, params: input } : [],
  );
  const text = textOf(blocks);
  if (text && !entry.isSidechain) facts.push({ kind: "reply", text });
  const id = entry.message.id ?? entry.requestId ?? entry.uuid ?? memory.last_ts;
  if (usage && id)
    facts.push({ kind: "request", id, model: atSpeed(model ?? "", usage.speed), copied, tokens: usage.tokens });
  return facts;
}
