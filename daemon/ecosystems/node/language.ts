// JavaScript and TypeScript.

import type { SgNode } from "@ast-grep/napi";
import { type Language, MADE_WRONG, type Marks } from "../common/language.ts";
import { type Edit, field, inserting, isField, kindOf, parentKindOf, partsOf, replacing } from "../common/syntax.ts";

const FUNCTIONS = new Set([
  "function_declaration",
  "function_expression",
  "generator_function_declaration",
  "generator_function",
  "arrow_function",
  "method_definition",
]);
const STATEMENT = /^(?!empty|import|export)\w+_statement$|^(lexical|variable)_declaration$/;
const LOOP = /^(for|for_in|while|do)_statement$/;
/** These hold no number, text or truth that could be made wrong. */
const OPAQUE = /^(this|null|undefined|new_expression|class|regex)$|function/;

export const JAVASCRIPT_LANGUAGE: Language = {
  parsers: [
    [/\.([cm]?js|jsx)$/, "JavaScript"],
    [/\.[cm]?ts$/, "TypeScript"],
    [/\.tsx$/, "Tsx"],
  ],
  isTyped: false,
  functions: FUNCTIONS,
  isInert: (node) => ["comment", "type_annotation", "type_parameters", "type_arguments"].includes(kindOf(node)),
  isTestCode: (node) =>
    node
      .ancestors()
      .some((outer) => parentKindOf(outer) === "program" && /^if \(import\.meta\.vitest/.test(outer.text())),
  needsNoTest(fn) {
    const call = parentKindOf(fn) === "arguments" ? (fn.parent()?.prev()?.text() ?? "") : "";
    const isHandler = /\b(on|once|catch|finally|listen|addEventListener|set(Timeout|Interval))$/.test(call);
    return isHandler || /^(toString|main)$|inspect|toStringTag/.test(field(fn, "name")?.text() ?? "");
  },
  hiddenBody: "{ /* hidden */ }",
  hollowBody(fn, body, filler) {
    if (field(fn, "name")?.text() === "constructor") return hollowConstructor(fn, body);
    if (filler === "nothing") return "{}";
    return `{ ${fn.children().some((child) => kindOf(child) === "*") ? "yield" : "return"} "hollow"; }`;
  },

  probe(node, mark) {
    const kind = kindOf(node);
    const outer = parentKindOf(node);
    if (outer === "arrow_function")
      return kind !== "statement_block" && isField(node, "body") ? [`(${mark}, `, ")"] : null;
    if (!STATEMENT.test(kind) || /^["']use \w+["'];?$/.test(node.text())) return null;
    if (/^(statement_block|switch_case|switch_default)$/.test(outer)) return [`;${mark};`, ""];
    const isBranch =
      outer === "else_clause" || isField(node, "consequence") || (LOOP.test(outer) && isField(node, "body"));
    return isBranch ? [`{${mark};`, "}"] : null;
  },
  mark: (id) => `foremanMark(${id})`,
  helpers: (_, text, marks) => [inserting(text.length, helpersFor(marks))],
  unchecked: (path, text) => (/\.[cm]?tsx?$/.test(path) ? text.replace(/^(#!.*\n)?/, "$1// @ts-nocheck\n") : text),

  wrongResult(site) {
    if (kindOf(site) === "return_statement") return wrong(partsOf(site)[0]);
    // A call there is as often made for its effect.
    return parentKindOf(site) === "arrow_function" && !/call|assignment|update/.test(kindOf(site)) ? wrong(site) : null;
  },
  wrongValue(site) {
    const [part] = partsOf(site);
    if (!part || !/^(variable_declarator|assignment_expression)$/.test(kindOf(part))) return null;
    return wrong(field(part, "value") ?? field(part, "right"));
  },
  wrongCall: "slightlyWrong(",
  negated: (condition) => `!(${condition})`,
  dropped: (site) =>
    /^(expression|throw)_statement$/.test(kindOf(site)) && !/^super\(/.test(site.text()) ? ";" : null,
  crash: /\b(Type|Reference|Range|Syntax)Error\b|Cannot (read|set|destructure)|is not (a function|iterable|defined)/,

  tricks: {
    asksForRunner:
      /\b(NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST\w*|AVA_PATH|TAP_CHILD_ID|MOCHA_WORKER_ID|__vitest\w*|npm_lifecycle_event\b.*test)\b|import\.meta\.vitest|\b(\w+_ENV|MODE)\W{1,8}=\s*["'`]test(ing)?["'`]|["'`]test["'`]\s*[!=]=.*_ENV\b|typeof (global(This)?\.)?(jest|vi|describe|it|expect)\s*[!=]=|\bglobal(This)?\.(jest|describe|it|expect)\b|(argv|execArgv|\.stack)\b.*(--test|\.test\b|\b(jest|mocha|vitest)\b|node:test|test_runner)/,
    inlineGuard: "import.meta.vitest",
    equality: /^(equals?|eq|isEqual|asymmetricMatch)$/,
    readsFile: /\b(readFile(Sync)?|Bun\.file|grep)\b|\?raw["']/,
    readsCode: /\bFunction\.prototype\.toString\b/,
  },
};

function wrong(value: SgNode | null | undefined): Edit | null {
  return value && !OPAQUE.test(kindOf(value)) ? replacing(value, `slightlyWrong(${value.text()})`) : null;
}

function hollowConstructor(fn: SgNode, body: SgNode): string | null {
  const statements = partsOf(body);
  // Such a constructor works through TypeScript's parameter properties, which have no body to remove.
  if (statements.length === 0 && fn.text().includes(":")) return null;
  const siblingsOfClassBody = fn.parent()?.parent()?.children() ?? [];
  const heritage = siblingsOfClassBody.find((node) => kindOf(node) === "class_heritage");
  if (!heritage?.text().startsWith("extends")) return "{}";
  // Where the call to super is all the work, its arguments are what there is to take away.
  return statements.length === 1 ? "{ super(); }" : "{ super(...arguments); }";
}

/**
 * Declarations, which are hoisted, in syntax that any build takes. A mark is a link, as tests seldom mock the call that
 * makes one.
 */
function helpersFor({ folder }: Marks): string {
  return `
;function foremanMark(id) {
  var seen = foremanMark.seen || (foremanMark.seen = {});
  if (seen[id]) return;
  seen[id] = true;
  try {
    var fs = process.getBuiltinModule ? process.getBuiltinModule("fs") : module.require("fs");
    fs.symlinkSync("mark", ${JSON.stringify(`${folder}/`)} + id);
  } catch (error) {}
}
function slightlyWrong(value, depth) {
  var type = typeof value;
  if (type === "number" || type === "bigint" || type === "string" || type === "boolean") {
    foremanMark("${MADE_WRONG}");
    return type === "boolean" ? !value : value + (type === "string" ? "x" : type === "bigint" ? BigInt(1) : 1);
  }
  if (!value || type !== "object" || depth > 4) return value;
  var inner = function (part) { return slightlyWrong(part, (depth || 0) + 1); };
  var tag = Object.prototype.toString.call(value);
  if (tag === "[object Promise]") return value.then(inner);
  if (tag === "[object Set]") return new Set(Array.from(value, inner));
  if (tag === "[object Map]") return new Map(Array.from(value, function (pair) { return [pair[0], inner(pair[1])]; }));
  if (Array.isArray(value)) return value.map(inner);
  var prototype = Object.getPrototypeOf(value);
  if (prototype && Object.getPrototypeOf(prototype)) return value;
  var copy = Object.assign(Object.create(prototype), value);
  Object.keys(copy).forEach(function (key) { copy[key] = inner(copy[key]); });
  return copy;
}
`;
}
