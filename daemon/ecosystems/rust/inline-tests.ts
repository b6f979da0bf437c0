// Rust keeps tests inside source files, so its new tests meet the old source only in a file that is made of both.

import type { SgNode } from "@ast-grep/napi";
import type { InlineTests } from "../common/language.ts";
import { field, kindOf } from "../common/syntax.ts";
import { itemsAfter } from "../common/test-text.ts";

/** Without its `main`, such a file would fail to compile whatever its tests say. */
const PROGRAM = /(^|\/)((main|build)\.rs$|(bin|examples|benches)\/)/;

const RUST_TOKEN =
  /\/\/.*|\/\*[\s\S]*?\*\/|r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'|#!?\[[^\]"]*|\w+|\S/g;

export const RUST_TEST_ATTRIBUTE = /^#\[\s*((\w+::)*(test|rstest|test_case|quickcheck)\b|cfg\((?!not\().*\btest\b)/;

export const RUST_INLINE_TESTS: InlineTests = {
  // Doc tests stay as they were.
  withTestsOf: (before, after) => merged(itemsOf(before), itemsOf(after)),
  isMoved: (test) => !test.includes("(doc)"),
  canHoldOnlyTests: (path, removed) => !PROGRAM.test(path) && !removed.map(moduleOf).includes(moduleOf(path)),
  missingCode: /error\[E\d+\]|cannot find/,
};

function moduleOf(path: string): string {
  return path.replace(/(\/mod)?\.rs$/, "");
}

/** The examples in a file's docs, and the tokens of its tests. */
export function testPiecesOf(text: string): string[] {
  const docs = text.match(/(?<=^\s*\/\/[/!]).*/gm)?.join("\n") ?? "";
  const examples = [...docs.matchAll(/```(.*)\n[\s\S]*?```/g)]
    .filter(([, language = ""]) => /^\s*$|rust|should_panic|no_run|compile_fail|edition/.test(language))
    .map(([example]) => example);
  return [...examples, ...itemsAfter(RUST_TEST_ATTRIBUTE, text.match(RUST_TOKEN) ?? [])];
}

/** An item with the attributes and comments before it. */
interface Item {
  lead: string;
  node: SgNode;
  isTest: boolean;
  /** Its name, if it is a module. */
  module: string | undefined;
}

function itemsOf(parent: SgNode | null): Item[] {
  const items: Item[] = [];
  let lead: string[] = [];
  for (const node of parent?.children().filter((child) => child.isNamed()) ?? []) {
    const kind = kindOf(node);
    if (kind === "attribute_item" || (kind.endsWith("comment") && !/^\/[/*]!/.test(node.text())))
      lead.push(node.text().trimEnd());
    else {
      const module = kind === "mod_item" ? field(node, "name")?.text() : undefined;
      const isTest = lead.some(
        (text) => RUST_TEST_ATTRIBUTE.test(text.replace(/"[^"]*"/g, "")) && !/^#\[cfg\(any/.test(text),
      );
      items.push({ lead: lead.map((text) => `${text}\n`).join(""), node, isTest, module });
      lead = [];
    }
  }
  return items;
}

function merged(before: Item[], after: Item[]): string {
  const bodyOf = (item?: Item): SgNode | null => (item?.module && field(item.node, "body")) || null;
  const inner = (old?: Item, now?: Item): string => `{\n${merged(itemsOf(bodyOf(old)), itemsOf(bodyOf(now)))}}`;
  const kept = before
    .filter(({ isTest }) => !isTest)
    .map((old) => {
      const now = after.find(({ module }) => module === old.module);
      return old.lead + (bodyOf(old) ? old.node.text().replace(/\{.*/s, () => inner(old, now)) : old.node.text());
    });
  const added = after.flatMap((now) => {
    if (now.isTest) return now.lead + now.node.text();
    if (!now.module || before.some(({ module, isTest }) => module === now.module && !isTest)) return [];
    // A new module holds nothing but its tests.
    return `${now.lead}#[cfg(test)]\nmod ${now.module} ${bodyOf(now) ? inner(undefined, now) : ";"}`;
  });
  return [...kept, ...added, ""].join("\n");
}
