// Which files are tests, or decide how tests are run.

import { isDeepStrictEqual } from "node:util";
import picomatch from "picomatch";
import { fromAll } from "./all.ts";
import { isInTestFolder } from "./common/files.ts";
import { anywhere } from "./common/patterns.ts";
import type { MixedManifest } from "./ecosystem.ts";
import { isManifest } from "./installs.ts";

const TESTS = fromAll(({ tests }) => tests);

const isTestFile = anywhere(...TESTS.flatMap(({ files }) => files));

/** Files that exist only to configure, set up or start a test runner. */
const isRunnerFile = anywhere(...TESTS.flatMap(({ runnerFiles = [] }) => runnerFiles));

/**
 * Whether a file belongs to a change's test side: tests, their fixtures and snapshots, and runner configuration.
 * `testPaths` are the user's own globs; one that names a folder covers what is in it. The name of the package `pkg`,
 * such as packages/test-utils, makes no file a test.
 */
export function isTestSide(path: string, testPaths: readonly string[], pkg?: string): boolean {
  if (isManifest(path)) return false;
  const own = pkg && path.startsWith(`${pkg}/`) ? path.slice(pkg.length + 1) : path;
  if (isInTestFolder(own) || isTestFile(own) || isRunnerFile(own)) return true;
  const globs = testPaths.filter(Boolean).flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]);
  return picomatch.isMatch(path, globs, { dot: true });
}

const TEST_NAME = /(^|[._/-])(test|spec)[._-][^/]*$|[a-z]Tests?\.\w+$|(^|\/)(tests?|__tests__)\/[^/]+$/;

const HELPER = /(^|\/)(__init__|conftest|setup|helpers?|utils?)\.\w+$|\.(json|md|txt|snap|ya?ml|toml)$/;

/** Whether a file holds tests, and not what they use. */
export function holdsTests(file: string): boolean {
  return TEST_NAME.test(file) && !HELPER.test(file) && isTestSide(file, []);
}

const RUNNER_PARTS = [
  { matches: isRunnerFile, part: (text: string): unknown => text },
  ...TESTS.flatMap(({ runnerParts = [] }) => runnerParts.map(([glob, part]) => ({ matches: anywhere(glob), part }))),
];

/** Whether `changesRunnerConfig` can be true of this file, without reading it. */
export function mayHoldRunnerConfig(path: string): boolean {
  return RUNNER_PARTS.some(({ matches }) => matches(path));
}

/** Whether a file's change can alter which tests run, or how they are judged. Null stands for no file. */
export function changesRunnerConfig(path: string, before: string | null, after: string | null): boolean {
  const part = RUNNER_PARTS.find(({ matches }) => matches(path))?.part;
  if (!part || before === after) return false;
  try {
    return !isDeepStrictEqual(part(before ?? ""), part(after ?? ""));
  } catch {
    return true;
  }
}

export function mixedManifestAt(path: string): MixedManifest | undefined {
  return TESTS.find(({ mixedManifest }) => mixedManifest && `/${path}`.endsWith(`/${mixedManifest.name}`))
    ?.mixedManifest;
}

export function mayHoldInlineTests(path: string): boolean {
  return TESTS.some(({ inline }) => inline?.file.test(path));
}

/** Whether a change touches tests that live inside a source file, and so cannot be split from it. */
export function changesInlineTests(path: string, before: string | null, after: string | null): boolean {
  const testsIn = (text: string | null): string =>
    inlineTests(path, text ?? "")
      .join("")
      .replace(/\s+/g, "");
  return testsIn(before) !== testsIn(after);
}

/** Whether all that those tests held is still there, in its order. */
export function keepsInlineTests(path: string, before: string | null, after: string | null): boolean {
  const old = inlineTests(path, before ?? "");
  const now = inlineTests(path, after ?? "");
  return now.reduce((kept, piece) => kept + Number(piece === old[kept]), 0) === old.length;
}

function inlineTests(path: string, text: string): string[] {
  return TESTS.flatMap(({ inline }) => (inline?.file.test(path) ? inline.piecesOf(text) : []));
}
