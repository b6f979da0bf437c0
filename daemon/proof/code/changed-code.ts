// What a change did to the source's functions, in the languages that Foreman can read.

import type { SgNode } from "@ast-grep/napi";
import type { Language } from "../../ecosystems/common/language.ts";
import { field, kindOf } from "../../ecosystems/common/syntax.ts";
import { languageOf, parseAs } from "../../ecosystems/languages.ts";
import type { Change, Entry, Overlay, Repo } from "../../git/repo.ts";
import { functionsOf, twinAmong } from "./functions.ts";

/** A larger file was written by a program. */
const LARGEST_CHARACTERS = 1_000_000;

/** New, or different in more than its layout, comments and types. */
export interface ChangedFunction {
  node: SgNode;
  body: SgNode;
  name: string;
  /** It is in another function, and so a part of that one. */
  isInner: boolean;
  /** The file had no function of its name. */
  isNew: boolean;
  /** The same code was in another of the changed files. */
  isMoved: boolean;
}

export interface ChangedFile {
  path: string;
  mode?: string;
  language: Language;
  before: string;
  text: string;
  root: SgNode;
  /** Counted from 0. */
  lines: ReadonlySet<number>;
  /** In the order of the text, so an outer one comes before those in it. */
  functions: ChangedFunction[];
  addsFunction: boolean;
}

export async function changedFiles(repo: Repo, changes: readonly Change[]): Promise<ChangedFile[]> {
  const versions: Versions[] = [];
  for (const change of changes.filter(({ path, after }) => languageOf(path) && after?.mode !== "120000")) {
    const [before, text] = await Promise.all([repo.text(change.before), repo.text(change.after)]);
    // Bytes that are not UTF-8 would not survive an edit.
    if ((text ?? "").length > LARGEST_CHARACTERS || text?.includes("\uFFFD")) continue;
    const lines = before !== null && text !== null ? await repo.addedLines(change) : undefined;
    versions.push({ path: change.path, mode: change.after?.mode, before: before ?? "", text: text ?? "", lines });
  }
  return compare(versions);
}

/** A file before and after. Without `lines`, all of them are new. */
export type Versions = Pick<ChangedFile, "path" | "mode" | "before" | "text"> & { lines?: readonly number[] };

export async function compare(versions: readonly Versions[]): Promise<ChangedFile[]> {
  const parsed = [];
  for (const file of versions) {
    const language = languageOf(file.path);
    if (language)
      parsed.push({ ...file, language, old: functionsOf(await parseAs(language, file.path, file.before), language) });
  }
  const wasAnywhere = twinAmong(parsed.flatMap(({ old }) => old));
  const files: ChangedFile[] = [];
  for (const { old, lines, ...file } of parsed.filter(({ text }) => text)) {
    const { language, path, text } = file;
    const root = await parseAs(language, path, text);
    const isInner = (node: SgNode): boolean => node.ancestors().some((outer) => language.functions.has(kindOf(outer)));
    const wasHere = twinAmong(old);
    const all = functionsOf(root, language);
    const functions = all.flatMap((found) => {
      const { node, scope } = found;
      const body = field(node, "body");
      if (wasHere(found) || !body || language.isTestCode?.(node)) return [];
      const name = field(node, "name")?.text() ?? (scope.split("/").at(-1) || "a function");
      return {
        node,
        body,
        name,
        isInner: isInner(node),
        isNew: !old.some((one) => one.scope === scope),
        isMoved: wasAnywhere(found),
      };
    });
    const outerNames = (found: typeof all): string[] =>
      found.filter(({ node }) => !isInner(node) && !language.isTestCode?.(node)).map(({ scope }) => scope);
    const [was, is] = functions.length > 0 ? [outerNames(old), outerNames(all)] : [[], []];
    files.push({
      ...file,
      root,
      functions,
      lines: new Set(lines ?? text.split("\n").keys()),
      addsFunction: is.length > was.length || is.some((name) => !was.includes(name)),
    });
  }
  return files;
}

/** Puts these texts in the place of their files. */
export async function overlayOf(repo: Repo, texts: readonly (readonly [ChangedFile, string])[]): Promise<Overlay> {
  const overlay = new Map<string, Entry>();
  for (const [{ path, mode, language }, text] of texts)
    overlay.set(path, await repo.store(language.unchecked?.(path, text) ?? text, mode));
  return overlay;
}

/** Whether a program wrote the file, by its name or by what it says at its start. */
export function isGenerated(path: string, text: string): boolean {
  const says =
    /@generated|\b(auto(matically|-)? ?generated|code generated|generated (by|with|from|file))\b|do not edit/i;
  return (
    /(^|[/._])(_*generated_*|gen)[./]|\.min\.js$|(^|\/)(dist|vendor)\//.test(path) || says.test(text.slice(0, 1000))
  );
}
