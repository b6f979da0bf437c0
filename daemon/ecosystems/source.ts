import { fromAll } from "./all.ts";
import type { Import, Source } from "./common/source.ts";
import { languageOf, parseAs } from "./languages.ts";

const SOURCES = fromAll(({ source }) => source);

export function sourceOf(path: string): Source | undefined {
  return SOURCES.find(({ files }) => files.test(path));
}

/** What a file imports from the project itself. `paths` are the files of a tree that has it. */
export async function importsIn(path: string, text: string, paths: readonly string[]): Promise<Import[]> {
  const language = languageOf(path);
  const read = sourceOf(path)?.importsIn;
  return language && read ? read(path, await parseAs(language, path, text), paths) : [];
}
