// Finds the JUnit reports that a command has written.

import { lstat, readFile } from "node:fs/promises";
import type { PlacedCase } from "../../ecosystems/common/junit.ts";
import { parseJunit, resultOf } from "../../ecosystems/common/junit.ts";
import type { Findings, Worktree } from "../../ecosystems/common/reader.ts";
import { listFiles } from "../../ecosystems/list-files.ts";

const ECHO_SAMPLE = 100;

/** Where Maven and Gradle copy a project's resources, among which may be reports that serve as fixtures. */
const COPIED_RESOURCE = /\/(target\/(test-)?classes|build\/resources)\//;

/**
 * Notes the XML files that are there before a command. The returned function reads the JUnit reports written
 * since, in the worktree or at `target`, except those that repeat `known` results. It gives null if there is none.
 */
export async function watchJunit(
  files: readonly string[],
  target: string,
): Promise<(worktree: Worktree, known: readonly Findings[]) => Promise<Findings[] | null>> {
  const before = await stampsOf(files);
  return async (worktree, known) => {
    // A link is not followed, as a confined command could point it at a hidden file.
    const isFolder = (await lstat(target).catch(() => null))?.isDirectory();
    const after = await stampsOf([...worktree.files, ...(isFolder ? await listFiles(target) : [target])]);
    const reports: Findings[] = [];
    for (const [file, stamp] of [...after].sort()) {
      const cases = before.get(file) === stamp ? null : parseJunit(await readFile(file, "utf8"));
      if (!cases || isEcho(cases, known)) continue;
      reports.push({ tests: cases.map((placed) => resultOf(placed, worktree, file)), unloadable: [] });
    }
    return reports.length > 0 ? reports : null;
  };
}

async function stampsOf(files: readonly string[]): Promise<Map<string, number>> {
  const stamps = new Map<string, number>();
  for (const file of files.filter((name) => name.endsWith(".xml") && !COPIED_RESOURCE.test(name))) {
    const stats = await lstat(file).catch(() => null);
    if (stats?.isFile()) stamps.set(file, stats.ctimeMs);
  }
  return stamps;
}

/** Whether an observed runner wrote this report. Each writer joins names in its own way, so only words are compared. */
function isEcho(cases: readonly PlacedCase[], known: readonly Findings[]): boolean {
  if (known.length === 0) return false;
  const words = (text: string): string => ` ${text.replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;
  const knownWords = known
    .flatMap(({ tests, unloadable }) => [...tests.map((test) => test.name), ...unloadable.map(({ file }) => file)])
    .map(words)
    .join("\n");
  // node:test lists a file without tests as a passing case, which must not come back this way.
  const sample = cases.slice(0, ECHO_SAMPLE).filter(({ found }) => !/\.[cm]?[jt]sx?$/.test(found["@name"]));
  const repeated = sample.filter(({ found }) => knownWords.includes(words(found["@name"])));
  return repeated.length * 2 >= sample.length;
}
