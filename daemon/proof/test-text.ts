// Finds a test's own lines in its file, by its name and their indentation. Pure, and alike for every language.

import type { TestResult } from "../ecosystems/common/report.ts";
import { SUITE_SEPARATOR } from "../ecosystems/common/test-names.ts";

/** The ways in which a file may spell a test, the most exact first. Parameters and subtests belong to their function. */
function spellingsOf({ name }: Pick<TestResult, "name">): RegExp[] {
  const title =
    name
      .split(SUITE_SEPARATOR)
      .at(-1)
      ?.replace(/ #\d+$/, "") ?? "";
  const escaped = title.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/['"`]/g, "\\\\?$&");
  const identifiers = name.replace(/[[(/].*/s, "").match(/\w+/g) ?? [];
  return [
    new RegExp(`['"\`]${escaped}['"\`]`),
    ...identifiers.reverse().map((word) => new RegExp(`\\b(def|func|fn|void|fun) +(\\(.*\\) )?${word}\\b`)),
  ];
}

/** What follows the test's name, a line each and without spacing. Null where the text does not spell that name. */
export function linesOfTest(text: string | null, test: Pick<TestResult, "name">): string[] | null {
  const found = text && spellingsOf(test).reduce<RegExpExecArray | null>((match, one) => match ?? one.exec(text), null);
  if (!text || !found) return null;
  const depthOf = (line: string): number => line.search(/\S/);
  const depth = depthOf(text.slice(text.lastIndexOf("\n", found.index) + 1));
  const [first = "", ...rest] = text.slice(found.index + found[0].length).split("\n");
  // A bracket at the test's own depth may go on with its signature.
  const end = rest.findIndex((line) => line.trim() && depthOf(line) <= depth && !/^\s*(\{|\).*[:{])\s*$/.test(line));
  return [first, ...(end < 0 ? rest : rest.slice(0, end))].map(withoutLayout).filter(Boolean);
}

/** What a formatter would not change. */
export function withoutLayout(text: string): string {
  return text.replace(/[\s,;]/g, "").replaceAll("'", '"');
}

/** Whether a test is gone from its file, as opposed to renamed or given other parameters. */
export function isDeleted(test: TestResult, before: string | null, after: string | null): boolean {
  const rest = withoutLayout(after ?? "");
  return (
    linesOfTest(after, test) === null && (linesOfTest(before, test)?.some((line) => !rest.includes(line)) ?? false)
  );
}
