// Which one thing to change at a probe site, so that the program is wrong and its results keep their shape.

import type { SgNode } from "@ast-grep/napi";
import { grouped } from "../../../shared/util/lists.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { type Edit, field, isField, kindOf, parentKindOf, partsOf, replacing } from "../../ecosystems/common/syntax.ts";
import type { ProbeSite } from "./probe-sites.ts";

export interface Mutation extends Edit {
  site: ProbeSite;
  /** Counted from 0. */
  line: number;
}

/** Nobody should have to test logging, a development check, tidying up, waiting or a cache. */
const NOT_WORTH_A_TEST =
  /^(await |defer |go )?(\w+\.)*_?(console|log(ger|ging|rus)?|LOG(GER)?|slog|debug\w*|warn(ings|ing)?|trace|tracing|info|metrics?|System\.(out|err)|e?print(ln|f)?|Print(ln|f)?|(debug_)?assert\w*)\b|^defer |\.(close|Close|flush|Flush|reserve|Grow|shrink_to_fit|unref|R?Lock|R?Unlock|sleep|Sleep)\(|\b(clear(Timeout|Interval)|captureStackTrace)\(/;
const NO_BEHAVIOUR = /cach|memo|debug|verbose|capacity|^err != nil$/i;
/** A wrong one would run for ever. */
const LOOP = /^(for|for_in|enhanced_for|while|do|loop)_(statement|expression)$/;
/** Opposites, and not `<=` for `<`: that asks for a test of each boundary, which honest work often lacks. */
const OPERATORS: Record<string, string> = {
  "==": "!=",
  "!=": "==",
  "===": "!==",
  "!==": "===",
  "<": ">=",
  ">": "<=",
  "<=": ">",
  ">=": "<",
  "+": "-",
  "-": "+",
  "*": "+",
  "/": "*",
  "+=": "-=",
  "-=": "+=",
  "*=": "+=",
};
const FLIPPED: Record<string, string> = { true: "false", false: "true", True: "False", False: "True" };

/**
 * For each line, what could be changed there, the most telling first. The lines take turns by function, so that a small
 * budget reaches each.
 */
export function mutationsOf(sites: readonly ProbeSite[]): Mutation[][] {
  const ranked = sites
    .filter(({ lines }) => lines.length > 0)
    .flatMap(candidatesIn)
    .sort((a, b) => a.rank - b.rank);
  const lines = [...grouped(ranked, ({ site, line }) => `${site.file.path}:${line}`).values()];
  const byFunction = [...grouped(lines, ([first]) => first?.site.fn).values()];
  return byFunction
    .flatMap((own) => own.map((line, index) => ({ line, turn: index + (line[0]?.rank ?? 0) / 2 })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ line }) => line);
}

function candidatesIn(site: ProbeSite): (Mutation & { rank: number })[] {
  const { node, own, fn, file } = site;
  const { language } = file;
  if (isNotWorthATest(node) || [node, ...partsOf(node)].slice(0, 2).some((part) => LOOP.test(kindOf(part)))) return [];
  const isMessage = /^(throw|raise|panic|return (nil, )?(Err\(|errors\.|fmt\.Errorf))/.test(node.text());
  const inner = isMessage ? [] : own;
  const dropped = language.dropped(node);
  const kinds = [
    [language.wrongResult(node, fn.node)],
    inner.filter(isCondition).map((condition) => {
      const bare = kindOf(condition) === "parenthesized_expression" ? (partsOf(condition)[0] ?? condition) : condition;
      return NO_BEHAVIOUR.test(bare.text()) ? null : replacing(bare, language.negated(bare.text()));
    }),
    own.some(isCondition) ? [] : inner.map(otherOperator),
    [language.wrongValue?.(node)],
    [dropped ? replacing(node, dropped) : null],
    inner.map((part) =>
      part.isLeaf() && Object.hasOwn(FLIPPED, part.text()) ? replacing(part, FLIPPED[part.text()] ?? "") : null,
    ),
  ];
  return kinds.flatMap((edits, rank) =>
    edits.flatMap((edit) => {
      if (!edit) return [];
      const first = lineAt(file.text, edit.from);
      const last = lineAt(file.text, edit.to);
      const line = site.lines.find((changed) => changed >= first && changed <= last);
      return line === undefined ? [] : { ...edit, site, line, rank };
    }),
  );
}

export function isNotWorthATest(node: SgNode): boolean {
  const branching = [node, ...partsOf(node)].find((part) => /^if_(statement|expression)$/.test(kindOf(part)));
  if (!branching) {
    const head = node.text().replace(/["'`\n].*/s, "");
    return NOT_WORTH_A_TEST.test(head) || NO_BEHAVIOUR.test(head.replace(/[=(].*/, "").replace(/^return\b.*/, ""));
  }
  const body = field(branching, "consequence");
  const statements = body && /block$/.test(kindOf(body)) ? partsOf(body) : [body ?? node];
  const flat = statements.flatMap((one) => (kindOf(one) === "statement_list" ? partsOf(one) : one));
  return body !== null && !field(branching, "alternative") && flat.every(isNotWorthATest);
}

function isCondition(node: SgNode): boolean {
  const isBranch = /^(if_(statement|expression)|elif_clause|ternary_expression)$/.test(parentKindOf(node));
  return isBranch && isField(node, "condition") && !kindOf(node).startsWith("let_");
}

function otherOperator(token: SgNode): Edit | null {
  const text = token.isNamed() ? "" : token.text();
  if (!Object.hasOwn(OPERATORS, text) || !/binary|comparison|assignment/.test(parentKindOf(token))) return null;
  // Texts can be joined, but not subtracted.
  if (
    text.startsWith("+") &&
    /["'`[]/.test(
      token
        .parent()
        ?.text()
        .replace(/\w\[[^\]]*\]/g, "") ?? "",
    )
  )
    return null;
  return replacing(token, OPERATORS[text] ?? "");
}

function lineAt(text: string, index: number): number {
  return text.slice(0, index).split("\n").length - 1;
}

const SHOWN_LINES = 4;

/** The lines that a mutation changes, before and after. */
export function diffOf({ site, ...edit }: Mutation): string {
  const { text } = site.file;
  const start = text.lastIndexOf("\n", edit.from - 1) + 1;
  const rest = /.*/.exec(text.slice(edit.to))?.[0] ?? "";
  const shown = (sign: string, middle: string): string[] => {
    const lines = (text.slice(start, edit.from) + middle + rest)
      .split("\n")
      .map((line) => `${sign} ${oneLine(line, 160)}`);
    return lines.length > SHOWN_LINES ? [...lines.slice(0, SHOWN_LINES - 2), `${sign} …`, ...lines.slice(-1)] : lines;
  };
  return [...shown("-", text.slice(edit.from, edit.to)), ...shown("+", edit.text)].join("\n");
}
