// The changed functions with other bodies: hollow for the proof, or hidden from the examiner.

import type { Filler } from "../../ecosystems/common/language.ts";
import { type Edit, edited, replacing } from "../../ecosystems/common/syntax.ts";
import type { ChangedFile, ChangedFunction } from "./changed-code.ts";

/** One for each function that can be hollowed. */
export function hollowEdits(file: ChangedFile, filler: Filler): Edit[] {
  return bodyEdits(file, ({ node, body }) => file.language.hollowBody(node, body, filler));
}

export interface HollowFile {
  file: ChangedFile;
  edits: Edit[];
}

/** The files that have a function which can be hollowed. */
export function hollowFiles(files: readonly ChangedFile[], filler: Filler): HollowFile[] {
  return files.map((file) => ({ file, edits: hollowEdits(file, filler) })).filter(({ edits }) => edits.length > 0);
}

export function hollowTexts(files: readonly HollowFile[]): [ChangedFile, string][] {
  return files.map(({ file, edits }) => [file, edited(file.text, edits)]);
}

export function withHiddenBodies(file: ChangedFile): string {
  return edited(
    file.text,
    bodyEdits(file, () => file.language.hiddenBody),
  );
}

function bodyEdits({ functions }: ChangedFile, bodyFor: (fn: ChangedFunction) => string | null): Edit[] {
  const edits: Edit[] = [];
  for (const fn of functions) {
    // Outer functions come first, and take their inner ones with them.
    const text = fn.body.range().start.index < (edits.at(-1)?.to ?? 0) ? null : bodyFor(fn);
    if (text !== null) edits.push(replacing(fn.body, text));
  }
  return edits;
}
