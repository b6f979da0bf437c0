import path from "node:path";
import { type Logger, pino } from "pino";
import { createStream } from "rotating-file-stream";

export type Log = Logger;

/** The daemon's log: JSON lines, in one file of at most `size` and one older one. */
export function openLog(file: string, size: `${number}${"K" | "M"}` = "5M"): { log: Log; close(): Promise<void> } {
  const stream = createStream(path.basename(file), { path: path.dirname(file), size, rotate: 1, mode: 0o600 });
  // A full disk must not end the daemon through its own log.
  stream.on("error", (error) => console.error(`Cannot write ${file}: ${error.message}`));
  const log = pino(
    {
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    stream,
  );
  return { log, close: () => new Promise((resolve) => stream.end(() => resolve())) };
}
