// Reads a transcript a piece at a time, so that neither its size nor a line being written matters. The reads are
// synchronous: a piece is short, and handing each to the thread pool costs more than the read.

import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { Tool } from "../../../shared/protocol/sessions.ts";
import { parseJson } from "../../../shared/util/json.ts";
import { MESSAGE_BYTES } from "../../../shared/util/lines.ts";
import { readClaudeLine } from "./claude-code.ts";
import { readCodexLine } from "./codex.ts";
import type { Line, LineReader, Reading, TimedFact } from "./facts.ts";

const PIECE_BYTES = 2 ** 20;
const NEWLINE = 10;

const ANYTHING = /^/;

/** A line that `matters` does not match is not parsed. With `REPEAT`, that saves over a fifth of the reading time. */
const READERS: Record<Tool, { read: LineReader; matters: RegExp }> = {
  "claude-code": { read: readClaudeLine, matters: /user"|assistant"|cost-state"/ },
  codex: { read: readCodexLine, matters: ANYTHING },
};

export interface Piece<Item> {
  items: Item[];
  /** The offset from which to go on. */
  end: number;
  /** A line that ends in this piece was too long to read. */
  hasGap?: boolean;
}

/** A line that is not a JSON object, or is longer than `MESSAGE_BYTES`, is passed over. */
export function* linesOf(
  file: string,
  offset: number,
  { pieceBytes = PIECE_BYTES, matters = ANYTHING } = {},
): Generator<Piece<Line>> {
  const handle = openSync(file, "r");
  try {
    const buffer = Buffer.allocUnsafe(Math.min(pieceBytes, Math.max(fstatSync(handle).size - offset, 4096)));
    let unfinished: Buffer[] = [];
    let start = offset;
    let position = offset;
    for (;;) {
      const bytes = buffer.subarray(0, readSync(handle, buffer, 0, buffer.length, position));
      if (bytes.length === 0) break;
      position += bytes.length;
      const lines: Buffer[] = [];
      let from = 0;
      for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, from)) {
        lines.push(from > 0 ? bytes.subarray(from, end) : Buffer.concat([...unfinished, bytes.subarray(0, end)]));
        unfinished = [];
        from = end + 1;
      }
      const hasGap = from > 0 && position - bytes.length - start > MESSAGE_BYTES;
      if (from > 0) start = position - bytes.length + from;
      unfinished = position - start > MESSAGE_BYTES ? [] : [...unfinished, Buffer.from(bytes.subarray(from))];
      if (from > 0) yield { items: parse(lines, matters), end: start, hasGap };
    }
    // No start of a JSON object is an object itself, so a last line that parses is whole.
    const last = objectIn(Buffer.concat(unfinished).toString());
    if (last) yield { items: [last], end: position };
  } finally {
    closeSync(handle);
  }
}

/** For a reader on the daemon's own thread: requests are served between the pieces. */
export async function* inTurns<Item>(pieces: Iterable<Item>): AsyncGenerator<Item> {
  for (const piece of pieces) {
    yield piece;
    await new Promise(setImmediate);
  }
}

/** Of the lines that do not matter, only the first and the last time are needed. */
function parse(lines: readonly Buffer[], matters: RegExp): Line[] {
  const hasTime = (line: Buffer): boolean => line.includes('"timestamp"') && Boolean(lineIn(line, ANYTHING)?.timestamp);
  const ends = matters === ANYTHING ? [] : [lines.findIndex(hasTime), lines.findLastIndex(hasTime)];
  return lines
    .map((line, index) => lineIn(line, ends.includes(index) ? ANYTHING : matters))
    .filter((line) => line !== undefined);
}

/** Claude Code writes each tool result a second time, after all that is needed of the line. */
const REPEAT = Buffer.from(',"toolUseResult":');

function lineIn(bytes: Buffer, matters: RegExp): Line | undefined {
  const repeat = bytes.length > 2000 ? bytes.indexOf(REPEAT) : -1;
  const start = repeat > 0 ? objectIn(`${bytes.toString("utf8", 0, repeat)}}`) : undefined;
  if (start?.type && start.message && start.timestamp) return start;
  // The pattern is ASCII, so a line that it does not match need not even be decoded.
  return matters === ANYTHING || matters.test(bytes.toString("latin1")) ? objectIn(bytes.toString()) : undefined;
}

function objectIn(line: string): Line | undefined {
  const text = line.trim();
  return text.startsWith("{") ? (parseJson(text) as Line | undefined) : undefined;
}

/** Updates `reading.memory` as it goes. */
export function* factsOf(source: Tool, file: string, offset: number, reading: Reading): Generator<Piece<TimedFact>> {
  const { memory } = reading;
  const { read, matters } = READERS[source];
  for (const { items: lines, ...piece } of linesOf(file, offset, { matters })) {
    const items: TimedFact[] = [];
    for (const line of lines) {
      const own = timeOf(line);
      if (own && !(memory.first_ts && memory.first_ts <= own)) memory.first_ts = own;
      if (own && !(memory.last_ts && memory.last_ts >= own)) memory.last_ts = own;
      const ts = own ?? memory.last_ts;
      for (const fact of read(line, reading)) if (ts) items.push(Object.assign(fact, { ts }));
    }
    yield { items, ...piece };
  }
}

function timeOf({ timestamp }: Line): string | undefined {
  if (typeof timestamp !== "string") return undefined;
  if (/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/.test(timestamp)) return timestamp;
  return Date.parse(timestamp) >= 0 ? new Date(timestamp).toISOString() : undefined;
}
