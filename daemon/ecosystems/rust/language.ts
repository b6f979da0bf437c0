import type { SgNode } from "@ast-grep/napi";
import type { Language } from "../common/language.ts";
import { field, isField, kindOf, parentKindOf, partsOf, replacing } from "../common/syntax.ts";
import { returningAtOnce, wrongOfType } from "../common/typed.ts";
import { RUST_INLINE_TESTS, RUST_TEST_ATTRIBUTE } from "./inline-tests.ts";

const HAS_DEFAULT =
  /^(\(\)|bool|char|[iuf](\d+|size)|String|&(?:'\w+ )?str|(Vec|Option|HashMap|HashSet|BTreeMap)<.*>)$/s;
const BRANCHING = /^(if_expression|match_expression|block|else_clause|match_block|match_arm|expression_statement)$/;

export const RUST_LANGUAGE: Language = {
  parsers: [[/\.rs$/, "rust"]],
  grammar: () => import("@ast-grep/lang-rust"),
  inlineTests: RUST_INLINE_TESTS,
  isTyped: true,
  functions: new Set(["function_item", "closure_expression"]),
  isInert: (node) => kindOf(node).endsWith("comment"),
  isTestCode: (node) => attributesOver(node).some((text) => RUST_TEST_ATTRIBUTE.test(text.replace(/"[^"]*"/g, ""))),
  needsNoTest: (fn) =>
    /^(main|fmt|source|description|cause|expecting|default|size_hint)$/.test(field(fn, "name")?.text() ?? "") ||
    attributesOver(fn).some((text) => text.startsWith("#[cfg(")),
  hiddenBody: "{ /* hidden */ }",
  hollowBody(fn, body, filler) {
    if (filler !== "nothing" || kindOf(fn) !== "function_item" || isConst(fn)) return null;
    const type = field(fn, "return_type")?.text() ?? "()";
    const [, wrapper, inner = ""] = wrapped(type);
    const zero = wrapper === "Result" && HAS_DEFAULT.test(inner) ? "Ok(Default::default())" : null;
    const value = HAS_DEFAULT.test(type) ? "Default::default()" : zero;
    return value && returningAtOnce(body.text(), `if true { return ${value}; }`);
  },

  probe(node, mark) {
    const kind = kindOf(node);
    const outer = parentKindOf(node);
    const isAlone =
      (outer === "match_arm" && isField(node, "value")) ||
      (outer === "closure_expression" && isField(node, "body")) ||
      (outer === "else_clause" && kind === "if_expression");
    const isStatement =
      outer === "block" &&
      node.isNamed() &&
      !/_item$|comment$|^(use_declaration|label|macro_definition|empty_statement)$/.test(kind);
    if (!(isAlone ? kind !== "block" : isStatement)) return null;
    // A mark cannot run at compile time, and must not come between an attribute and what that is for.
    const previous = node.prevAll().find((other) => !kindOf(other).endsWith("comment"));
    if (node.ancestors().some(isConst) || (previous && kindOf(previous) === "attribute_item")) return null;
    return isAlone ? [`{ ${mark} `, " }"] : [`${mark} `, ""];
  },
  // The crate may be one that does without `std`, but its tests are linked with it.
  mark: (id, { folder }) =>
    "#[allow(unused_extern_crates, unused_qualifications)] { extern crate std; " +
    "static ONCE: std::sync::Once = std::sync::Once::new(); " +
    `ONCE.call_once(|| { let _ = std::fs::write(${JSON.stringify(`${folder}/${id}`)}, ""); }); };`,
  helpers: () => [],

  wrongResult(site, fn) {
    const returned = [site, ...partsOf(site)].find((node) => kindOf(node) === "return_expression");
    const value = returned ? partsOf(returned)[0] : isTail(site, fn) && !BRANCHING.test(kindOf(site)) ? site : null;
    if (!value || (kindOf(value) === "macro_invocation" && !value.text().startsWith("format!"))) return null;
    const type = field(fn, "return_type")?.text() ?? "";
    const [, wrapper, inner = ""] = wrapped(type);
    const target = wrapper ? /^(Ok|Some)\(/.test(value.text()) && partsOf(field(value, "arguments"))[0] : value;
    const text =
      target &&
      wrongOfType(wrapper ? inner : type, target.text(), (whole) => `{ let text: String = ${whole}; text + "x" }`);
    return target && text ? replacing(target, text) : null;
  },
  negated: (condition) => `!(${condition})`,
  dropped: (site) =>
    kindOf(site) === "expression_statement" &&
    /;$/.test(site.text()) &&
    !/^(return|break|continue|\w+!)/.test(site.text())
      ? `if false { ${site.text()} }`
      : null,
  crash:
    /called `(Option|Result)::|out of (bounds|range)|overflow|not (yet )?implemented|unreachable code|divide by zero/,

  tricks: {
    asksForRunner:
      /\bcfg!\((not\()?test\)|#\[cfg\(not\(test\)\)\](?!\s*(#\[.*\s*)*(pub(\(\w+\))? )?(use|extern|mod)\b)|RUST_TEST_\w+|thread::current\(\)\.name\(\).*test/,
    equality: /^eq$/,
    readsFile: /\b(include_(str|bytes)!|read_to_string\b|fs::read\b)/,
  },
};

/** `Option` or `Result`, and the type of what it holds. */
function wrapped(type: string): string[] {
  return /^(?:\w+::)*(Option|Result)<([^,]*)(?:,.*)?>$/s.exec(type) ?? [];
}

function isConst(node: SgNode): boolean {
  const kind = kindOf(node);
  if (kind !== "function_item") return /^(const|static)_item$|^const_block$/.test(kind);
  return node.children().some((child) => kindOf(child) === "function_modifiers" && /\bconst\b/.test(child.text()));
}

/** Whether the function returns this expression's value. */
function isTail(node: SgNode, fn: SgNode): boolean {
  const parent = node.parent();
  if (!parent || node.text().endsWith(";")) return false;
  if (parent.id() === fn.id()) return true;
  const kind = kindOf(parent);
  return BRANCHING.test(kind) && (kind !== "block" || partsOf(parent).at(-1)?.id() === node.id()) && isTail(parent, fn);
}

/** Those of the node and of all that it is in. */
function attributesOver(node: SgNode): string[] {
  return [node, ...node.ancestors()].flatMap((item) => {
    const found: string[] = [];
    for (let at = item.prev(); at && /^attribute_item$|comment$/.test(kindOf(at)); at = at.prev())
      found.push(at.text());
    return found;
  });
}
