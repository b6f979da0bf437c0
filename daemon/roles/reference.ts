// The project's files that a role is shown unasked: its instructions for agents, a card's files, a test to imitate.

import path from "node:path";
import { clip } from "../../shared/util/text.ts";
import { compose, tag } from "../agents/prompt-text.ts";
import type { ProjectFiles } from "../ecosystems/common/files.ts";
import { foldersAbove, inPackage, inRepo } from "../ecosystems/common/folders.ts";
import { holdsTests } from "../ecosystems/test-files.ts";

const GUIDES = ["AGENTS.md", "CLAUDE.md"];
const GUIDES_CHARACTERS = 24_000;
const FILES_CHARACTERS = 32_000;
const SHOWN_FILES = 12;
const SAMPLE_CHARACTERS = 3000;

/** For an executor. `named` are its card's files, relative to the package. */
export async function referenceFor(files: ProjectFiles, named: readonly string[], pkg = "."): Promise<string> {
  const expected = [...new Set(named.map((file) => inRepo(pkg, file)))].slice(0, SHOWN_FILES);
  const shown: string[] = [];
  let room = FILES_CHARACTERS;
  for (const file of expected.filter((one) => files.paths.includes(one))) {
    const text = await files.read(file);
    // A part of a file would pass for the whole.
    const fits = text.length <= room && !text.includes("\0");
    if (fits) room -= text.length;
    shown.push(tag("file", fits ? text : "(Too long to show here. Read what you need of it.)", inPackage(pkg, file)));
  }
  const hasTests = expected.some((file) => holdsTests(file) && files.paths.includes(file));
  return compose(
    await guidesFor(files, [pkg, ...expected.map((file) => path.dirname(file))], pkg),
    ...shown,
    !hasTests && (await testToImitate(files, expected, pkg)),
  );
}

/** Empty where there is none for work on these files. */
export async function testToImitate(files: ProjectFiles, near: readonly string[], pkg?: string): Promise<string> {
  const sample = nearestTest(files, near);
  return sample
    ? tag("test_to_imitate", clip(await files.read(sample), SAMPLE_CHARACTERS), inPackage(pkg, sample))
    : "";
}

/** Those of these folders and of the ones above them, the outermost first, as a nearer one outranks it. */
export async function guidesFor(files: ProjectFiles, folders: readonly string[], pkg: string): Promise<string> {
  const found = [...new Set(folders.flatMap((folder) => [folder, ...foldersAbove(folder)].reverse()))]
    .flatMap((folder) => GUIDES.map((name) => path.join(folder, name)))
    .filter((file) => files.paths.includes(file));
  // Many projects keep one as a copy of the other.
  const byText = new Map<string, string>();
  for (const file of found) {
    const text = await files.read(file);
    if (!byText.has(text)) byText.set(text, file);
  }
  const limit = GUIDES_CHARACTERS / byText.size;
  return compose(...[...byText].map(([text, file]) => tag("file", clip(text, limit), inPackage(pkg, file))));
}

/** The test in the same language whose path shares the most words with the card's files. */
function nearestTest(files: ProjectFiles, expected: readonly string[]): string | undefined {
  const wordsOf = (file: string): string[] => file.split(/[/._-]|(?=Tests?\.)/);
  const words = new Set(expected.flatMap(wordsOf));
  const extensions = new Set(expected.map((file) => path.extname(file)));
  const scoreOf = (file: string): number => wordsOf(file).reduce((sum, word) => sum + (words.has(word) ? 1 : -0.1), 0);
  const tests = files.paths.filter((file) => extensions.has(path.extname(file)) && holdsTests(file));
  return tests.reduce<string | undefined>(
    (best, file) => (best && scoreOf(best) >= scoreOf(file) ? best : file),
    undefined,
  );
}
