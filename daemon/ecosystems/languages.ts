// The languages that Foreman can read.

import type { SgNode } from "@ast-grep/napi";
import { fromAll } from "./all.ts";
import type { Language } from "./common/language.ts";

type Parser = typeof import("@ast-grep/napi");

const LANGUAGES = fromAll(({ language }) => language);

let parser: Promise<Parser> | undefined;

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find(({ parsers }) => parsers.some(([ending]) => ending.test(path)));
}

/** `path` is in `language`. */
export async function parseAs(language: Language, path: string, text: string): Promise<SgNode> {
  const [, name = ""] = language.parsers.find(([ending]) => ending.test(path)) ?? [];
  parser ??= loadParser();
  return (await parser).parse(name, text).root();
}

/** The parsers are native code, which an idle daemon should not have loaded. Languages can be registered only once. */
async function loadParser(): Promise<Parser> {
  const napi = await import("@ast-grep/napi");
  const grammars: Parameters<Parser["registerDynamicLanguage"]>[0] = {};
  for (const { grammar, parsers } of LANGUAGES)
    if (grammar) for (const [, name] of parsers) grammars[name] = (await grammar()).default;
  napi.registerDynamicLanguage(grammars);
  return napi;
}

/** A source file as it was, but with its tests as they are. Null where its language cannot move them. */
export async function withTestsOf(path: string, before: string, after: string): Promise<string | null> {
  const language = languageOf(path);
  if (!language?.inlineTests) return null;
  return language.inlineTests.withTestsOf(await parseAs(language, path, before), await parseAs(language, path, after));
}

/** Whether a file is code in a language that no ecosystem can read. */
export function isOtherCode(path: string): boolean {
  const isCode = /\.(rb|php|c|cc|cpp|h|cs|kt|scala|swift|exs?|dart|lua|pl|sh|vue|svelte|zig|hs|ml|clj)$/.test(path);
  return isCode && !languageOf(path);
}
