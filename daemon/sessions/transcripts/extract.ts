// Boils the next piece of a transcript down to what the ledger keeps. Plain data in and out, so a thread can do it.

import type { Prompt } from "../../../shared/protocol/sessions.ts";
import { sha256 } from "../../../shared/util/paths.ts";
import { clip } from "../../../shared/util/text.ts";
import type { Redact } from "../../host/work-log.ts";
import { type PackEntry, pack, steadyId } from "../../ledger/call-packs.ts";
import type { RequestRecord } from "../../ledger/supervised-records.ts";
import { combine } from "../../ledger/tokens.ts";
import type { Secret } from "../../secrets/known.ts";
import { redactorFor } from "../../secrets/unknown-text.ts";
import type { Memory, TimedFact } from "./facts.ts";
import type { TranscriptFile } from "./locate.ts";
import { factsOf } from "./stream.ts";

/** Of one text in a tool's result. The whole stays in the transcript. */
const RESULT_CHARACTERS = 32_000;
/** A little more, for a key that lies across the cut. */
const SEARCHED_CHARACTERS = RESULT_CHARACTERS + 2000;

export interface Bookmark {
  file: TranscriptFile;
  offset: number;
  memory: Memory;
  /** Those that are known by their values. They are never stored. */
  secrets: readonly Secret[];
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
export async function extract({ file, offset, memory, secrets }: Bookmark): Promise<Extract | null> {
  const reading = { session: file.source_session_id, memory };
  for (const { items, end, hasGap } of factsOf(file.source, file.path, offset, reading)) {
    const redact = await redactorFor(textsIn(items), secrets);
    return { ...sortOut(items, file, redact), hasGap, next: { file, offset: end, memory, secrets } };
  }
  return null;
}

/** As much of them as is kept. */
function textsIn(facts: readonly TimedFact[]): string[] {
  const texts: string[] = [];
  const note = (text: string): string => texts[texts.push(text) - 1] ?? "";
  for (const fact of facts) {
    if ("text" in fact) note(fact.text);
    else if (fact.kind === "call") withTexts(fact.params, note);
    else if (fact.kind === "result") withTexts(fact.result, (text) => note(clip(text, SEARCHED_CHARACTERS)));
  }
  return texts;
}

function sortOut(facts: readonly TimedFact[], file: TranscriptFile, redact: Redact): Omit<Extract, "next"> {
  const kept = (text: string): string => clip(redact(text), RESULT_CHARACTERS);
  const messages: Record<"prompt" | "reply", Prompt[]> = { prompt: [], reply: [] };
  const calls: PackEntry[] = [];
  const requests = new Map<string, Omit<RequestRecord, "session_id">>();
  for (const fact of facts) {
    const { ts } = fact;
    if ("text" in fact && file.is_main) messages[fact.kind].push(messageOf(file, ts, fact.text, redact));
    else if (fact.kind === "call") calls.push({ ...fact, params: withTexts(fact.params, redact) });
    else if (fact.kind === "result") calls.push({ ...fact, result: withTexts(fact.result, kept) });
    else if (fact.kind === "request") {
      const { id, model, copied, tokens } = fact;
      const first = requests.get(id);
      if (first) Object.assign(first, combine(first, tokens, Math.max));
      else requests.set(id, Object.assign({ id, ts, model, copied }, tokens));
    }
  }
  return { prompts: messages.prompt, replies: messages.reply, calls: pack(calls), requests: [...requests.values()] };
}

/** Its id does not depend on which secrets were known, so that a second reading adds nothing. */
function messageOf({ source_session_id }: TranscriptFile, ts: string, text: string, redact: Redact): Prompt {
  const hash = sha256(text);
  const content = redact(text);
  const content_hash = content === text ? hash : sha256(content);
  return { id: steadyId(ts, source_session_id + hash), ts, content, content_hash };
}

function withTexts<Value>(value: Value, change: (text: string) => string): Value {
  if (typeof value === "string") return change(value) as Value;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withTexts(item, change)) as Value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withTexts(item, change)])) as Value;
}
