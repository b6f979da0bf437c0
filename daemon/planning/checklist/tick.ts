import type { Requirement } from "../../../shared/protocol/checklist.ts";

/** An empty box that starts an item, after its bullet or number. */
const EMPTY_BOX = /^(\ufeff?[\s>]*(?:(?:[-*+•]|\d+[.)])\s*)*)(\\?\[\s?\\?\]|☐)/;

/** Ticks these items' boxes, and those of their steps. Every other byte stays. */
export function withTicks(text: string, items: readonly Requirement[]): string {
  const lines = text.split(/(?<=\r\n|\n|\r(?!\n))/);
  const tick = (_: string, lead: string, box: string): string =>
    lead + (box === "☐" ? "☑" : box.replace(/\[\s?/, "[x"));
  for (const { line: first, details } of items) {
    const steps = details.split("\n").flatMap((step) => (EMPTY_BOX.test(step) ? step.trim() : []));
    lines[first - 1] = (lines[first - 1] ?? "").replace(EMPTY_BOX, tick);
    for (let index = first; index < lines.length && steps.length > 0; index++) {
      if (lines[index]?.trim() !== steps[0]) continue;
      steps.shift();
      lines[index] = (lines[index] ?? "").replace(EMPTY_BOX, tick);
    }
  }
  return lines.join("");
}
