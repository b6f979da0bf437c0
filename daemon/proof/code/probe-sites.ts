// The places in changed functions that a probe can show to have run, and that a mutant changes.

import type { SgNode } from "@ast-grep/napi";
import type { Marks } from "../../ecosystems/common/language.ts";
import { edited, inserting, kindOf } from "../../ecosystems/common/syntax.ts";
import type { ChangedFile, ChangedFunction } from "./changed-code.ts";

export interface ProbeSite {
  /** The number of its probe. */
  id: number;
  file: ChangedFile;
  fn: ChangedFunction;
  node: SgNode;
  /** Its nodes, without those of the sites and functions in it. */
  own: SgNode[];
  /** The changed lines on which it has a word, a value or an operator. */
  lines: number[];
}

/** Each site on a changed line, and the first of each function, which shows whether that ran. */
export function probeSitesOf(files: readonly ChangedFile[]): ProbeSite[] {
  const sites = files.flatMap((file) => file.functions.flatMap((fn) => (fn.isMoved ? [] : sitesIn(file, fn))));
  return sites.map((site, id) => ({ ...site, id }));
}

function sitesIn(file: ChangedFile, fn: ChangedFunction): Omit<ProbeSite, "id">[] {
  const { language, text } = file;
  const found: { node: SgNode; own: SgNode[] }[] = [];
  const visit = (node: SgNode, outer: SgNode[]): void => {
    if (language.isInert(node)) return;
    const own = node.isNamed() && language.probe(node, "", text) ? [] : outer;
    if (own !== outer) found.push({ node, own });
    own.push(node);
    if (!(node.isNamed() && language.functions.has(kindOf(node))))
      for (const child of node.children()) visit(child, own);
  };
  visit(fn.body, []);
  const isWord = (node: SgNode): boolean => node.isLeaf() && !/^([{}()[\];,:]|else|try|finally)$/.test(node.text());
  return found.flatMap(({ node, own }, index) => {
    const all = new Set(own.filter(isWord).map((word) => word.range().start.line));
    const lines = [...all].filter((line) => file.lines.has(line));
    return lines.length > 0 || index === 0 ? { file, fn, node, own, lines } : [];
  });
}

/** The file with a probe before each of its sites. */
export function withProbes(file: ChangedFile, sites: readonly ProbeSite[], marks: Marks): string {
  const { language, text, root } = file;
  const probes = sites
    .filter((site) => site.file === file)
    .map(({ id, node }) => {
      const [before, after] = language.probe(node, language.mark(id, marks), text) ?? ["", ""];
      return { open: inserting(node.range().start.index, before), close: inserting(node.range().end.index, after) };
    });
  // Where sites meet, the inner one closes first, and all close before the next opens.
  const closing = probes.map(({ close }) => close).reverse();
  const opening = probes.map(({ open }) => open);
  return edited(text, [...closing, ...language.helpers(root, text, marks), ...opening]);
}
