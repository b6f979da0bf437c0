import type { Readable } from "node:stream";
import type { Redact } from "./work-log.ts";

/** Passes a program's output on as it comes, with its secrets masked. What may be the start of one waits for the rest. */
export function passMasked(output: Readable, redact: Redact, write: (text: string) => void): void {
  let pending = "";
  output.setEncoding("utf8").on("data", (chunk: string) => {
    const masked = redact(pending + chunk);
    const end = masked.length - redact.unfinishedIn(masked);
    write(masked.slice(0, end));
    pending = masked.slice(end);
  });
  output.on("close", () => write(pending));
}
