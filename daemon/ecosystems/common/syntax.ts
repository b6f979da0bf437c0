import type { SgNode } from "@ast-grep/napi";

export function kindOf(node: SgNode): string {
  return String(node.kind());
}

export function field(node: SgNode, name: string): SgNode | null {
  return node.field(name as never);
}

export function parentKindOf(node: SgNode): string {
  const parent = node.parent();
  return parent ? kindOf(parent) : "";
}

/** Whether a node is what its parent holds under one of these names. */
export function isField(node: SgNode, ...names: string[]): boolean {
  const parent = node.parent();
  return parent !== null && names.some((name) => field(parent, name)?.id() === node.id());
}

/** Its children, without punctuation and comments. */
export function partsOf(node: SgNode | null): SgNode[] {
  return node?.children().filter((child) => child.isNamed() && !kindOf(child).endsWith("comment")) ?? [];
}

export interface Edit {
  from: number;
  to: number;
  text: string;
}

export function replacing(node: SgNode, text: string): Edit {
  const { start, end } = node.range();
  return { from: start.index, to: end.index, text };
}

export function inserting(at: number, text: string): Edit {
  return { from: at, to: at, text };
}

/** The edits must not overlap. Those at one place keep their order. */
export function edited(text: string, edits: readonly Edit[]): string {
  return edits
    .toSorted((a, b) => a.from - b.from || a.to - b.to)
    .reduceRight((rest, edit) => rest.slice(0, edit.from) + edit.text + rest.slice(edit.to), text);
}

/** The innermost one at this place in the text. */
export function nodeAt(node: SgNode, index: number): SgNode {
  const inner = node.children().find((child) => child.range().start.index <= index && index < child.range().end.index);
  return inner ? nodeAt(inner, index) : node;
}
