// What can be told of a source file without running it.

import type { SgNode } from "@ast-grep/napi";

export interface Source {
  files: RegExp;
  /** Comments that switch a check off. Each is tried on one line. */
  silencers?: {
    wholeFile: RegExp;
    /** Later in the file, this ends what `wholeFile` began. */
    resumes?: RegExp;
    oneLine: RegExp;
  };
  /** Why a text does not parse; null if it does. */
  syntaxError?(path: string, text: string): Promise<string | null>;
  /** Or a command that fails, and says why, if the file after it does not parse. */
  parseCommand?: string;
  /** What a file imports from the project itself. `paths` are the files of a tree that has it. */
  importsIn?(path: string, root: SgNode, paths: readonly string[]): Import[];
}

export interface Import {
  /** As it is written. */
  name: string;
  line: number;
  /** The file that it would be, if a build made it. */
  target: string;
  /** Whether a tree with these files has it. */
  isIn(paths: ReadonlySet<string>): boolean;
  /** It may well come from elsewhere, so it counts only if the project had it before. */
  isUncertain?: boolean;
}

/** The nodes of these kinds, at any depth. */
export function nodesOf(root: SgNode, ...kinds: string[]): SgNode[] {
  return root.findAll({ rule: { any: kinds.map((kind) => ({ kind })) } });
}
