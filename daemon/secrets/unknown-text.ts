// Masks text that Foreman did not produce, such as a transcript. Its secrets may be in no variable or file that is at
// hand, so they are also found by their names and their shapes.

import type { Redact } from "../host/work-log.ts";
import { type Secret, secretsInEnv } from "./known.ts";
import { redactorOf } from "./mask.ts";
import { KEY_LIKE, secretsIn } from "./scan.ts";

/** As `env`, `export` and a .env file have them. Code, with its calls and templates, does not fit. */
const ASSIGNED = /=["']?([^\s"'`(){}<>;,]{8,})(?![^\s"'])/g;
const VARIABLE = /\b[A-Z][A-Z\d_]{2,}$/;
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[\w\s+/=:,\\→-]{40,}?(?=-----END|$)/g;
const AROUND = 60;
const LONGEST_KEY = 400;

/** A mask for these texts, which knows the secrets in all of them. */
export async function redactorFor(texts: readonly string[], known: readonly Secret[]): Promise<Redact> {
  const assigned: Secret[] = [];
  const suspects = new Set<string>();
  for (const text of texts) {
    for (const { 1: value = "", index } of text.matchAll(ASSIGNED)) {
      const name = VARIABLE.exec(text.slice(Math.max(index - AROUND, 0), index))?.[0];
      if (name) assigned.push(...secretsInEnv({ [name]: value }));
    }
    for (const { 0: found, index } of text.matchAll(KEY_LIKE)) {
      const isKeyLike = found.length <= LONGEST_KEY && (found.endsWith("@") || /\d/.test(found));
      if (isKeyLike) suspects.add(wordsAround(text, index, found.length));
    }
  }
  const scanned = (await secretsIn([...suspects])).map(({ text, kind }) => ({ value: text, name: `secret: ${kind}` }));
  const redact = redactorOf([...known, ...assigned, ...scanned]);
  const withoutKeys = (text: string): string =>
    text.includes("PRIVATE KEY-----") ? text.replace(PRIVATE_KEY, "$1\n[secret]\n") : text;
  return Object.assign((text: string) => redact(withoutKeys(text)), { unfinishedIn: redact.unfinishedIn });
}

/** The whole word, and what stands before it on its line: some keys are known only by the name beside them. */
function wordsAround(text: string, index: number, length: number): string {
  const before = text.slice(Math.max(index - AROUND, 0), index);
  const after = /^\S*/.exec(text.slice(index + length, index + length + LONGEST_KEY))?.[0] ?? "";
  return before.slice(before.lastIndexOf("\n") + 1) + text.slice(index, index + length) + after;
}
