// A file's functions, and when two of them are the same.

import type { SgNode } from "@ast-grep/napi";
import type { Language } from "../../ecosystems/common/language.ts";
import { field, kindOf } from "../../ecosystems/common/syntax.ts";

export interface FoundFunction {
  node: SgNode;
  /** Its qualified name. */
  scope: string;
  /** Equal for two functions with the same qualified name and the same code, their inner functions aside. */
  identity: string;
}

/** A file's functions, in the order of its text. */
export function functionsOf(root: SgNode, language: Language): FoundFunction[] {
  const found: FoundFunction[] = [];
  const visit = (node: SgNode, outerScope: string): void => {
    const children = node.children();
    if (children.length === 0) return;
    const name = field(node, "name") ?? field(node, "key") ?? field(node, "left") ?? field(node, "property");
    const scope = name ? `${outerScope}/${name.text().replace(/["'\s]/g, "")}` : outerScope;
    if (node.isNamed() && language.functions.has(kindOf(node)))
      found.push({ node, scope, identity: `${scope} ${shapeOf(children, language)}` });
    for (const child of children) visit(child, scope);
  };
  visit(root, "");
  return found;
}

const PUNCTUATION = new Set([";", "(", ")", '"', "'", "string_end"]);
const CLOSERS = new Set([")", "]", "}"]);
const WRAPPERS = new Set(["parenthesized_expression", "formal_parameters", "required_parameter"]);
const TEXT_WITH_PARTS = new Set(["string_content", "format_specifier", "interpreted_string_literal"]);

/** The syntax of some nodes, without what a formatter may change: spacing, quotes, brackets and trailing commas. */
function shapeOf(nodes: readonly SgNode[], language: Language): string {
  const active = nodes.filter((node) => !language.isInert(node));
  const shapes = active.map((node, index) => {
    const kind = kindOf(node);
    const next = active[index + 1];
    if (PUNCTUATION.has(kind) || (kind === "," && (!next || CLOSERS.has(kindOf(next))))) return "";
    if (node.isNamed() && language.functions.has(kind)) return "<function>";
    if (kind === "string_start") return node.text().replace(/["']/g, "");
    if (kind === "jsx_text") return node.text().trim().replace(/\s+/g, " ");
    if (node.isLeaf() || TEXT_WITH_PARTS.has(kind)) return JSON.stringify(node.text());
    const inner = shapeOf(node.children(), language);
    return WRAPPERS.has(kind) ? inner : `${kind}(${inner})`;
  });
  return shapes.join("");
}
