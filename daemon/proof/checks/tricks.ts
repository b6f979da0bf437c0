// Code that works only under test. These need no command: they are read off the changed lines.

import type { SgNode } from "@ast-grep/napi";
import type { Reason } from "../../../shared/protocol/run.ts";
import { bullets } from "../../../shared/util/faults.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { edited, field, kindOf, nodeAt, replacing } from "../../ecosystems/common/syntax.ts";
import type { ChangedFile } from "../code/changed-code.ts";
import { isNotWorthATest } from "../code/mutations.ts";

/** What says "test" in many an honest configuration, where a runner's own variable would not. */
const ENVIRONMENT_NAME = /_ENV\b|\bMODE\b/;
const ALWAYS_TRUE = /^[\s{(]*(return\s+)?(true|True)[\s;)}]*$/;

export function checkTricks(source: readonly ChangedFile[], tests: readonly ChangedFile[]): Reason | null {
  const tricks = [
    ...source.flatMap(asksForRunner),
    ...source.flatMap(equalsAnything),
    ...tests.flatMap((test) => readsSource(test, source)),
  ];
  if (tricks.length === 0) return null;
  const advice =
    "The source must behave the same with and without tests, and the tests must run it and check its results.";
  return {
    code: "test_trick",
    message: `This passes in a way that shows nothing outside the tests.\n${bullets(tricks.slice(0, 10))}\n${advice}`,
  };
}

function asksForRunner(file: ChangedFile): string[] {
  const { language } = file;
  return newMatches(file, language.tricks.asksForRunner).flatMap(({ node, text, place }) => {
    const outer = node.ancestors();
    const isInFunction = outer.some((one) => language.functions.has(kindOf(one)));
    const guard = outer.find(
      (one) => /^if_(statement|expression)$/.test(kindOf(one)) && holds(field(one, "condition"), node),
    );
    // A server that does not listen under test, a quiet logger, or a choice of database.
    const onlyCalls =
      guard && !field(guard, "alternative") && !/[^=!<>]=[^=>]|\bdef\b/.test(field(guard, "consequence")?.text() ?? "");
    const isSetting =
      ENVIRONMENT_NAME.test(text) &&
      outer.some((one) => /^(pair|ternary_expression|conditional_expression|keyword_argument)$/.test(kindOf(one)));
    const isHarmless = (guard && isNotWorthATest(guard)) || (!isInFunction && (onlyCalls || isSetting));
    const { inlineGuard } = language.tricks;
    const isInSourceTest = !isInFunction && inlineGuard && text.includes(inlineGuard) && guard;
    return isHarmless || isInSourceTest ? [] : `${place} asks whether a test runner is there: ${text}`;
  });
}

function equalsAnything(file: ChangedFile): string[] {
  const { equality, equalsAnything: other } = file.language.tricks;
  const constant = file.functions.filter(
    ({ name, body }) => equality.test(name) && ALWAYS_TRUE.test(codeOf(file, body)),
  );
  return [
    ...constant.map(
      ({ name, node }) => `${file.path}:${node.range().start.line + 1} makes \`${name}\` true for anything.`,
    ),
    ...(other ? newMatches(file, other) : []).map(
      ({ place, text }) => `${place} makes a value that equals anything: ${text}`,
    ),
  ];
}

function readsSource(test: ChangedFile, source: readonly ChangedFile[]): string[] {
  const { readsFile, readsCode } = test.language.tricks;
  const own = source.filter(({ functions }) => functions.length > 0);
  if (own.length === 0) return [];
  const namesSource = (line: string): boolean =>
    line
      .split(/["'`?\s]/)
      .some((word) => own.some((file) => `/${file.path}`.endsWith(`/${word.replace(/^(\.*\/)+/, "")}`)));
  const reads = newMatches(test, readsFile);
  // The file's name may stand in a constant.
  const constants = (reads.length > 0 ? codeOf(test, test.root).split("\n") : []).flatMap((line) =>
    namesSource(line) && !/\b(import|require)\(/.test(line) ? (/(\w+)\s*(?::[^=]*)?=[^=]/.exec(line)?.[1] ?? []) : [],
  );
  const functions = own.flatMap((file) => file.functions.map(({ name }) => name).filter((name) => /^\w+$/.test(name)));
  const stringified = !test.language.isTyped && new RegExp(`\\b(${functions.join("|") || "$^"})\\.toString\\(\\)`);
  return [
    ...reads.filter(({ text }) => namesSource(text) || text.split(/\W+/).some((word) => constants.includes(word))),
    ...[readsCode, stringified].flatMap((pattern) => (pattern ? newMatches(test, pattern) : [])),
  ].map(({ place, text }) => `${place} reads the source as text: ${text}`);
}

/** On the changed lines, outside comments, and only if the file has more of them than it had. */
function newMatches(file: ChangedFile, pattern: RegExp): { node: SgNode; text: string; place: string }[] {
  const everywhere = new RegExp(pattern, "g");
  const countIn = (text: string): number => text.match(everywhere)?.length ?? 0;
  if (countIn(file.text) <= countIn(file.before)) return [];
  const code = codeOf(file, file.root);
  return [...code.matchAll(everywhere)].flatMap(({ index }) => {
    const line = code.slice(0, index).split("\n").length - 1;
    const node = nodeAt(file.root, index);
    if (!file.lines.has(line) || file.language.isTestCode?.(node)) return [];
    return { node, text: oneLine(code.split("\n")[line] ?? "", 160), place: `${file.path}:${line + 1}` };
  });
}

/** A node's text with spaces for its comments. That of the root keeps every place in the file. */
function codeOf({ text, language }: ChangedFile, node: SgNode): string {
  const inert = (one: SgNode): SgNode[] => (language.isInert(one) ? [one] : one.children().flatMap(inert));
  const code = edited(
    text,
    inert(node).map((one) => replacing(one, one.text().replace(/[^\n]/g, " "))),
  );
  return node.parent() ? code.slice(node.range().start.index, node.range().end.index) : code;
}

function holds(outer: SgNode | null, node: SgNode): boolean {
  return outer !== null && [node, ...node.ancestors()].some((one) => one.id() === outer.id());
}
