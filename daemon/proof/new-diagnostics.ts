// Which diagnostics a change has added to those of a check that fails already. Pure.

import { grouped } from "../../shared/util/lists.ts";
import { indent } from "../../shared/util/text.ts";
import type { Diagnostic } from "../ecosystems/common/report.ts";

/** The ways to tell that a diagnostic is an old one, the strictest first. None looks at line numbers. */
function keysFor(changed: ReadonlySet<string>): ((diagnostic: Diagnostic) => string | null)[] {
  const withoutNumbers = (message: string): string => message.replace(/(?<![A-Za-z\d])\d+/g, "");
  return [
    ({ file, message }) => `${file} ${message}`,
    ({ file, message }) => `${file} ${withoutNumbers(message)}`,
    // Its code has moved to another file.
    ({ file, message }) => (changed.has(file) ? withoutNumbers(message) : null),
    // It quotes a type or a name that has changed.
    ({ file, message }) => `${file} ${withoutNumbers(message).replace(/(['"`]).*\1/, "")}`,
  ];
}

/** `changed` are the files that differ between the two trees. Each old diagnostic excuses one new one. */
export function newDiagnostics(
  before: readonly Diagnostic[],
  now: readonly Diagnostic[],
  changed: readonly string[],
): Diagnostic[] {
  const isFatal =
    (all: readonly Diagnostic[]) =>
    (one: Diagnostic): boolean =>
      // Warnings fail a check only where nothing else does.
      one.file !== "" && (!one.isWarning || !all.some((other) => other.file && !other.isWarning));
  const isTouched = new Set(changed);
  let gone = before.filter(isFatal(before));
  let added = now.filter(isFatal(before));
  for (const keyOf of keysFor(isTouched)) {
    const old = grouped(gone, keyOf);
    added = added.filter((one) => keyOf(one) === null || !old.get(keyOf(one))?.pop());
    gone = [...old.values()].flat();
  }
  // A tool that stops early, or shows only so many, now shows others that were there all along.
  if (gone.length > 0 || before.length === 0) added = added.filter(({ file }) => isTouched.has(file));
  if (added.length > 0) return added;
  // One that shows only so many still counts them all.
  const isCapped = totalOf(before) > before.filter(({ file }) => file).length;
  return isCapped && gone.length === 0 && totalOf(now) > totalOf(before) ? now.filter(({ file }) => !file) : [];
}

function totalOf(diagnostics: readonly Diagnostic[]): number {
  return diagnostics.reduce((sum, { file, message }) => sum + (file ? 0 : Number(/\d+/.exec(message)?.[0])), 0);
}

const SHOWN = 15;

export function describeDiagnostics(diagnostics: readonly Diagnostic[]): string {
  const lines = diagnostics.slice(0, SHOWN).map(({ file, place, message }) => `${file}${place} ${message}`.trim());
  return indent(
    [...lines, ...(diagnostics.length > SHOWN ? [`and ${diagnostics.length - SHOWN} more`] : [])].join("\n"),
    "    ",
  );
}

/** By these a person accepts them, and no others of the same check. */
export function diagnosticNames(check: string, diagnostics: readonly Diagnostic[]): string[] {
  return [...new Set(diagnostics.map(({ file, message }) => `${check}: ${file} ${message}`.trim()))];
}
