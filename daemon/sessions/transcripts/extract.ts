// Boils the next piece of a transcript down to what the ledger keeps. Plain data in and out, so a thread can do it.

import type { Prompt } from "../../../shared/protocol/sessions.ts";
import { sha256 } from "../../../shared/util/paths.ts";
import { clip } from "../../../shared/util/text.ts";
import { type PackEntry, pack, steadyId } from "../../ledger/call-packs.ts";
import type { RequestRecord } from "../../ledger/supervised-records.ts";
import { combine } from "../../ledger/tokens.ts";
import type { Memory, TimedFact } from "./facts.ts";
import type { TranscriptFile } from "./locate.ts";
import { factsOf } from "./stream.ts";

/** Of one text in a tool's result. The whole stays in the transcript. */
const RESULT_CHARACTERS = 32_000;

export interface Bookmark {
  file: TranscriptFile;
  offset: number;
  memory: Memory;
}

export interface Extract {
  prompts: Prompt[];
  replies: Prompt[];
  calls: Uint8Array | null;
  requests: Omit<RequestRecord, "session_id">[];
  hasGap?: boolean;
  next: Bookmark;
}

/** Null where there is no whole line left. */
export function extract({ file, offset, memory }: Bookmark): Extract | null {
  const reading = { session: file.source_session_id, memory };
  for (const { items, end, hasGap } of factsOf(file.source, file.path, offset, reading))
    return { ...sortOut(items, file), hasGap, next: { file, offset: end, memory } };
  return null;
}

function sortOut(facts: readonly TimedFact[], file: TranscriptFile): Omit<Extract, "next"> {
  const messages: Record<"prompt" | "reply", Prompt[]> = { prompt: [], reply: [] };
  const calls: PackEntry[] = [];
  const requests = new Map<string, Omit<RequestRecord, "session_id">>();
  for (const fact of facts) {
    const { ts } = fact;
    if ("text" in fact && file.is_main) messages[fact.kind].push(messageOf(file, ts, fact.text));
    else if (fact.kind === "call") calls.push(fact);
    else if (fact.kind === "result") calls.push({ ...fact, result: clipped(fact.result) });
    else if (fact.kind === "request") {
      const { id, model, copied, tokens } = fact;
      const first = requests.get(id);
      if (first) Object.assign(first, combine(first, tokens, Math.max));
      else requests.set(id, Object.assign({ id, ts, model, copied }, tokens));
    }
  }
  return { prompts: messages.prompt, replies: messages.reply, calls: pack(calls), requests: [...requests.values()] };
}

function messageOf({ source_session_id }: TranscriptFile, ts: string, content: string): Prompt {
  const content_hash = sha256(content);
  return { id: steadyId(ts, source_session_id + content_hash), ts, content, content_hash };
}

function clipped<Value>(value: Value): Value {
  if (typeof value === "string") return clip(value, RESULT_CHARACTERS) as Value;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(clipped) as Value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, clipped(item)])) as Value;
}
