// Finds what holds no requirements: front matter, fenced code and HTML comments.
import { ForemanError } from "../../../shared/protocol/errors.ts";
import { CODE_SPAN, type Line, textOf } from "./lines.ts";
import type { Warnings } from "./warnings.ts";

const FENCE = /^(?:(`{3,})([^`]*)|(~{3,})([^~]*))$/;
const MAX_QUOTING = 3;

/** Marks front matter and fenced code as such, and cuts comments out. */
export function markVerbatim(lines: Line[], warnings: Warnings): void {
  for (let index = markFrontMatter(lines); index < lines.length; index++) {
    const line = lines[index] as Line;
    if (FENCE.test(textOf(line))) index = markFence(lines, index, warnings);
    else cutComments(lines, index, warnings);
  }
}

/** Returns the index after the front matter. Two rules with a list or prose between them are not front matter. */
function markFrontMatter(lines: Line[]): number {
  const start = lines.findIndex((line) => line.kind !== "blank");
  const mark = lines[start]?.body;
  if (mark !== "---" && mark !== "+++") return 0;
  const end = lines.findIndex((line, index) => index > start && (line.body === mark || line.body === "..."));
  const inside = lines.slice(start + 1, Math.max(end, 0)).filter(({ body }) => body && !body.startsWith("#"));
  // "tags:" above a list is a key, while "Tasks:" is a title.
  const key = inside.some((line) => line.marker)
    ? /^[a-z_][\w-]*\s*[:=]/
    : /^["']?[\w.-]+(?: \w+)?["']?\s*[:=]|^\[\S+\]$/;
  const isData = (line: Line, index: number): boolean =>
    key.test(line.body) || (index > 0 && !line.marker?.box && (line.indent > 0 || line.body.startsWith("- ")));
  if (inside.length === 0 || !inside.every(isData)) return 0;
  markCode(lines.slice(start, end + 1));
  return end + 1;
}

/** Returns the index of the block's last line. */
function markFence(lines: Line[], start: number, warnings: Warnings): number {
  const opener = lines[start] as Line;
  const [, ticks, , tildes] = FENCE.exec(textOf(opener)) ?? [];
  const mark = ticks ?? tildes ?? "";
  const column = opener.indent + opener.body.length - textOf(opener).length;
  const isFence = (line: Line): boolean =>
    line.body.startsWith(mark) && FENCE.test(line.body) && line.indent < column + 4 && line.quotes <= opener.quotes;
  // A bullet could be a line of YAML or of a diff; a box or a number further left is the next item.
  const isNextItem = (line: Line): boolean =>
    !!line.marker && line.marker.kind !== "bullet" && line.indent < column - 1;

  const next = (from: number): number => findFrom(lines, from + 1, (line) => isFence(line) || isNextItem(line));
  const stop = closerPastQuoted(lines, start, next) ?? next(start);
  const isClosed = /^[`~]+$/.test(lines[stop]?.body ?? "");
  const end = isClosed ? stop : stop - 1;
  const block = lines.slice(start, end + 1);
  if (!isClosed) reportUnclosed(block, "code block", mark, warnings);
  for (const line of block) if (line.marker?.box === "open") warnings.add("fencedBox", line);
  markCode(block);
  return end;
}

/**
 * A block that quotes other blocks needs a longer fence than theirs, and seldom gets one. Returns the index of the
 * fence that closes it if those inside pair up. `next` finds the next fence, or whatever else ends the search.
 */
function closerPastQuoted(lines: Line[], start: number, next: (from: number) => number): number | undefined {
  const open = [lines[start] as Line];
  for (let index = next(start); open.length <= MAX_QUOTING; index = next(index)) {
    const above = lines[index - 1];
    const line = lines[index];
    const below = lines[index + 1];
    if (!line || line.marker) return undefined;
    // Without a language, only its place shows that a fence opens: after a gap or a colon, and right above its code.
    const isPlacedToOpen = /^$|:[*_]*$/.test(above?.body ?? "") && /^[^`~]/.test(below?.body ?? "");
    if (/[^`~]/.test(line.body)) open.push(line);
    else if (!isPlacedToOpen) open.pop();
    else if (/[`~] *(?:markdown|mdx?)$/i.test(open.at(-1)?.body ?? "")) open.push(line);
    else return undefined;
    if (open.length === 0) return index;
  }
  return undefined;
}

function markCode(block: Line[]): void {
  for (const [index, line] of block.entries()) {
    line.kind = index === 0 ? "fence" : "code";
    line.marker = undefined;
  }
}

function cutComments(lines: Line[], start: number, warnings: Warnings): void {
  const line = lines[start] as Line;
  if (!line.body.includes("<!--")) return;
  const comments = new RegExp(`${CODE_SPAN.source}|<!--(?:(?!<!--).)*?--> ?`, "g");
  rewrite(line, (text) => text.replace(comments, (found) => (found.startsWith("`") ? found : "")));
  if (!line.body.replace(CODE_SPAN, "").includes("<!--")) return;

  // As in Markdown, a comment that starts within a line cannot outlast its paragraph.
  const isBlock = line.body.startsWith("<!--");
  const ends = (next: Line): boolean => /<!--|-->/.test(next.body) || (!isBlock && next.kind !== "text");
  const stop = findFrom(lines, start + 1, ends);
  const closer = lines[stop];
  if (!closer || !/^(?:(?!<!--).)*?-->/.test(closer.body) || (!isBlock && closer.marker)) {
    if (isBlock) reportUnclosed(lines.slice(start, stop), "comment", "-->", warnings);
    return;
  }
  rewrite(line, (text) => text.slice(0, text.lastIndexOf("<!--")));
  for (const inside of lines.slice(start + 1, stop)) rewrite(inside, () => "");
  closer.marker = undefined;
  closer.kind = "text";
  rewrite(closer, (text) => text.slice(text.indexOf("-->") + 3));
}

function rewrite(line: Line, edit: (text: string) => string): void {
  line.source = edit(line.source);
  line.body = edit(line.body).trim();
  if (line.marker) line.marker = line.body ? { ...line.marker, text: edit(line.marker.text).trim() } : undefined;
  if (!line.body) line.kind = "comment";
}

/** Nothing tells where the author meant the block to end, so items inside it are neither read nor dropped. */
function reportUnclosed([opener, ...inside]: Line[], what: string, closer: string, warnings: Warnings): void {
  if (!opener) return;
  const item = inside.find((line) => line.marker);
  if (item) {
    throw new ForemanError(
      "invalid_input",
      `The ${what} that opens on line ${opener.number} is never closed, so it would hide the item on line ${item.number}. Close it with ${closer}`,
    );
  }
  warnings.add("unclosed", opener);
}

/** The first index from `start` whose line fits, or the number of lines. */
function findFrom(lines: Line[], start: number, fits: (line: Line) => boolean): number {
  let index = start;
  while (index < lines.length && !fits(lines[index] as Line)) index++;
  return index;
}
