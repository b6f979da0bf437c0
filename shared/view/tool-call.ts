// An agent's tool call in words, whichever agent made it.

import type { ToolCall } from "../protocol/sessions.ts";
import { parseJson } from "../util/json.ts";
import { oneLine, shellWord } from "../util/text.ts";

/** The parameters that say most about a call, the most telling first. */
const SUBJECTS = ["command", "cmd", "file_path", "path", "pattern", "url", "query", "description", "prompt"];

export interface ReadableCall {
  params: [name: string, text: string][];
  /** Null where none is on record. */
  result: string | null;
}

export function readableCall({
  params_json,
  result_json,
}: Pick<ToolCall, "params_json" | "result_json">): ReadableCall {
  const result = result_json === null ? null : resultText(parseJson(result_json) ?? result_json);
  return { params: paramsOf(inputOf(params_json)), result };
}

/** One line, for a list. It leaves the result unread, which may be long. */
export function gistOfCall({ params_json }: Pick<ToolCall, "params_json">): string {
  return gistOfInput(inputOf(params_json));
}

function inputOf(paramsJson: string): unknown {
  return parseJson(paramsJson) ?? paramsJson;
}

export function gistOfInput(input: unknown): string {
  const params = new Map(paramsOf(input));
  const subject = SUBJECTS.flatMap((name) => params.get(name) ?? [])[0] ?? [...params.values()].join(" ");
  return oneLine(subject.slice(0, 1000), 200);
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function paramsOf(input: unknown): ReadableCall["params"] {
  if (!isRecord(input)) return input === null || input === "null" ? [] : [["input", textOf(input)]];
  return Object.entries(input).map(([name, value]) => [
    name,
    name === "command" && Array.isArray(value) ? value.map(String).map(shellWord).join(" ") : textOf(value),
  ]);
}

/** Results are wrapped in a `content` or an `output`, which may be a list of blocks. */
function resultText(result: unknown): string {
  if (Array.isArray(result)) return result.map(resultText).join("\n");
  if (!isRecord(result)) return textOf(result);
  const inner = result.content ?? result.output ?? result.text;
  if (inner !== undefined) return resultText(inner);
  const { is_error: _, ...rest } = result;
  return typeof rest.type === "string" ? `(${rest.type})` : textOf(rest);
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => `- ${textOf(item).replaceAll("\n", "\n  ")}`).join("\n");
  if (!isRecord(value)) return String(value ?? "");
  return Object.entries(value)
    .map(([name, item]) => `${name}: ${textOf(item).replaceAll("\n", "\n  ")}`)
    .join("\n");
}
