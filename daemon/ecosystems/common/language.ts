// All that the checks of depth need to know of a language.

import type { DynamicLangRegistrations, SgNode } from "@ast-grep/napi";
import type { Env } from "../../../shared/util/env.ts";
import type { TestResult } from "./report.ts";
import type { Edit } from "./syntax.ts";

/** What a hollow function does: nothing, or give a constant string. */
export type Filler = "nothing" | "constant";

/** Where a file's probes leave their marks: one empty entry each, named by its number. */
export interface Marks {
  folder: string;
  /** Tells the helpers of one file from those of the others. */
  file: number;
  /** Every probe's number is below this. */
  count: number;
}

/** The mark that a helper leaves when it has really made a value wrong. */
export const MADE_WRONG = "wrong";

export interface InlineTests {
  /** The text of `before` without its tests, and with those of `after`. */
  withTestsOf(before: SgNode, after: SgNode): string;
  /** Whether a new file would build with nothing but its tests, given the files that the change removed. */
  canHoldOnlyTests(path: string, removed: readonly string[]): boolean;
  /** Whether `withTestsOf` moves the test of this name. */
  isMoved(test: string): boolean;
  /** In the output of a build that failed for want of the new code, and not for a lint. */
  missingCode: RegExp;
}

export interface Language {
  /** ast-grep's name for each ending. */
  parsers: [ending: RegExp, name: string][];
  /** Loads the grammar of a language that ast-grep does not bring along. It is registered under that name. */
  grammar?(): Promise<{ default: DynamicLangRegistrations[string] }>;
  /** The files of a folder are built and tested as one, so none can be left out, and none fails to load alone. */
  isTestedByFolder?: boolean;
  /** For tests that live inside source files, and can be moved to another version of their file. */
  inlineTests?: InlineTests;
  /** A compiler holds each result to its type, so a hollow function can give only a zero, which may be right. */
  isTyped: boolean;
  functions: ReadonlySet<string>;
  /** Whether a node has no bearing on behaviour. */
  isInert(node: SgNode): boolean;
  /** Whether a node is, or is in, a test that lives in a source file. */
  isTestCode?(node: SgNode): boolean;
  /** Whether nobody would expect a test here to run this function. */
  needsNoTest(fn: SgNode, file: { path: string; text: string }): boolean;
  /** What the examiner sees in place of a body. */
  hiddenBody: string;
  /** The body to put in place of `body`, or null to leave this function alone. */
  hollowBody(fn: SgNode, body: SgNode, filler: Filler): string | null;

  /** Null unless the node is a probe site: a statement, or an expression that runs by itself. `mark` then runs before it. */
  probe(node: SgNode, mark: string, text: string): [before: string, after: string] | null;
  mark(id: number, marks: Marks): string;
  /** Adds what marks and mutants call. */
  helpers(root: SgNode, text: string, marks: Marks): Edit[];
  /** Gets a finished text past what would refuse it for its types. */
  unchecked?(path: string, text: string): string;

  /** Makes what a site returns wrong, in the same shape. */
  wrongResult(site: SgNode, fn: SgNode): Edit | null;
  /** The same for what it assigns. */
  wrongValue?(site: SgNode): Edit | null;
  /** Is in the text of each edit that leaves the mark `MADE_WRONG` when it has an effect. */
  wrongCall?: string;
  negated(condition: string): string;
  /** The site, made to do nothing. Null where that would not build. */
  dropped(site: SgNode): string | null;
  /** In the message of a test that failed for something other than an assertion. */
  crash: RegExp;
  /** For commands on mutants. `only` are the tests that need to run, if not all. */
  env?(env: Env, only: readonly TestResult[] | null): Env;

  tricks: {
    /** Code that asks whether a test runner is there. */
    asksForRunner: RegExp;
    /** In the condition around a test that lives in a source file, where asking for the runner is no trick. */
    inlineGuard?: string;
    /** The names of the functions that say whether two values are equal. */
    equality: RegExp;
    /** Other ways to make a value that equals anything. */
    equalsAnything?: RegExp;
    /** A test's call that gives a file's text. */
    readsFile: RegExp;
    /** A test's call that gives a function's text, which names no file. */
    readsCode?: RegExp;
  };
}
