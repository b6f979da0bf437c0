import type { Readable } from "node:stream";
import type { Redact } from "./work-log.ts";

const LONGEST_LINE = 2 ** 20;
/** Longer than any secret that could lie across the cut in a line that never ends. */
const HELD_BACK = 8192;

/** Passes a program's output on with its secrets masked. It goes a line at a time, as half a secret would not be known. */
export function passMasked(output: Readable, redact: Redact, write: (text: string) => void): void {
  let pending = "";
  output.setEncoding("utf8").on("data", (chunk: string) => {
    const end = chunk.lastIndexOf("\n") + 1;
    if (end > 0) write(redact(pending + chunk.slice(0, end)));
    pending = end > 0 ? chunk.slice(end) : pending + chunk;
    if (pending.length <= LONGEST_LINE) return;
    const masked = redact(pending);
    write(masked.slice(0, -HELD_BACK));
    pending = masked.slice(-HELD_BACK);
  });
  output.on("close", () => pending && write(redact(pending)));
}
