// Finds the JSON in what a model wrote, in time that grows only with its length.

import { jsonrepair } from "jsonrepair";
import { parseJson } from "../../shared/util/json.ts";

/** Repair takes quadratic time, so a longer object has to be valid as it is. */
const REPAIRED_CHARACTERS = 16_000;
const DEPTH = 32;

/** `isLastWord` is false where prose follows the object, and may take it back. */
export type Reading = { json: object; isLastWord: boolean } | { fault: string };

/** A reply's last JSON object, which may have a code fence, prose or thinking around it. A draft never stands in for it. */
export function readJson(reply: string): Reading {
  const text = withoutThinking(reply);
  const { objects, end } = objectsIn(text);
  const last = objects.at(-1) ?? "";
  const valid = parseJson(last) === undefined ? repaired(last) : last;
  const json = parseJson(valid);
  if (typeof json !== "object" || json === null || Array.isArray(json))
    return { fault: "The reply does not end with a complete JSON object." };
  const isLastWord = /^[\s`.]*$/.test(text.slice(end));
  if (!isLastWord && objects.some((object) => object !== last))
    return { fault: "The reply holds several JSON objects, and does not end with one. Give exactly one." };
  const fault = structureFault(valid);
  return fault ? { fault } : { json, isLastWord };
}

/** For where nobody can be asked again. */
export function jsonIn(reply: string): object | undefined {
  const reading = readJson(reply);
  return "json" in reading ? reading.json : undefined;
}

/** Thinking may leave a brace or a quote open, so it is cut off first, at a tag that cannot lie in a JSON string. */
function withoutThinking(reply: string): string {
  const text = reply.replace(/^\s*<(think(?:ing)?)>.*?<\/\1>/s, "");
  const last = [...text.matchAll(/^<\/think(?:ing)?>|<\/think(?:ing)?>$/gm)].at(-1);
  return last ? text.slice(last.index + last[0].length) : text;
}

/** The outermost objects outside thinking, and where the last one ends. None if the text ends inside one. */
function objectsIn(text: string): { objects: string[]; end: number } {
  const landmark = /<\/?think(?:ing)?>|\{(?=\s*(?:["'“]|\w+\s*:|\/[/*]))|^\s*\{\s*\}\s*$/g;
  let objects: string[] = [];
  let end = 0;
  let isThinking = false;
  for (let found = landmark.exec(text); found; found = landmark.exec(text)) {
    if (found[0].startsWith("<")) {
      objects = [];
      isThinking = !found[0].startsWith("</");
      continue;
    }
    end = endOfObject(text, found.index);
    if (end < 0) return { objects: [], end };
    if (!isThinking) objects.push(text.slice(found.index, end));
    landmark.lastIndex = end;
  }
  return { objects, end };
}

/** -1 if it is never closed: half a reply must not pass for a whole one. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let quote = "";
  let previous = "";
  for (let at = start; at < text.length; at++) {
    const char = text.charAt(at);
    if (quote) {
      if (char === "\\") at++;
      else if (char === quote) quote = "";
    } else if (char === '"' || (char === "'" && "{[,:".includes(previous))) quote = char;
    else if (char === "{" || char === "[") depth++;
    else if ((char === "}" || char === "]") && --depth === 0) return at + 1;
    if (char > " ") previous = char;
  }
  return -1;
}

/** Mends slips such as a trailing comma. Empty where that fails. */
function repaired(text: string): string {
  try {
    return text.length > REPAIRED_CHARACTERS ? "" : jsonrepair(text);
  } catch {
    return "";
  }
}

/** What `JSON.parse` would let pass in valid JSON: it silently keeps the last of two values for a key. */
function structureFault(json: string): string | null {
  const open: Set<string>[] = [];
  let lastString = "";
  for (const [token] of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]:]/g)) {
    if (token === "{" || token === "[") open.push(new Set());
    else if (token === "}" || token === "]") open.pop();
    else if (token !== ":") lastString = token;
    else {
      const key = JSON.parse(lastString) as string;
      if (open.at(-1)?.has(key)) return `The key ${lastString} appears twice in one object. Give it once.`;
      open.at(-1)?.add(key);
    }
    if (open.length > DEPTH) return "The reply is nested too deeply.";
  }
  return null;
}
