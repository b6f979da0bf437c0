// A gate for a change that came with none: the project's own runner, on the test files that the change touches.

import path from "node:path";
import { shellWord } from "../../shared/util/text.ts";
import { simpleCommands } from "../host/shell-words.ts";
import { filesAt } from "../workspaces/project/files.ts";
import { inPackage } from "../workspaces/project/monorepo.ts";
import { type ProjectFiles, readManifest, within } from "../workspaces/project/part.ts";
import type { Project } from "../workspaces/project/project.ts";
import { holdsTests } from "../workspaces/project/test-files.ts";

const NODE_RUNNER = /^(vitest|jest|_?mocha|ava|tap)$/;

/** The test files among `changed`, which are paths in the repository, and a command that runs them at this commit. */
export async function gateForTests(
  { repo, sweep, package: pkg = "." }: Project,
  commit: string,
  changed: readonly string[],
): Promise<{ tests: string[]; gate: string | null }> {
  const files = within(await filesAt(repo, commit), pkg);
  const tests = changed
    .map((file) => inPackage(pkg, file))
    .filter((file) => files.paths.includes(file) && holdsTests(file));
  return { tests, gate: tests.length > 0 ? await gateFromTests(files, tests, sweep) : null };
}

/** `tests` and `files` are those of the folder in which `sweep` runs. Where the runner is not known, it is the sweep. */
export async function gateFromTests(
  files: ProjectFiles,
  tests: readonly string[],
  sweep: string | null,
): Promise<string | null> {
  const words = (items: readonly string[]): string => [...new Set(items)].map(shellWord).join(" ");
  const are = (kind: RegExp): boolean => tests.every((file) => kind.test(file));
  const names = tests.map((file) => path.parse(file).name);
  if (are(/\.[cm]?[jt]sx?$/)) {
    const runner = await nodeRunner(files);
    const fallback = sweep ? null : "node --test";
    return (runner ?? fallback) ? `${runner ?? fallback} ${words(tests)}` : sweep;
  }
  if (!sweep || /[;&|(]/.test(sweep)) return sweep;
  const python = /^(\S*python\S* -m (pytest|unittest)|pytest)\b/.exec(sweep)?.[0];
  if (python && are(/\.py$/)) return `${python} ${words(tests)}`;
  if (sweep.startsWith("go test") && are(/\.go$/))
    return `go test ${words(tests.map((file) => `./${path.dirname(file)}`))}`;
  if (sweep.startsWith("cargo test") && are(/(^|\/)tests\/[^/]+\.rs$/))
    return [sweep, ...names.map((name) => `--test ${shellWord(name)}`)].join(" ");
  if (/^\S*mvnw? /.test(sweep))
    return `${sweep} ${shellWord(`-Dtest=${names.join(",")}`)} -Dsurefire.failIfNoSpecifiedTests=false`;
  return sweep;
}

/** The runner's call in the test script, with its options and without the files that it names. */
async function nodeRunner(files: ProjectFiles): Promise<string | null> {
  const script = await readManifest(files, "package.json", (text) => String(JSON.parse(text).scripts?.test ?? ""));
  for (const command of simpleCommands(script ?? "")) {
    const at = command.findIndex(
      (word, index) =>
        NODE_RUNNER.test(word) ||
        (/^(node|tsx|bun)$/.test(word) && command.slice(index).some((arg) => /^(--)?test$/.test(arg))),
    );
    if (at < 0) continue;
    const call = command.slice(at);
    const isValue = (index: number): boolean =>
      /^(-r|-c|--(require|import|loader|config|file|dir|root))$/.test(call[index - 1] ?? "");
    const namesTests = (word: string): boolean =>
      !word.startsWith("-") &&
      (word.includes("*") || files.paths.some((file) => `${file}/`.startsWith(path.join(word, "/"))));
    const isVerb = (index: number): boolean => index === 0 || (index === 1 && call[0] === "bun");
    return call
      .filter((word, index) => isVerb(index) || isValue(index) || !namesTests(word))
      .map(shellWord)
      .join(" ");
  }
  return null;
}
