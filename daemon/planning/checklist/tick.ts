import type { Requirement } from "../../../shared/protocol/checklist.ts";

/** An empty box that starts an item, after its bullet or number. */
const EMPTY_BOX = /^([\s>]*(?:(?:[-*+•]|\d+[.)])\s*)*)(\\?\[\s?\\?\]|☐)/;

function tick(_: string, lead: string, box: string): string {
  return lead + (box === "☐" ? "☑" : box.replace(/\[\s?/, "[x"));
}

/** Ticks these items' boxes, and those of their steps. Every other byte stays. */
export function withTicks(text: string, items: readonly Requirement[]): string {
  const lines = text.split(/(?<=\r\n|\n|\r(?!\n))/);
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

/** Takes back the ticks that `after` has on lines which `before` had unticked. */
export function withoutNewTicks(before: string, after: string): string {
  const oldLines = before.split("\n");
  const unticked = new Map(oldLines.map((line) => [line.replace(EMPTY_BOX, tick), line]));
  const restore = (line: string): string => unticked.get(line.replace("[X", "[x")) ?? line;
  return after
    .split("\n")
    .map((line) => (oldLines.includes(line) ? line : restore(line)))
    .join("\n");
}
