// One file, as the checks of depth alter it.

import type { Filler } from "../../daemon/ecosystems/common/language.ts";
import { edited } from "../../daemon/ecosystems/common/syntax.ts";
import { hollowEdits } from "../../daemon/proof/code/bodies.ts";
import { compare } from "../../daemon/proof/code/changed-code.ts";

/** Null if no function changed. */
export async function hollowOut(path: string, before: string | null, text: string, filler: Filler) {
  const [file] = await compare([{ path, before: before ?? "", text }]);
  const edits = file ? hollowEdits(file, filler) : [];
  if (!file || edits.length === 0) return null;
  return file.language.unchecked?.(path, edited(text, edits)) ?? edited(text, edits);
}
