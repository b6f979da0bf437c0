// The depth of a change to no function: a constant, a table, a style sheet. Its tests may fail without it, and still
// show nothing of what it does.

import path from "node:path";
import type { SgNode } from "@ast-grep/napi";
import { some } from "../../../shared/util/text.ts";
import type { Edit } from "../../ecosystems/common/syntax.ts";
import { edited, isField, kindOf, replacing } from "../../ecosystems/common/syntax.ts";
import { isOtherCode, languageOf } from "../../ecosystems/languages.ts";
import type { ChangedFile } from "../code/changed-code.ts";
import { changedFiles } from "../code/changed-code.ts";
import type { DepthRuns } from "../depth-runs.ts";
import { pathsOf } from "../sides.ts";

/** Only something else gives these a meaning: a browser, a database, or a program that Foreman cannot read. */
const INTERPRETED = /\.(css|s[ac]ss|less|styl|html?|hbs|ejs|njk|jinja2?|erb|astro|sql)$/;
const IMPORTED = /\b(import|from|require)\s*\(?\s*["'][^"'?]*["']/g;
const USES_THE_TEXT = /getComputedStyle|toHaveCSS|\bpage\.|\b(JSDOM|render\w*|compile\w*|exec(ute\w*)?|query)\(/;
const REPLACES_A_VALUE = /mock|patch|stub|spy|setattr|override|defineProperty|\w\.\w+\s*=[^=>]/i;

const NUMBER = /^(number|integer|float|(int|integer|decimal_integer|float)_literal)$/;
const TEXT = /^(string|(interpreted_)?string_literal)$/;
const TRUTHS: Record<string, string | undefined> = { true: "false", false: "true", True: "False", False: "True" };

/** Why the change cannot be `proven`, if its witnesses only read it as text, or do not notice its values being wrong. */
export async function checkWithoutFunctions(
  runs: DepthRuns,
  changed: readonly ChangedFile[],
): Promise<string | undefined> {
  const { runner, sides } = runs.input;
  const tests = await changedFiles(runner.repo, sides.tests);
  const written = tests
    .map(({ text, lines }) =>
      text
        .split("\n")
        .filter((_, line) => lines.has(line))
        .join("\n"),
    )
    .join("\n");

  const code = pathsOf(sides.source).filter((file) => INTERPRETED.test(file) || isOtherCode(file) || languageOf(file));
  const namesAsFile = (line: string, file: string): boolean => line.replace(IMPORTED, "").includes(path.basename(file));
  const isRead = (file: string): boolean =>
    tests.some(
      ({ text, language }) =>
        language.tricks.readsFile.test(text) && text.split("\n").some((line) => namesAsFile(line, file)),
    );
  if (code.length > 0 && code.every(isRead) && !USES_THE_TEXT.test(written))
    return `The new tests read ${some(code)} as text, which does not show what it does.`;

  const wrong = changed
    .map((file) => [file, edited(file.text, wrongValuesIn(file, file.root))] as const)
    .filter(([file, text]) => text !== file.text);
  if (wrong.length === 0 || !REPLACES_A_VALUE.test(written)) return undefined;
  const { result } = await runs.gate("gate with wrong values", () => wrong, { isWhole: true });
  const files = some(wrong.map(([file]) => file.path));
  return runs.passes(result) ? `The new tests still pass when the new values in ${files} are wrong.` : undefined;
}

/** For each number, text and truth on a changed line. Keys and imports stay, as the file must still load. */
function wrongValuesIn(file: ChangedFile, node: SgNode): Edit[] {
  const kind = kindOf(node);
  if (
    file.language.isInert(node) ||
    kind.startsWith("import") ||
    isField(node, "key", "source") ||
    /^require\(/.test(node.text())
  )
    return [];
  const other = node.isNamed() ? otherValue(kind, node.text()) : null;
  if (other) return file.lines.has(node.range().start.line) ? [replacing(node, other)] : [];
  return node.children().flatMap((child) => wrongValuesIn(file, child));
}

function otherValue(kind: string, text: string): string | null {
  if (kind === "regex") return "/(?!)/";
  if (NUMBER.test(kind)) return `(${text} + 1)`;
  if (TEXT.test(kind)) return text.replace(/"""|'{3}|["']/, "$&x");
  return (Object.hasOwn(TRUTHS, text) && TRUTHS[text]) || null;
}
