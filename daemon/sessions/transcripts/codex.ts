// Codex's rollout. Current versions record each request's usage; older ones only a running total.

import * as z from "zod";
import { parseJson } from "../../../shared/util/json.ts";
import { digest } from "../../../shared/util/paths.ts";
import { CodexTokens, UsageRecord } from "../../agents/codex/home.ts";
import { isNothing, minus } from "../../ledger/tokens.ts";
import type { Fact, LineReader, Memory } from "./facts.ts";

const Text = z.string().nullish().catch(null);

export const SessionMeta = z.object({
  id: z.string(),
  /** A subagent's rollout has its parent's. */
  session_id: Text,
  forked_from_id: Text,
  cwd: Text,
  git: z.object({ repository_url: Text }).nullish().catch(null),
});

const TokenCount = z.object({
  info: z.object({ total_token_usage: CodexTokens, last_token_usage: CodexTokens.nullish() }),
});
const TurnContext = z.object({ model: Text, cwd: Text });
const Parts = z
  .array(z.object({ text: Text }))
  .transform((parts) => parts.flatMap(({ text }) => text ?? []).join("\n"));
const Item = z.object({ item: z.object({ type: z.enum(["UserMessage", "AgentMessage"]), content: Parts }) });
const Said = z.object({ message: z.string() });
const Call = z.object({
  call_id: z.string(),
  name: z.string().default("shell"),
  arguments: z.unknown().optional(),
  input: z.unknown().optional(),
  action: z.unknown().optional(),
});
const Output = z.object({
  call_id: z.string(),
  output: z.union([z.string(), Parts, z.unknown()]).optional(),
  is_error: z.boolean().optional().catch(undefined),
});
const Envelope = z.object({ type: z.string(), payload: z.looseObject({ type: z.string().optional() }) });

export const readCodexLine: LineReader = (line, { memory }) => {
  const { type, payload } = Envelope.safeParse(line).data ?? {};
  switch (type === "event_msg" || type === "response_item" ? payload?.type : type) {
    case "session_meta":
      return takeMeta(SessionMeta.safeParse(payload).data, memory);
    case "turn_context": {
      const context = TurnContext.safeParse(payload).data;
      memory.model = context?.model ?? memory.model;
      memory.cwd ??= context?.cwd ?? undefined;
      return [];
    }
    case "token_usage_record":
      return fromRecord(UsageRecord.safeParse(payload).data, memory);
    case "token_count":
      return memory.has_records ? [] : fromTotal(TokenCount.safeParse(payload).data?.info, memory);
    case "item_completed": {
      const item = Item.safeParse(payload).data?.item;
      return item ? said(item.type === "UserMessage" ? "prompt" : "reply", item.content, "item", memory) : [];
    }
    case "user_message":
      return said("prompt", Said.safeParse(payload).data?.message ?? "", "event", memory);
    case "agent_message":
      return said("reply", Said.safeParse(payload).data?.message ?? "", "event", memory);
    case "function_call":
    case "custom_tool_call":
    case "local_shell_call":
      return fromCall(Call.safeParse(payload).data);
    case "function_call_output":
    case "custom_tool_call_output":
      return fromOutput(Output.safeParse(payload).data);
    default:
      return [];
  }
};

/** An older fork replays its parent's lines, that one's `session_meta` included. */
function takeMeta(meta: z.infer<typeof SessionMeta> | undefined, memory: Memory): Fact[] {
  if (!meta) return [];
  memory.thread ??= meta.id;
  memory.cwd ??= meta.cwd ?? undefined;
  memory.remote ??= meta.git?.repository_url ?? undefined;
  memory.is_fork ||= Boolean(meta.forked_from_id) || meta.id !== memory.thread;
  return [];
}

function fromRecord(record: z.infer<typeof UsageRecord> | undefined, memory: Memory): Fact[] {
  if (!record) return [];
  memory.has_records = true;
  const copied = record.thread_id ? record.thread_id !== (memory.thread ?? record.thread_id) : Boolean(memory.is_fork);
  // After a switch of model, the record of a request to the old one names the new one.
  const model = memory.model ?? record.model;
  return [{ kind: "request", id: record.response_id, model, copied, tokens: record.usage }];
}

/** The total repeats, starts from the parent's in a fork, and drops to zero when the context overflows. */
function fromTotal(info: z.infer<typeof TokenCount>["info"] | undefined, memory: Memory): Fact[] {
  if (!info) return [];
  const { total_token_usage: total, last_token_usage: last } = info;
  const before = memory.total;
  memory.total = total;
  if (isNothing(total)) return [];
  const goesOn = before && isNothing(minus(before, total));
  const tokens = goesOn ? minus(total, before) : memory.is_fork || before ? (last ?? total) : total;
  const id = `total ${Object.values(total).join(" ")}`;
  const request = { kind: "request", id, model: memory.model ?? "", copied: Boolean(memory.is_fork), tokens } as const;
  return isNothing(tokens) ? [] : [request];
}

/** Some versions write a message twice, as an event and as an item. */
function said(kind: "prompt" | "reply", text: string, via: string, memory: Memory): Fact[] {
  const last = memory.echo;
  const now = { kind: via, digest: digest(kind + text) };
  const isEcho = last?.digest === now.digest && last.kind !== via;
  memory.echo = isEcho ? undefined : now;
  return isEcho || !text.trim() ? [] : [{ kind, text }];
}

/** Arguments are JSON inside a string. */
export function decodeParams(params: unknown): unknown {
  const decoded = typeof params === "string" ? parseJson(params) : undefined;
  return typeof decoded === "object" ? decoded : params;
}

function fromCall(call: z.infer<typeof Call> | undefined): Fact[] {
  if (!call) return [];
  const params = decodeParams(call.arguments) ?? call.input ?? call.action ?? null;
  return [{ kind: "call", call_id: call.call_id, tool_name: call.name, params }];
}

/** Codex has no flag for a failed call. Each version has its own way to give the exit code. */
const FAILURE =
  /^(?:Exit code:|Process exited with code) -?[1-9]|^Script failed|"exit_code": ?-?[1-9]|"success": ?false/m;

function fromOutput(record: z.infer<typeof Output> | undefined): Fact[] {
  if (!record) return [];
  const { call_id, output = null } = record;
  const text = typeof output === "string" ? output : JSON.stringify(output);
  const is_error = record.is_error ?? FAILURE.test(`${text.slice(0, 200)}\n${text.slice(-100)}`);
  return [{ kind: "result", call_id, result: { output, is_error } }];
}
