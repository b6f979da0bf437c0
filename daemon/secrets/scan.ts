// Secrets in text, by secretlint's rules.

import { LRUCache } from "lru-cache";
import type { Env } from "../../shared/util/env.ts";
import { digest } from "../../shared/util/paths.ts";

/** secretlint knows only long keys, and only those on lines of their own. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\\rn]{1,40}[A-Za-z0-9+/]{40,}/g;
/** Tests and examples are full of passwords for these. */
const MADE_UP_HOST =
  /@(localhost|127\.0\.0\.1|[\w-]+|([\w.-]+\.)?(example(\.\w+)?|test|invalid|local(host)?))(?![\w.-])/;
const URL_RULES = /basicauth|database-connection-string/;

/** Every kind of key that the rules know has such a run of characters, or such a place in a URL. */
export const KEY_LIKE = /[\w-]{20,}|:\/\/[^\s/:@"]{0,80}:[^\s/@"]{1,200}@/g;

/** Gives each secret with the index of its text. */
export async function secretsIn(texts: readonly string[]): Promise<{ index: number; text: string; kind: string }[]> {
  // All at once, as secretlint keeps a record of each call for as long as the process lives.
  const content = texts.join("\n");
  if (!content.trim()) return [];
  const [{ lintSource }, { creator }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
  ]);
  // Without its filter, which lets a comment switch it off.
  const rules = creator.rules
    .filter(({ meta }) => !meta.id.includes("filter"))
    .map((rule) => ({ id: rule.meta.id, rule }));
  const source = { content, filePath: "/.npmrc", ext: "", contentType: "text" } as const;
  const { messages } = await lintSource({ source, options: { noPhysicFilePath: true, config: { rules } } });
  const found = [
    ...messages.map(({ ruleId, range: [at, end] }) => ({
      at,
      text: content.slice(at, end),
      kind: ruleId.replace(/.*rule-/, ""),
    })),
    ...[...content.matchAll(PRIVATE_KEY)].map(({ index, 0: text }) => ({ at: index, text, kind: "privatekey" })),
  ];
  const ends: number[] = [];
  for (const text of texts) ends.push((ends.at(-1) ?? 0) + text.length + 1);
  return found
    .filter(({ kind, text }) => !(URL_RULES.test(kind) && MADE_UP_HOST.test(text)))
    .map(({ at, text, kind }) => ({ index: ends.findIndex((one) => at < one), text, kind }));
}

const scanned = new LRUCache<string, Promise<string[]>>({ max: 20 });

/** The variables that hold a known kind of key, whatever they are called. */
export function namesWithKeys(env: Env): Promise<string[]> {
  const suspects = Object.entries(env).filter(([, value]) => value.search(KEY_LIKE) >= 0);
  const key = digest(JSON.stringify(suspects));
  const names =
    scanned.get(key) ??
    secretsIn(suspects.map(([, value]) => value)).then((found) =>
      found.flatMap(({ index, kind }) => (URL_RULES.test(kind) ? [] : (suspects[index]?.[0] ?? []))),
    );
  scanned.set(key, names);
  return names;
}
