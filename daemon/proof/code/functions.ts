// A file's functions, and when two of them are the same.

import type { SgNode } from "@ast-grep/napi";
import { grouped } from "../../../shared/util/lists.ts";
import type { Language } from "../../ecosystems/common/language.ts";
import { nodesOf } from "../../ecosystems/common/source.ts";
import { field, kindOf } from "../../ecosystems/common/syntax.ts";

export class FoundFunction {
  /** Its qualified name. */
  readonly scope: string;
  readonly text: string;
  #shape: string | undefined;

  constructor(
    readonly node: SgNode,
    private readonly language: Language,
  ) {
    this.scope = [node, ...node.ancestors()].map(partOfScope).reverse().join("");
    this.text = node.text();
  }

  /** Equal for two functions with the same code, their inner functions aside. It is slow to make. */
  get shape(): string {
    this.#shape ??= shapeOf(this.node.children(), this.language);
    return this.#shape;
  }
}

/** A file's functions, in the order of its text. */
export function functionsOf(root: SgNode, language: Language): FoundFunction[] {
  return nodesOf(root, ...language.functions).map((node) => new FoundFunction(node, language));
}

/** Gives a test of whether one of these functions has another's qualified name and code. */
export function twinAmong(functions: readonly FoundFunction[]): (other: FoundFunction) => boolean {
  const byScope = grouped(functions, ({ scope }) => scope);
  return (other) => {
    const namesakes = byScope.get(other.scope) ?? [];
    return namesakes.some(({ text }) => text === other.text) || namesakes.some(({ shape }) => shape === other.shape);
  };
}

function partOfScope(node: SgNode): string {
  const name = field(node, "name") ?? field(node, "key") ?? field(node, "left") ?? field(node, "property");
  return name ? `/${name.text().replace(/["'\s]/g, "")}` : "";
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
