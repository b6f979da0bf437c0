// Takes secrets out of text that is stored or shown.

import type { Env } from "../../shared/util/env.ts";
import type { Redact } from "../host/work-log.ts";
import { type Secret, secretsInEnv } from "./known.ts";

/** Puts `[NAME]` in the place of each secret, also where it is quoted as in JSON or encoded as in a URL. */
export function redactorOf(secrets: readonly Secret[]): Redact {
  const names = new Map<string, string>();
  for (const { name, value } of secrets)
    for (const spelling of spellingsOf(value)) if (!names.has(spelling)) names.set(spelling, `[${name}]`);
  // Longest first, as one secret may hold another.
  const ordered = [...names].sort(([a], [b]) => b.length - a.length);
  const redact = (text: string): string =>
    ordered.reduce((hidden, [spelling, name]) => hidden.replaceAll(spelling, () => name), text);
  const unfinishedIn = (text: string): number => Math.max(0, ...ordered.map(([spelling]) => overlapOf(text, spelling)));
  return Object.assign(redact, { unfinishedIn });
}

/** The length of the longest end of `text` with which `secret` starts. */
function overlapOf(text: string, secret: string): number {
  for (let length = Math.min(text.length, secret.length - 1); length > 0; length--)
    if (secret.startsWith(text.slice(-length))) return length;
  return 0;
}

function spellingsOf(value: string): string[] {
  return [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(Buffer.from(value).toString())];
}

/** For work that has no project. */
export function redactor(...envs: Env[]): Redact {
  return redactorOf(envs.flatMap(secretsInEnv));
}

/** Of a short key, even the end would give too much away. */
export function masked(key: string): string {
  return `****${key.length >= 16 ? key.slice(-4) : ""}`;
}
